"""What the manual says should be true, in plain Python. It imports nothing of the product."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import combinations
from math import inf
from typing import NamedTuple

LEAD, REVIEWER, LABELERS = "lee", "rae", ("ann", "bob", "cy")
LEASE, DAY = 1800, 86400

HOLDS = ("assigned", "leased", "returned", "parked", "answered")
UNFINISHED = (*HOLDS, "expired")
PASSED = ("skipped", "flagged")
FRONT = 10**9  # a target serves only the priorities above this


class Answer(NamedTuple):
    """Labels by their meaning, whatever they are called. None where nothing was said."""

    first: str | None
    second: str | None
    outcome: str | None


def merged(answers, *, by_majority=False):
    """None if they differ. What one person left out takes the others' label."""
    parts = []
    for column in zip(*answers, strict=True):
        said = [label for label in column if label]
        label, count = Counter(said).most_common(1)[0] if said else (None, 0)
        if count < len(said) and not (by_majority and count > len(said) / 2):
            return None
        parts.append(label)
    return Answer(*parts)


@dataclass
class Rules:
    overlap: int = 2
    overlap_share: float = 1
    consensus: str = "unanimous"
    agree: int = 2
    max_overlap: int = 3


@dataclass
class Work:
    """One person's dealings with one trace."""

    stage: str
    purpose: str = "work"
    pk: int | None = None  # known once the queue has served it
    wording: object = None
    served_at: int = 0
    expires_at: int = 0
    submitted_at: int | None = None
    draft: object = None
    changes: int = 0  # of the draft or the answer
    tab: tuple = ()  # the edition that a page has loaded, and `changes` at that time
    has_asked: bool = False
    open_questions: list = field(default_factory=list)
    review: str = ""  # "waiting", or what the reviewer decided


class Named:
    def _repr_pretty_(self, printer, cycle):
        """Or a failure would print the whole model with every move."""
        printer.text(repr(self))


@dataclass(repr=False)
class Trace(Named):
    project: "Project"
    id: str
    pk: int
    draw: float
    imports: list
    purpose: str = "work"
    priority: int = 0
    in_batch: bool = False
    least_overlap: int = 0
    in_round: bool = False
    flag: str = ""
    flaggers: set = field(default_factory=set)
    decision: Answer | None = None
    reference: Answer | None = None
    answers: dict = field(default_factory=dict)  # each person's latest
    voters: set = field(default_factory=set)
    voided: dict = field(default_factory=dict)  # by whom: (which voiding, it was a vote)
    history: set = field(default_factory=set)  # all that people said: (kind, who, answer)
    work: dict = field(default_factory=dict)
    deciders: dict = field(default_factory=dict)  # who holds the decision, and until when
    pages: dict = field(default_factory=dict)  # who opened it to decide, and what they saw

    def __repr__(self):
        return f"{self.project}/{self.id}"

    def hear(self, who, answer, *, counts):
        self.answers[who] = answer
        self.history.add(("human", who, answer))
        if counts:
            self.voters.add(who)
            self.voided.pop(who, None)

    def decide(self, who, answer):
        self.decision = answer
        self.history.add(("adjudication", who, answer))

    def set_reference(self, answer):
        self.reference = answer
        self.history.add(("reference", "reference", answer))

    def clear_flag(self):
        self.flag, self.flaggers = "", set()

    @property
    def votes(self):
        return {who: self.answers[who] for who in self.voters}

    @property
    def usual_overlap(self):
        rules = self.project.rules
        return rules.overlap if self.draw < rules.overlap_share else 1

    @property
    def overlap(self):
        everyone = len(self.voters) + len(self.holders) if self.in_round else 0
        return max(self.usual_overlap, self.least_overlap, everyone)

    def lease(self, who, now):
        own = self.work[who]
        is_kept = self.in_round and own.purpose == "work"
        own.stage, own.expires_at = "leased", inf if is_kept else now + LEASE

    @property
    def agreed(self):
        rules, votes = self.project.rules, list(self.votes.values())
        if len(votes) < self.overlap:
            return None
        if rules.consensus != "agree" or (len(votes) == 1 and self.draw >= rules.overlap_share):
            return merged(votes, by_majority=rules.consensus == "majority")
        for size in range(len(votes), rules.agree - 1, -1):
            if camps := [label for group in combinations(votes, size) if (label := merged(group))]:
                return camps[0] if len(camps) == 1 else None
        return None

    @property
    def votes_wanted(self):
        rules, votes = self.project.rules, len(self.voters)
        asks_another = rules.consensus == "agree" and self.overlap <= votes < rules.max_overlap
        return votes + 1 if asks_another and not self.agreed else self.overlap

    @property
    def holders(self):
        return [w for w, own in self.work.items() if own.stage in HOLDS and own.purpose == "work"]

    @property
    def free_seats(self):
        if self.flag or self.decision or self.purpose != "work":
            return 0
        return max(self.votes_wanted - len(self.voters) - len(self.holders), 0)

    @property
    def status(self):
        if self.flag:
            return "flagged"
        if self.decision or self.agreed:
            return "final"
        return "open" if len(self.voters) < self.votes_wanted else "disputed"

    @property
    def final(self):
        if self.flag:
            return None
        return self.decision or self.agreed or (None if self.voters else self.reference)

    @property
    def known_answer(self):
        return None if self.flag else self.decision or self.reference

    @property
    def has_human_work(self):
        return bool(self.history) or any(own.draft or own.has_asked for own in self.work.values())

    def wants_answer_of(self, who):
        if self.work[who].stage in HOLDS:
            return len(self.voters) < self.votes_wanted
        return self.work[who].stage == "expired" and self.free_seats > 0

    def is_new_to(self, who):
        """As work. Having answered it as gold does not count."""
        own = self.work.get(who)
        was_gold = own and (own.purpose, own.stage) == ("gold", "submitted")
        return who not in self.voters and (not own or was_gold)

    def may_rule(self, who):
        is_own = who in self.work or who in self.answers
        allowed = who == LEAD or (self.purpose == "work" and not is_own)
        return allowed and self.project.may_work(who)

    def is_held_against(self, who, now):
        return any(other != who and until > now for other, until in self.deciders.items())

    def notice_skips(self):
        stages = {who: own.stage for who, own in self.work.items() if own.purpose == "work"}
        could_take = any(
            self.project.may_work(who)
            and who not in self.voters
            and stages.get(who, "expired") == "expired"
            for who in LABELERS
        )
        if self.free_seats and "skipped" in stages.values() and not (self.holders or could_take):
            self.flag = "skipped"


