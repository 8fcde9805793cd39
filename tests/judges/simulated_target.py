"""A target from start to end without a database, where the truth is known."""

from dataclasses import dataclass, replace

import numpy as np

from judges.panel.votes import UNKNOWN
from judges.target.stats.bound import Ledger, risk_of
from judges.target.stats.situation import Situation


@dataclass
class End:
    effort: float  # the share of steps that people labeled
    accuracy: float
    rounds: int


def run_target(votes, accuracy, rng, folds=None, first_error=False, broken=None):
    """People flag the `broken` traces in place of labeling them."""
    ledger, frozen = Ledger.blank(votes.lengths), np.full(len(votes.truth), UNKNOWN)
    nobody = np.zeros(len(votes.lengths), bool)
    served, broken = nobody.copy(), nobody if broken is None else broken
    for number in range(1000):
        labeled, counted = served & ~broken, ~(served & broken)
        known = replace(votes, truth=np.where(labeled[votes.trace_of], votes.truth, UNKNOWN))
        goal = (accuracy, risk_of(1, 0.95), first_error)
        now = Situation(known, ledger, frozen, counted, ~nobody, labeled, ~served, nobody, *goal)
        if now.lower_bound() >= accuracy:
            right = (frozen == votes.truth)[now.by_panel[votes.trace_of]].sum() + now.human_steps
            return End(now.human_steps / now.total_steps, right / now.total_steps, number)
        if missing := now.missing_for_start():
            served[rng.choice(np.flatnonzero(now.judged & now.unclaimed), missing, False)] = True
        else:
            served[now.advance(rng, folds).traces] = True
            frozen = now.frozen
    raise AssertionError("The target was never reached.")
