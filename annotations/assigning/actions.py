"""What a lead can do to a set of locked traces. Each action returns how many it changed."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from annotations import reopening
from annotations.assigning import effects
from annotations.models import Rules, Trace
from annotations.models.traces import MAX_PRIORITY
from annotations.released import lock_unsealed
from annotations.traces.removal import delete_traces
from annotations.work import handing_out
from annotations.work.cursor import rewind_for
from annotations.work.human_work import has_human_work
from annotations.work.purposes import set_purpose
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


def assign(chosen: Selection, member: int) -> int:
    return handing_out.assign(chosen.rules, chosen.traces, member)


def unassign(chosen: Selection, holder: int | None = None) -> int:
    return handing_out.unassign(chosen.rules, chosen.traces, holder)


def reassign(chosen: Selection, member: int, holder: int | None = None) -> int:
    return handing_out.reassign(chosen.rules, chosen.traces, member, holder)


def assign_team(chosen: Selection, team: int | None = None) -> int:
    """From now on only this team gets their free seats; with no team, anyone does."""
    return _requeue(chosen, team_id=team)


def prioritize(chosen: Selection, priority: int) -> int:
    ordinary = [trace for trace in chosen.traces if trace.priority <= MAX_PRIORITY]
    return _requeue(Selection(chosen.rules, chosen.by, ordinary), priority=priority)


def _requeue(chosen: Selection, **values: Any) -> int:
    changed = chosen.rows.update(**values)
    rewind_for(chosen.rules.project_id, chosen.pks)
    return changed


def raise_overlap(chosen: Selection, overlap: int) -> int:
    return handing_out.raise_overlap(chosen.rules, chosen.traces, overlap)


def put_in_batch(chosen: Selection, batch: int | None = None) -> int:
    free = {None, *lock_unsealed([batch, *(trace.batch_id for trace in chosen.traces)])}
    movable = [trace.pk for trace in chosen.traces if {batch, trace.batch_id} <= free]
    return Trace.objects.filter(pk__in=movable).update(batch_id=batch)


def use_as(chosen: Selection, purpose: str) -> int:
    """`bulk` has asked about released traces, once for the whole selection."""
    return set_purpose(chosen.by, chosen.rules, chosen.pks, purpose, reopen_released=True).changed


def return_to_queue(chosen: Selection) -> int:
    return handing_out.return_to_queue(chosen.rules, chosen.traces)


def remove(chosen: Selection, with_labels: bool = False) -> int:
    """Delete for good. Traces that people have worked on stay, unless `with_labels`."""
    rows = chosen.rows if with_labels else chosen.rows.exclude(has_human_work())
    return delete_traces(list(rows.values_list("pk", flat=True)))


@dataclass
class Action:
    title: Any
    apply: Callable[..., int]
    needs: tuple[str, ...] = ()
    takes: tuple[str, ...] = ()
    left_out: Any = ""  # why it may pass over a trace
    # For an action that can take something from people: how many traces it changes, and whose.
    effects: Callable[..., tuple[int, Counter[str]]] | None = None
    loss: Any = ""  # what it means for those people
    reopens: Callable[..., int] | None = None  # how many traces of released or accepted batches
    warning: Callable[[int], str] = reopening.warning  # what becomes of them


ACTIONS = {
    "assign": Action(
        _("Assign to a person"),
        assign,
        needs=("member",),
        left_out=_("They need no more labelers, or this person already has them."),
    ),
    "assign_team": Action(_("Assign to a team"), assign_team, takes=("team",)),
    "reassign": Action(
        _("Reassign unfinished work"),
        reassign,
        needs=("member",),
        takes=("holder",),
        left_out=_("Nobody is working on them, or they are already assigned to this person."),
        effects=effects.of_reassigning,
        loss=_(
            "Each trace is taken from one of these people. They will not get it again, "
            "unless you assign it to them."
        ),
    ),
    "unassign": Action(
        _("Take back unfinished work"),
        unassign,
        takes=("holder",),
        left_out=_("Nobody is working on them."),
        effects=effects.of_unassigning,
        loss=_("These people will not get these traces again, unless you assign them."),
    ),
    "prioritize": Action(
        _("Set priority"),
        prioritize,
        needs=("priority",),
        left_out=_("A random sample or the target has put them first in the queue."),
    ),
    "overlap": Action(
        _("Raise the overlap"),
        raise_overlap,
        needs=("overlap",),
        left_out=_("They have that overlap or more already, have a decision, or are not work."),
        reopens=effects.reopened_by_overlap,
    ),
    "batch": Action(
        _("Put in a batch"),
        put_in_batch,
        takes=("batch",),
        left_out=_("No trace can join or leave a batch that is released or accepted."),
    ),
    "purpose": Action(
        _("Make gold, practice or test"),
        use_as,
        needs=("purpose",),
        left_out=_("They have neither a final label nor a reference, or need no change."),
        effects=effects.of_new_purpose,
        loss=_("These people are working on the traces, and their answers will not count."),
        reopens=effects.taken_from_client,
        warning=reopening.purpose_warning,
    ),
    "requeue": Action(
        _("Return to the queue"), return_to_queue, left_out=_("They are not skipped or flagged.")
    ),
    "remove": Action(
        _("Remove"),
        remove,
        takes=("with_labels",),
        left_out=_("They have labels or drafts, or are gold, practice or test traces."),
        effects=effects.of_removing,
        loss=_("The work of these people is deleted with the traces."),
        reopens=effects.removed_from_client,
        warning=reopening.removal_warning,
    ),
}