@dataclass(repr=False)
class Project(Named):
    slug: str
    rules: Rules
    wordings: list  # one for each version
    deactivated: set  # the organization's
    paused: set = field(default_factory=set)
    traces: dict = field(default_factory=dict)
    imports: list = field(default_factory=list)
    delivery: str = "open"  # the state of its batch
    target: float | None = None  # the accuracy

    def __repr__(self):
        return self.slug

    @property
    def wording(self):
        return self.wordings[-1]

    @property
    def batch(self):
        return [t for t in self.traces.values() if t.in_batch and t.purpose == "work"]

    @property
    def batch_is_final(self):
        return all(trace.status == "final" for trace in self.batch)

    @property
    def is_released(self):
        return self.delivery in ("released", "accepted")

    def may_work(self, who):
        return who not in self.paused | self.deactivated

    def stop(self, who):
        """Their seats go to others."""
        for trace in self.traces.values():
            trace.deciders.pop(who, None)
            if who in trace.work and trace.work[who].stage in HOLDS:
                trace.work[who].stage = "expired"

    def expire(self, now):
        for trace in self.traces.values():
            for own in trace.work.values():
                if own.stage == "leased" and own.expires_at <= now:
                    own.stage = "expired"
            trace.notice_skips()

    def offers(self, who):
        """The traces of which the queue must serve one: unfinished, assigned, then the best."""
        traces = list(self.traces.values())

        def theirs(stage, is_wanted=None):
            found = [t for t in traces if who in t.work and t.work[who].stage == stage]
            return [
                t
                for t in found
                if not is_wanted
                or (is_wanted(t) if t.work[who].purpose == "work" else t.known_answer)
            ]

        if begun := theirs("leased") or theirs("answered", lambda t: True):
            return begun
        if begun := theirs("returned") or theirs("expired", _has_free_seat):
            return begun
        free = [t for t in traces if t.free_seats and t.is_new_to(who)]
        free = [t for t in free if not self.target or t.priority > FRONT]
        free.sort(key=lambda t: (-t.priority, t.pk))
        work = theirs("assigned", lambda t: t.status == "open") or free[:1]
        gold = [t for t in traces if t.purpose == "gold" and t.known_answer and who != LEAD]
        unseen = [t for t in gold if who not in t.work and who not in t.answers]
        return work and work + unseen


def _has_free_seat(trace):
    return trace.free_seats > 0


class Claim(NamedTuple):
    """Time that one request reports."""

    who: str
    seconds: int
    opened_at: int  # when they first had this work before them
    is_owed: bool  # they really spent it, on work that they may do
