"""A lead's moves on people, rules, the configuration and chosen traces. And the passing of time."""

from copy import copy
from dataclasses import replace

from hypothesis import strategies as st
from hypothesis.stateful import rule

from annotations.assigning.bulk import apply_to_chosen
from annotations.work import labeler_status
from annotations.work.leases import expire_leases
from prmplatform.people.services.members import change_member
from prmplatform.projects.services import change_config, change_rules
from tests.work.machine.base import ANSWERS, PROJECTS, Base, one_of
from tests.work.machine.model import (
    DAY,
    FRONT,
    HOLDS,
    LABELERS,
    LEAD,
    LEASE,
    PASSED,
    REVIEWER,
    UNFINISHED,
    Rules,
    Work,
)
from tests.work.machine.ruling import on_a_trace

# One labeler always stays, so that "skipped by everyone" is about labelers.
MAY_LEAVE = st.sampled_from([*LABELERS[:-1], REVIEWER])
ASSIGNEES = one_of(lambda machine: machine.present(LABELERS))
RULES = st.builds(
    Rules,
    overlap=st.sampled_from([2, 1, 3]),
    overlap_share=st.sampled_from([1, 1, 0.5]),
    consensus=st.sampled_from(["unanimous", "majority", "agree"]),
)
CHANGES = (
    *("rename outcome", "rename steps", "rename label", "swap labels", "score"),
    *("remove steps", "remove outcome"),
)


def _changed(wording, change, number):
    good, neutral, bad = wording.values
    if change.startswith("remove"):  # or add it again
        return replace(wording, removed="" if wording.removed else change.split()[1])
    if change == "rename outcome" and wording.removed != "outcome":
        return replace(wording, outcome=f"outcome{number}")
    if wording.removed == "steps":
        return wording
    changes = {
        "rename steps": {"steps": f"steps{number}"},
        "rename label": {"values": (good, neutral, f"wrong{number}")},
        "swap labels": {"values": (bad, neutral, good)},
        "score": {"scores": (1, 0, -1 - number / 4)},
    }
    return replace(wording, **changes.get(change, {}))


def _has(trace, who):
    own = trace.work.get(who)
    is_theirs = own and own.purpose == "work" and own.stage in (*HOLDS, "submitted")
    return is_theirs or who in trace.voters


def _reserve(trace, who):
    own = trace.work.setdefault(who, Work("assigned"))
    own.stage, own.purpose = "assigned", "work"


class Managing(Base):
    @rule(seconds=st.sampled_from([LEASE + 1, LEASE // 2, DAY + 1]), sweep=st.booleans())
    def wait(self, seconds, sweep):
        self.now += seconds
        for project in self.projects if sweep else ():
            self.as_lead(project, lambda by, rules: expire_leases(rules))
            project.expire(self.now)

    @rule(project=PROJECTS, who=MAY_LEAVE)
    def pause_or_resume(self, project, who):
        act = labeler_status.resume if who in project.paused else labeler_status.pause
        self.as_lead(project, lambda by, rules: act(by, rules, self.members[who]))
        project.paused ^= {who}
        if who in project.paused:
            project.stop(who)

    @rule(who=MAY_LEAVE)
    def deactivate_or_reactivate(self, who):
        member, active = self.members[who], who in self.deactivated
        self.as_lead(self.projects[0], lambda by, _: change_member(by, member, is_active=active))
        self.deactivated ^= {who}
        for project in () if active else self.projects:
            project.stop(who)

    @rule(project=PROJECTS, new=RULES)
    def change_rules(self, project, new):
        given = vars(new) | {"reopen_released": True}
        self.as_lead(project, lambda by, rules: change_rules(by, rules.project, **given))
        project.rules = new

    @rule(project=PROJECTS, change=st.sampled_from(CHANGES))
    def configure(self, project, change):
        new = _changed(project.wording, change, len(project.wordings))
        allowed = not (project.target and new.removed == "steps")
        self.as_lead(
            project, lambda by, rules: change_config(by, rules.project, new.text), allowed=allowed
        )
        if allowed and new.text != project.wording.text:
            project.wordings.append(new)
            disputes = [t for t in project.traces.values() if t.status == "disputed"]
            self.reached["configured during a dispute"] += bool(disputes)

    def _bulk(self, trace, action, changes, allowed=True, **given):
        """Returns whether it changed the trace, which the lead must be told truly."""
        args = (apply_to_chosen, action, [trace.pk], given)
        result = self.request(LEAD, trace.project, *args, allowed=allowed)
        assert not result or result["changed"] == bool(changes), result
        return bool(result and changes)

    @on_a_trace(who=ASSIGNEES)
    def assign(self, trace, who):
        changes, allowed = trace.free_seats and not _has(trace, who), trace.project.may_work(who)
        if self._bulk(trace, "assign", changes, allowed, member=self.email(who)):
            _reserve(trace, who)

    @on_a_trace(lambda trace: trace.holders, who=ASSIGNEES)
    def reassign(self, trace, who):
        holder, after = trace.holders[0], copy(trace)
        after.work = trace.work | {holder: Work("released")}
        changes, allowed = after.free_seats and not _has(trace, who), trace.project.may_work(who)
        changes = changes and not trace.in_round
        people = {"member": self.email(who), "holder": self.email(holder)}
        if self._bulk(trace, "reassign", changes, allowed, **people):
            trace.work[holder].stage = "released"
            _reserve(trace, who)

    @on_a_trace(lambda trace: any(own.stage in UNFINISHED for own in trace.work.values()))
    def unassign(self, trace):
        held = [o for o in trace.work.values() if o.purpose == "work" and o.stage in UNFINISHED]
        self._bulk(trace, "unassign", held)
        for own in held:
            own.stage = "released"

    @on_a_trace(priority=st.sampled_from([1, 0, -1]))
    def prioritize(self, trace, priority):
        if self._bulk(trace, "prioritize", trace.priority <= FRONT, priority=priority):
            trace.priority = priority

    @on_a_trace(lambda trace: any(own.stage in PASSED for own in trace.work.values()))
    def requeue(self, trace):
        passed = [o for o in trace.work.values() if o.purpose == "work" and o.stage in PASSED]
        self._bulk(trace, "requeue", passed or trace.flag)
        trace.clear_flag()
        for own in passed:
            own.stage = "expired"

    @on_a_trace(answer=ANSWERS)
    def make_gold(self, trace, answer):
        if not (trace.decision or trace.reference):
            self.set_reference(trace, answer)
        # A reviewer may hold it. An agreed label then serves: see `make_agreed_label_gold`.
        if (known := trace.decision or trace.reference) or not trace.agreed:
            self._set_purpose(trace, "gold", known)

    @on_a_trace(lambda trace: trace.purpose == "gold")
    def make_work(self, trace):
        self._set_purpose(trace, "work", True)

    def _set_purpose(self, trace, purpose, is_possible):
        changes = is_possible and trace.purpose != purpose
        if self._bulk(trace, "purpose", changes, purpose=purpose, reopen_released=True):
            trace.purpose = purpose
            trace.in_batch &= not (purpose == "work" and trace.project.is_released)
            for own in trace.work.values():
                if own.submitted_at is None:
                    own.purpose = purpose
                    own.stage = "expired" if purpose == "work" and own.stage in HOLDS else own.stage

    @on_a_trace(with_labels=st.sampled_from([False, False, False, True]))
    def remove(self, trace, with_labels):
        goes = with_labels or not trace.has_human_work
        if self._bulk(trace, "remove", goes, with_labels=with_labels, reopen_released=True):
            del trace.project.traces[trace.id]
