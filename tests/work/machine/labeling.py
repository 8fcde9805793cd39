"""A labeler's moves."""

from copy import copy

from hypothesis import strategies as st
from hypothesis.stateful import precondition, rule

from annotations.models import Assignment
from annotations.work.editions import Seen
from annotations.work.queue import NoWork, next_assignment
from annotations.work.submit import discard_draft, save_draft, skip_or_flag, submit, take_back
from tests.work.machine.base import ANSWERS, PROJECTS, SECONDS, Base, one_of
from tests.work.machine.model import DAY, LABELERS, LEAD, PASSED, REVIEWER, UNFINISHED, Work

PEOPLE = one_of(lambda machine: machine.present([*LABELERS, *LABELERS, REVIEWER, LEAD]))


def served(*stages):
    """Finds the (trace, person) of each page that someone may still have open."""
    return lambda machine: [
        (trace, who)
        for trace in machine.traces()
        for who in machine.present(trace.work)
        if trace.work[who].pk and (not stages or trace.work[who].stage in stages)
    ]


def on_a_page(*stages, **strategies):
    """A rule that gets a `page` whose work is in one of these stages, or in any."""
    pages = served(*stages)
    return lambda move: precondition(pages)(rule(page=one_of(pages), **strategies)(move))


class Labeling(Base):
    @rule(project=PROJECTS, who=PEOPLE)
    def take(self, project, who):
        self._take(project, who)

    def _take(self, project, who):
        found = self.request(who, project, next_assignment)
        if who in project.paused:
            assert found == NoWork.PAUSED
            return None
        project.expire(self.now)
        offers = project.offers(who)
        self._notice_dropped_gold(project, who)
        if isinstance(found, NoWork):
            assert not offers, f"{who} got no work"
            return None
        trace = next((trace for trace in offers if trace.pk == found.trace_id), None)
        assert trace, f"{who} got trace {found.trace_id}, and not one of {offers}"
        if trace.is_new_to(who) or who not in trace.work:
            trace.work.setdefault(who, Work("expired")).purpose = trace.purpose
        own = trace.work[who]
        if own.stage not in ("leased", "returned"):
            trace.lease(who, self.now)
        own.pk, own.served_at = found.pk, own.served_at or self.now
        with self.reading():
            own.wording = project.wordings[found.version.number - 1]
        own.tab = (found.edition, own.changes)
        return trace

    def _notice_dropped_gold(self, project, who):
        """The queue may take back gold that has lost its answer, or leave it for later."""
        for trace in project.traces.values():
            own = trace.work.get(who)
            if own and own.purpose == "gold" and not trace.known_answer:
                with self.reading():
                    row = Assignment.objects.get(trace=trace.pk, member=self.members[who])
                if row.stage == "released" and own.stage in ("expired", "assigned", "answered"):
                    own.stage = "released"

    @rule(project=PROJECTS, who=PEOPLE, answer=ANSWERS, seconds=SECONDS)
    def take_and_submit(self, project, who, answer, seconds):
        if trace := self._take(project, who):
            self._submit(trace, who, answer, seconds)

    @rule(project=PROJECTS, who=PEOPLE, flag=st.booleans())
    def take_and_skip(self, project, who, flag):
        if trace := self._take(project, who):
            self._skip(trace, who, flag, 0)

    @on_a_page(*UNFINISHED, "released", answer=ANSWERS, seconds=SECONDS, old_tab=st.booleans())
    def finish(self, page, answer, seconds, old_tab):
        self._submit(*page, answer, seconds, old_tab)

    @on_a_page(answer=ANSWERS, seconds=SECONDS, old_tab=st.booleans())
    def submit_again(self, page, answer, seconds, old_tab):
        self._submit(*page, answer, seconds, old_tab)

    def _write(self, trace, who, service, *args, seconds, old_tab, allowed, **options):
        own = trace.work[who]
        is_paid = own.stage in UNFINISHED and trace.project.may_work(who)
        options["active_seconds"] = self.report(who, seconds, own.served_at, is_paid=is_paid)
        options["seen"] = Seen(own.tab[0]) if old_tab else None
        return self.request(who, trace.project, service, own.pk, *args, allowed=allowed, **options)

    def _may_revise(self, trace, own):
        age = self.now - own.submitted_at
        if own.review in ("accept", "correct") or age > DAY:
            return False
        if age > DAY - 60 or (trace.decision and own.purpose == "gold"):
            return None
        return not trace.decision

    def _submit(self, trace, who, answer, seconds, old_tab=False):
        own = trace.work[who]
        answer, is_first = own.wording.fit(answer), own.stage != "submitted"
        differs = is_first or answer != trace.answers[who]
        changes = differs or own.draft is not None
        allowed = own.stage not in PASSED and not (changes and _is_stale(own, old_tab))
        is_voided = not is_first and who in trace.voided
        if allowed and differs:
            self.reached["revise of a voided answer"] += is_voided
            allowed = trace.project.may_work(who) and (is_first or self._may_revise(trace, own))
            allowed = not is_voided and allowed
        is_work = own.purpose == "work"
        counts = who in trace.voters or (is_work and trace.wants_answer_of(who))
        sent = own.wording.write(answer)
        done = self._write(
            trace, who, submit, sent, seconds=seconds, old_tab=old_tab, allowed=allowed
        )
        if not done:
            return
        is_late = is_voided or (is_work and not counts)
        assert done.late == is_late, "They were not told whether it counts."
        self.reached["late answer"] += done.late
        self.reached["answer to gold"] += not is_work
        self.reached["revised answer"] += differs and not is_first
        self.reached["rework"] += own.stage == "returned"
        trace.hear(who, answer, counts=counts)
        own.draft, own.changes = None, own.changes + changes
        if is_first:
            own.stage, own.submitted_at = "submitted", self.now
            own.review = "waiting" if is_work and counts else own.review

    @on_a_page(answer=ANSWERS, seconds=SECONDS, old_tab=st.booleans())
    def draft(self, page, answer, seconds, old_tab):
        trace, who = page
        own = trace.work[who]
        draft = own.wording.write(own.wording.fit(answer))
        allowed = draft == own.draft or not _is_stale(own, old_tab)
        if self._write(*page, save_draft, draft, seconds=seconds, old_tab=old_tab, allowed=allowed):
            own.draft, own.changes = draft, own.changes + (draft != own.draft)
            has_room = own.stage == "expired" and (trace.free_seats or own.purpose == "gold")
            holds = own.stage in ("assigned", "leased", "answered")
            if trace.project.may_work(who) and (has_room or holds):
                trace.lease(who, self.now)

    @on_a_page()
    def discard(self, page):
        trace, who = page
        own = trace.work[who]
        self.request(who, trace.project, discard_draft, own.pk)
        own.draft, own.changes = None, own.changes + (own.draft is not None)

    @on_a_page(flag=st.booleans(), seconds=SECONDS, old_tab=st.booleans())
    def skip(self, page, flag, seconds, old_tab):
        self._skip(*page, flag, seconds, old_tab)

    def _skip(self, trace, who, flag, seconds, old_tab=False):
        own = trace.work[who]
        is_moot = own.stage in PASSED or (own.stage == "released" and not flag)
        allowed = own.stage in UNFINISHED and trace.project.may_work(who)
        if flag and own.purpose == "work":
            allowed = allowed and trace.wants_answer_of(who) and not trace.decision
        allowed = is_moot or (allowed and not _is_stale(own, old_tab))
        options = {"flag": flag, "seconds": seconds, "old_tab": old_tab, "allowed": allowed}
        if self._write(trace, who, skip_or_flag, "Why", **options) and not is_moot:
            own.stage = "flagged" if flag else "skipped"
            if flag:
                trace.flag = "reported"
                trace.flaggers.add(who)

    @on_a_page(*PASSED)
    def undo_skip(self, page):
        trace, who = page
        own, after = trace.work[who], copy(trace)
        after.work = trace.work | {who: Work("expired", own.purpose)}
        after.flaggers = trace.flaggers - {who}
        after.flag = "reported" if after.flaggers else ""
        after.notice_skips()
        has_room = after.free_seats > 0 or (trace.in_round and not (after.flag or trace.decision))
        allowed = trace.project.may_work(who) and (own.purpose == "gold" or has_room)
        if self.request(who, trace.project, take_back, own.pk, allowed=allowed):
            trace.flag, trace.flaggers = after.flag, after.flaggers
            trace.lease(who, self.now)


def _is_stale(own, old_tab):
    return old_tab and own.tab[1] != own.changes
