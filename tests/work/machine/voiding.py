"""Voiding a person's votes, and undoing that."""

from hypothesis import strategies as st
from hypothesis.stateful import precondition, rule

from prmplatform.recall.services import start_undo, start_voiding
from tests.work.machine.base import PROJECTS, Base, one_of
from tests.work.machine.model import LABELERS, UNFINISHED, Work


class Voiding(Base):
    def __init__(self):
        super().__init__()
        self.voidings, self.undone = [], set()

    def _result(self, voiding):
        with self.reading():
            voiding.job.refresh_from_db()
        assert voiding.job.state == "succeeded", voiding.job.error
        return voiding.job.result

    @rule(project=PROJECTS, who=st.sampled_from(LABELERS))
    def void(self, project, who):
        made = self.as_lead(project, lambda by, r: start_voiding(by, r, self.members[who]))
        self.voidings.append((project, who, made))
        voted = [trace for trace in project.traces.values() if who in trace.voters]
        for trace in project.traces.values():
            own = trace.work.get(who)
            if own and (own.purpose, own.stage) == ("gold", "submitted"):
                trace.voided.setdefault(who, (made.pk, False))
        for trace in voted:
            trace.voters.remove(who)
            trace.voided[who] = (made.pk, True)
            own = trace.work.setdefault(who, Work("released"))
            if own.purpose == "work" and own.stage in UNFINISHED:
                own.stage = "released"
            trace.notice_skips()
        reopened = sum((trace.purpose, trace.status) == ("work", "open") for trace in voted)
        result = self._result(made)
        assert (result["voided"], result["reopened"]) == (len(voted), reopened)
        self.reached["voided vote"] += len(voted)

    @precondition(lambda machine: machine.voidings)
    @rule(chosen=one_of(lambda machine: range(len(machine.voidings))))
    def undo_voiding(self, chosen):
        project, who, made = self.voidings[chosen]
        allowed = chosen not in self.undone
        undone = self.as_lead(project, lambda by, _: start_undo(by, made), allowed=allowed)
        if not undone:
            return
        self.undone.add(chosen)
        restored = 0
        for trace in project.traces.values():
            by, was_vote = trace.voided.get(who, (None, False))
            if by != made.pk:
                continue
            del trace.voided[who]
            if was_vote:
                self.reached["vote restored to a full trace"] += not trace.free_seats
                trace.voters.add(who)
                trace.flag = "" if trace.flag == "skipped" else trace.flag
                restored += 1
        assert self._result(undone)["restored"] == restored
