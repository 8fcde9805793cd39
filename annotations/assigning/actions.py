"""What a lead can do to a set of locked traces. Each action returns how many it changed."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from django.db.models import F, QuerySet
from django.utils.translation import gettext_lazy as _

from annotations.models import Annotation, Assignment, Kind, Purpose, Rules, Stage, Trace
from annotations.models.queue import HOLDING, PASSED, WAITING
from annotations.traces.removal import delete_traces
from annotations.work.cursor import rewind_for
from annotations.work.grading import regrade
from annotations.work.purposes import set_purpose
from annotations.work.settle import settle
from tenants.models import Membership


@dataclass
class Selection:
    rules: Rules
    by: Membership
    traces: list[Trace]

    @property
    def pks(self) -> list[int]:
        return [trace.pk for trace in self.traces]

    @property
    def rows(self) -> QuerySet[Trace]:
        return Trace.objects.filter(pk__in=self.pks)

    @property
    def assignments(self) -> QuerySet[Assignment]:
        return Assignment.objects.filter(trace_id__in=self.pks, purpose=Purpose.WORK)

    def already_with(self, member: int) -> set[int]:
        """The traces that someone holds or has voted on, here or in an imported file."""
        held = self.assignments.filter(member_id=member, stage__in=(*HOLDING, Stage.SUBMITTED))
        votes = Annotation.objects.filter(
            trace_id__in=self.pks,
            kind=Kind.HUMAN,
            counts=True,
            source__name=Membership.objects.get(pk=member).user.email,
        )
        return {*held.values_list("trace", flat=True), *votes.values_list("trace", flat=True)}


def assign(chosen: Selection, member: int) -> int:
    """Reserve a free seat of each trace for one person. It does not expire until they begin."""
    has_it = chosen.already_with(member)
    traces = [trace for trace in chosen.traces if trace.seats and trace.pk not in has_it]
    fresh = {"stage": Stage.ASSIGNED, "expires_at": None, "finished_at": None, "reason": ""}
    rules = chosen.rules
    Assignment.objects.bulk_create(
        (
            Assignment(
                project=rules.project, trace=t, member_id=member, version=rules.version, **fresh
            )
            for t in traces
        ),
        update_conflicts=True,
        unique_fields=["trace", "member"],
        update_fields=[*fresh, "purpose"],
    )
    settle(rules, traces)
    return len(traces)


def unassign(chosen: Selection, holder: int | None = None) -> int:
    """Take unfinished work away from `holder`, or from everyone."""
    held = chosen.assignments.filter(stage__in=WAITING)
    if holder:
        held = held.filter(member_id=holder)
    pks = set(held.values_list("trace_id", flat=True))
    held.update(stage=Stage.RELEASED, expires_at=None)
    settle(chosen.rules, chosen.traces)
    return len(pks)


def reassign(chosen: Selection, member: int, holder: int | None = None) -> int:
    """Move one unfinished seat of each trace to someone who does not have that trace yet."""
    held = chosen.assignments.filter(stage__in=HOLDING).exclude(
        trace__in=chosen.already_with(member)
    )
    if holder:
        held = held.filter(member_id=holder)
    idlest = held.order_by("trace_id", F("last_active_at").asc(nulls_first=True)).distinct(
        "trace_id"
    )
    moved = dict(idlest.values_list("trace_id", "pk"))
    held.filter(pk__in=moved.values()).update(stage=Stage.RELEASED, expires_at=None)
    traces = [trace for trace in chosen.traces if trace.pk in moved]
    settle(chosen.rules, traces)
    return assign(replace(chosen, traces=traces), member)


def assign_team(chosen: Selection, team: int | None = None) -> int:
    """From now on only this team gets their free seats; with no team, anyone does."""
    return _requeue(chosen, team_id=team)


def prioritize(chosen: Selection, priority: int) -> int:
    return _requeue(chosen, priority=priority)


def _requeue(chosen: Selection, **values: Any) -> int:
    changed = chosen.rows.update(**values)
    rewind_for(chosen.rules.project_id, chosen.pks)
    return changed


def put_in_batch(chosen: Selection, batch: int | None = None) -> int:
    return chosen.rows.update(batch_id=batch)


def use_as(chosen: Selection, purpose: str) -> int:
    return set_purpose(chosen.by, chosen.rules, chosen.pks, purpose).changed


def return_to_queue(chosen: Selection) -> int:
    """Clear flags, and let those who skipped or flagged a trace have it again."""
    passed = chosen.assignments.filter(stage__in=PASSED)
    pks = set(passed.values_list("trace_id", flat=True)) | {t.pk for t in chosen.traces if t.flag}
    passed.update(stage=Stage.EXPIRED, finished_at=None)
    for trace in chosen.traces:
        trace.flag = ""
    settle(chosen.rules, chosen.traces)
    for trace in chosen.traces:
        if trace.pk in pks and trace.purpose != Purpose.WORK:
            regrade(chosen.rules, trace)  # the flag had withdrawn its results
    return len(pks)


def remove(chosen: Selection, with_labels: bool = False) -> int:
    """Delete for good. Traces that people have labeled stay, unless `with_labels`."""
    pks = set(chosen.pks)
    if not with_labels:
        labeled = Annotation.objects.filter(
            trace_id__in=pks, kind__in=(Kind.HUMAN, Kind.ADJUDICATION)
        )
        pks -= set(labeled.values_list("trace_id", flat=True))
    return delete_traces(list(pks))


@dataclass
class Action:
    title: Any
    apply: Callable[..., int]
    needs: tuple[str, ...] = ()
    takes: tuple[str, ...] = ()
    left_out: Any = ""  # why it may pass over a trace


ACTIONS = {
    "assign": Action(
        _("Assign to a person"),
        assign,
        needs=("member",),
        left_out=_("They have no free seat, or that person already has them."),
    ),
    "assign_team": Action(_("Assign to a team"), assign_team, takes=("team",)),
    "reassign": Action(
        _("Reassign unfinished work"),
        reassign,
        needs=("member",),
        takes=("holder",),
        left_out=_("They have no unfinished seat, or that person already has them."),
    ),
    "unassign": Action(
        _("Take back unfinished work"), unassign, takes=("holder",), left_out=_("Nobody held them.")
    ),
    "prioritize": Action(_("Set priority"), prioritize, needs=("priority",)),
    "batch": Action(_("Put in a batch"), put_in_batch, takes=("batch",)),
    "purpose": Action(
        _("Make gold, practice or test"),
        use_as,
        needs=("purpose",),
        left_out=_("They have no reference or adjudication, or were that already."),
    ),
    "requeue": Action(
        _("Return to the queue"), return_to_queue, left_out=_("They were not skipped or flagged.")
    ),
    "remove": Action(
        _("Remove"), remove, takes=("with_labels",), left_out=_("People have labeled them.")
    ),
}
