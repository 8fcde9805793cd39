"""One round of a target: which traces people label next."""

from dataclasses import dataclass, field

import numpy as np

from analytics.stats.bootstrap import Array
from judges.target.stats.bound import NEVER, Ledger
from judges.target.stats.design import Pool, chance_of, cheapest

# Between two fits, people label from this share of all steps to that one...
LEAST_SHARE, ROUND_SHARE = 0.004, 0.05
GROWTH = 2.0  # ...and at most this many times what they have labeled so far.
FIRST = 0.15  # of a full round: with fewer steps that people must label, the audit begins
PART = 0.4  # of the planned work is given out, since what it finds will change the plan


@dataclass
class Standing:
    """What a round starts from. The arrays go by trace, as in the ledger."""

    ledger: Ledger
    wrong: Array  # by the panel, in the traces that people have labeled; else NaN
    doubt: Array  # the share of the panel's labels that is expected to be wrong
    free: Array  # it can be given out
    unfit: Array  # only people can label it. It comes last, since a judge may yet run
    coming: Array  # it was given out, and its label is expected
    allowed: float  # wrong steps in the free traces
    risk: float


@dataclass
class Round:
    """`traces` are in the order to serve them. With a `stake`, they were drawn for the audit."""

    traces: Array
    expected_traces: float = 0  # until the target is reached, with these
    expected_steps: float = 0
    stake: float | None = None
    chances: Array = field(default_factory=lambda: np.zeros(0))


def guesses(now: Standing) -> Array:
    ledger = now.ledger
    return np.where(ledger.joined == NEVER, now.doubt * ledger.steps, ledger.guess)


def plan(now: Standing, rng: np.random.Generator) -> Round:
    found, steps = _for_free_traces(now, rng), now.ledger.steps
    if not len(found.traces) and found.stake is None:
        rest = np.flatnonzero(now.unfit)
        found.traces = _first(rest, steps[rest], ROUND_SHARE * steps.sum())
    found.expected_traces += now.unfit.sum()
    found.expected_steps += steps[now.unfit].sum()
    return found


def _first(traces: Array, steps: Array, size: float) -> Array:
    return traces[: np.searchsorted(steps.cumsum(), size) + 1]


def _for_free_traces(now: Standing, rng: np.random.Generator) -> Round:
    """The least certain traces while there are many that people must label, then a random draw."""
    ledger, free = now.ledger, np.flatnonzero(now.free)
    steps, stake = ledger.steps[free], ledger.stakes[-1]
    if not len(free):
        return Round(free)
    wrong = np.where(now.coming, now.doubt * ledger.steps, now.wrong)
    known = ~np.isnan(wrong)
    owed = -np.log(now.risk) - ledger.least_evidence(wrong)[ledger.left != NEVER].sum()
    pool = Pool(steps, now.doubt[free], guesses(now)[free], ledger.held()[free])
    is_busy = now.coming.any() or now.unfit.any()
    if is_busy and pool.held.all() and max(owed / stake + pool.guess.sum(), 0) <= now.allowed:
        return Round(free[:0])
    design = cheapest(pool, stake, owed, now.allowed, now.risk)
    expected = float(design.chances.sum()), float(design.chances @ steps)
    most, least = (share * ledger.steps.sum() for share in (ROUND_SHARE, LEAST_SHARE))
    most = max(min(most, GROWTH * ledger.steps[known].sum()), least)

    by_doubt = np.argsort(-pool.doubt, kind="stable")
    certain = by_doubt[np.isinf(design.efforts[by_doubt])]
    by_lot = expected[1] - steps[certain].sum()
    if steps[certain].sum() >= min(most * FIRST, by_lot) or by_lot < least / 2:
        size = np.clip(PART * steps[certain].sum(), least, most)
        order = certain if len(certain) else by_doubt
        return Round(_first(free[order], steps[order], size), *expected)

    part = 1 if by_lot < 4 * least else PART
    raised = stake + part * (design.stake - stake)
    chances = chance_of(steps - pool.guess, raised - pool.held, design.efforts)
    drawn = rng.permutation(np.flatnonzero(rng.random(len(free)) < chances))
    return Round(free[drawn], *expected, raised, chances[drawn])


def enter(now: Standing, round: Round) -> None:
    """Write a round into the ledger."""
    ledger = now.ledger
    ledger.left[round.traces] = ledger.next_round
    if round.stake is not None:
        joining = now.free & (ledger.joined == NEVER)
        ledger.guess[joining], ledger.joined[joining] = guesses(now)[joining], ledger.next_round
        ledger.chance[round.traces] = round.chances
        ledger.stakes.append(round.stake)
