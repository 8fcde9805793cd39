"""Questions, calibration rounds, a raised overlap, and changed guidelines."""

from functools import partial
from math import inf

from hypothesis import strategies as st
from hypothesis.stateful import precondition, rule

from annotations.guidelines.services import acknowledge, publish
from annotations.work import questions, rounds
from annotations.work.queue import NoWork, next_assignment
from tests.work.machine.base import PROJECTS, SECONDS, Base, one_of
from tests.work.machine.labeling import on_a_page
from tests.work.machine.model import HOLDS, LABELERS, LEAD, UNFINISHED, Work
from tests.work.machine.ruling import on_a_trace


def _asking(machine):
    return [(t, who) for t in machine.traces() for who, own in t.work.items() if own.open_questions]


def _has_a_plain_agreed_label(trace):
    is_whole = not any(wording.removed for wording in trace.project.wordings)
    is_known = trace.decision or trace.reference
    return is_whole and trace.purpose == "work" and trace.status == "final" and not is_known


class Teamwork(Base):
    def __init__(self):
        super().__init__()
        self.rounds = {}  # the open ones, by their trace's pk

    @on_a_page(seconds=SECONDS)
    def ask(self, page, seconds):
        trace, who = page
        own = trace.work[who]
        allowed = own.stage in UNFINISHED and trace.project.may_work(who)
        allowed = allowed and (own.purpose == "gold" or trace.wants_answer_of(who))
        options = {"seconds": seconds, "old_tab": False, "allowed": allowed}
        if asked := self._write(*page, questions.ask, f"Why, at {self.now}?", 1, **options):
            own.stage, own.has_asked = "parked", True
            own.open_questions.append(asked.pk)

    @precondition(_asking)
    @rule(page=one_of(_asking))
    def answer(self, page):
        trace, who = page
        own = trace.work[who]
        self.request(LEAD, trace.project, questions.answer, own.open_questions.pop(), "Because.")
        if own.stage == "parked" and not own.open_questions:
            own.stage = "returned" if own.review else "answered"
            self.reached["answered question"] += 1

    @on_a_trace(overlap=st.integers(1, 4))
    def raise_overlap(self, trace, overlap):
        usual = trace.usual_overlap
        differs = max(usual, overlap) != max(usual, trace.least_overlap)
        changes = differs and trace.purpose == "work" and not trace.decision
        if self._bulk(trace, "overlap", changes, overlap=overlap, reopen_released=True):
            trace.least_overlap = overlap

    @on_a_trace(_has_a_plain_agreed_label)
    def make_agreed_label_gold(self, trace):
        trace.set_reference(trace.agreed)
        self._set_purpose(trace, "gold", True)

    @on_a_trace()
    def start_round(self, trace):
        people = [who for who in LABELERS if trace.project.may_work(who)]
        is_fit = trace.purpose == "work" and not (trace.flag or trace.decision or trace.in_round)
        args = (f"Round at {self.now}", [trace.pk], [self.members[who] for who in people])
        allowed = is_fit and len(people) > 1
        start = partial(rounds.start, reopen_released=True)
        if made := self.request(LEAD, trace.project, start, *args, allowed=allowed):
            self.rounds[trace.pk], trace.in_round = made, True
            for who in set(people) - trace.voters:
                own = trace.work.setdefault(who, Work("assigned"))
                if own.stage not in HOLDS:
                    own.stage, own.purpose = "assigned", "work"
                own.expires_at = inf

    @on_a_trace(lambda trace: trace.in_round)
    def close_round(self, trace):
        self.request(LEAD, trace.project, rounds.close, self.rounds.pop(trace.pk), [], [])
        trace.in_round = False
        for own in trace.work.values():
            if own.purpose == "work" and own.stage in ("assigned", "leased"):
                own.stage = "expired"
        self.reached["closed round"] += 1

    @rule(project=PROJECTS)
    def change_guidelines(self, project):
        """A page serves nothing until they are acknowledged. Other moves act as scripts do."""
        who, row = LABELERS[-1], self.rows[project.slug]
        version = self.as_lead(project, lambda by, _: publish(by, row, f"As of {self.now}."))
        assert self.request(who, project, next_assignment, on_page=True) == NoWork.GUIDELINES
        self.request(who, project, lambda _, member: acknowledge(member, row, version.number))
