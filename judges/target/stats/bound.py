"""How many steps can still be wrong. docs/accuracy.md has the argument.

An audit goes in rounds. Each raises the *stake* on every trace in the pool, and draws each with a
chance of its own. A trace with x more wrong steps than were guessed multiplies the evidence by
exp(rise * x) if it stays, and by its payoff if it is drawn. That is 1 on average, whatever x is.
"""

from dataclasses import dataclass

import numpy as np

from analytics.stats.bootstrap import Array

NEVER = 2**30  # as a round: the trace has not joined the pool, or has not left it
FIRST_SHARE = 0.9


def risk_of(audit_number: int, confidence: float) -> float:
    """The part of 1 - confidence that a project's nth audit may use. All parts add up to it."""
    n = audit_number
    return (1 - confidence) * (FIRST_SHARE if n == 1 else (1 - FIRST_SHARE) / (n * (n - 1)))


def log_payoff(excess: Array, chance: Array, rise: Array | float) -> Array:
    """Of a trace that was drawn. It is 0 for one that was certain to be."""
    with np.errstate(divide="ignore"):
        missed = np.log1p(-chance)
    return np.log(-np.expm1(missed + rise * excess) / chance)


@dataclass
class Ledger:
    """What an audit has done. The arrays go by trace, and rounds are numbered from 1."""

    stakes: list[float]  # after each round, starting with 0 for no round
    steps: Array
    guess: Array  # of its wrong steps, fixed when it joined
    joined: Array  # the first round in which it could be drawn
    left: Array  # the round that drew it, or the first that it missed for another reason
    chance: Array  # with which it was drawn; 1 if it left for another reason

    @classmethod
    def blank(cls, steps: Array) -> "Ledger":
        never = np.full(len(steps), NEVER)
        return cls([0.0], steps, np.zeros(len(steps)), never, never.copy(), np.ones(len(steps)))

    @property
    def next_round(self) -> int:
        return len(self.stakes)

    @property
    def pool(self) -> Array:
        return (self.joined != NEVER) & (self.left == NEVER)

    def held(self) -> Array:
        """The stake that each trace had when it left, or has now."""
        last = np.minimum(self.left, self.next_round) - 1
        return np.where(self.joined <= last, np.array(self.stakes)[last], 0)

    def log_evidence(self, wrong: Array) -> Array:
        """What each trace that left has contributed, if it has this many wrong steps."""
        held = self.held()
        rise = np.array(self.stakes)[np.minimum(self.left, self.next_round - 1)] - held
        return held * (wrong - self.guess) + log_payoff(wrong - self.guess, self.chance, rise)

    def least_evidence(self, wrong: Array) -> Array:
        """The same, at its least where `wrong` is NaN. It is concave, so that is at one end."""
        ends = (np.where(np.isnan(wrong), end, wrong) for end in (0, self.steps))
        return np.minimum(*map(self.log_evidence, ends))


def most_wrong(ledger: Ledger, wrong: Array, counted: Array, risk: float) -> float:
    """An upper bound on the wrong steps in the `counted` traces that people have not labeled.

    `wrong` is how many steps the panel got wrong in each trace that they have labeled, else NaN.
    Whatever is unknown is taken at its worst. Of the bounds after each round, this is the best.
    """
    known, steps = ~np.isnan(wrong), ledger.steps
    unlabeled = counted & ~known
    # An unlabeled trace that counts is worst if all of it is wrong.
    evidence = np.where(unlabeled, ledger.log_evidence(steps), ledger.least_evidence(wrong))
    best = float(steps[unlabeled].sum())
    for number, stake in enumerate(ledger.stakes):
        if stake > 0:
            gone = ledger.left <= number
            stayed = (ledger.joined <= number) & ~gone
            excess = (-np.log(risk) - evidence[gone].sum()) / stake
            in_pool = excess + ledger.guess[stayed].sum() - wrong[stayed & known].sum()
            best = min(best, max(in_pool, 0) + steps[unlabeled & ~stayed].sum())
    return float(np.floor(best + 1e-9))
