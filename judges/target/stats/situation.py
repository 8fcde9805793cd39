"""A project as its target sees it: the bound that holds now, and the next round."""

from dataclasses import dataclass

import numpy as np

from analytics.stats.bootstrap import Array
from judges.panel.plan import decide
from judges.panel.votes import UNKNOWN, Votes
from judges.target.stats import doubt, rounds
from judges.target.stats.bound import NEVER, Ledger, most_wrong

START_SHARE, START_TRACES = 0.02, (20, 300)  # of the traces, within these limits
# Work that has stalled is waited for, unless it is less than this share of the errors allowed.
STALLED_SHARE = 0.25


@dataclass
class Situation:
    """The arrays go by trace, as in the ledger. That includes traces that have been removed."""

    votes: Votes
    ledger: Ledger
    frozen: Array  # by step: the panel's label when its trace joined the audit, else UNKNOWN
    counted: Array  # it is work, and not flagged
    judged: Array  # by a judge or a reward model
    labeled: Array  # by people
    untouched: Array  # nobody has voted on it, so the panel's labels may stand for it
    stalled: Array  # it is disputed, was skipped, or is parked with a question
    accuracy: float
    risk: float
    first_error: bool = False

    @property
    def has_frozen(self) -> Array:
        return self.votes.by_trace(self.frozen == UNKNOWN) == 0

    @property
    def by_panel(self) -> Array:
        return self.counted & ~self.labeled & self.untouched & self.has_frozen

    @property
    def given_out(self) -> Array:
        return self.counted & ~self.labeled & (self.ledger.left != NEVER)

    @property
    def unclaimed(self) -> Array:
        return self.counted & ~self.labeled & (self.ledger.left == NEVER)

    @property
    def human_steps(self) -> int:
        """A step that a final label leaves unrated has no label to be right or wrong."""
        rated = self.votes.by_trace(self.votes.truth != UNKNOWN)
        return int(rated[self.counted & self.labeled].sum())

    @property
    def total_steps(self) -> int:
        return self.human_steps + int(self.votes.lengths[self.counted & ~self.labeled].sum())

    def _wrong(self, labels: Array, known: Array) -> Array:
        """A label that people could not confirm, since they left the step unrated, is wrong."""
        missed = (labels != self.votes.truth) | (self.votes.truth == UNKNOWN)
        return np.where(known, self.votes.by_trace(missed), np.nan)

    def most_wrong(self) -> float:
        """Of the steps in the traces `by_panel`."""
        wrong = self._wrong(self.frozen, self.labeled & self.has_frozen)
        return most_wrong(self.ledger, wrong, self.by_panel, self.risk)

    def lower_bound(self) -> float:
        """On the share of all steps that are right. A step without a label counts as wrong."""
        right = self.human_steps + self.votes.lengths[self.by_panel].sum() - self.most_wrong()
        return float(right / max(self.total_steps, 1))

    def missing_for_start(self) -> int:
        """How many random traces to give out before there is a panel."""
        have = (self.judged & (self.labeled | self.given_out)).sum()
        wanted = np.clip(round(START_SHARE * self.counted.sum()), *START_TRACES)
        return int(np.clip(wanted - have, 0, (self.judged & self.unclaimed).sum()))

    def can_advance(self) -> bool:
        """A panel that knows too little would be frozen for the whole audit."""
        is_taught = (self.judged & self.labeled).sum() >= START_TRACES[0] / 2
        return bool(is_taught or self.stalled[self.given_out].all())

    def advance(self, rng: np.random.Generator, folds: Array | None = None) -> rounds.Round:
        """Fit the panel again, choose the next traces for people, and write that in the ledger."""
        votes, ledger = self.votes, self.ledger
        folds = doubt.folds_of(votes) if folds is None else folds
        chances = doubt.chances_of(votes, folds)
        labels = decide(votes, chances, first_error=self.first_error).labels
        has_joined = ledger.joined != NEVER
        labels = np.where(self.has_frozen[votes.trace_of], self.frozen, labels)
        wrong = self._wrong(labels, self.labeled & np.where(has_joined, self.has_frozen, True))
        expected = doubt.doubt_of(votes, chances, labels)
        seen = np.where(self.judged, wrong, np.nan)
        expected = doubt.corrected(expected, seen, votes.lengths, votes.tasks, folds)

        free = self.unclaimed & self.untouched & np.where(has_joined, self.has_frozen, self.judged)
        ledger.left[ledger.pool & ~free] = ledger.next_round
        allowed, coming = (1 - self.accuracy) * self.total_steps, self.given_out
        stalled = votes.lengths[coming & self.stalled].sum()
        if stalled <= STALLED_SHARE * allowed and self.stalled[coming].all():
            allowed, coming = allowed - stalled, coming & False
        unfit = self.unclaimed & ~free
        now = rounds.Standing(ledger, wrong, expected, free, unfit, coming, allowed, self.risk)
        round = rounds.plan(now, rng)
        rounds.enter(now, round)
        joining = (ledger.joined != NEVER) & ~has_joined
        self.frozen = np.where(joining[votes.trace_of], labels, self.frozen)
        return round
