"""Putting a new reading of a trace in the place of the stored one, if nobody has worked on that."""

from collections.abc import Sequence

from annotations.models import Rules, Trace
from annotations.traces.removal import delete_traces
from annotations.traces.store import Packed, Stored, store_packed
from annotations.work.cursor import rewind_to
from annotations.work.human_work import has_human_work
from annotations.work.settle import settle_ids
from jobs.models import Job
from tenants import audit

_CARRIED = ("priority", "batch_id", "team_id", "updates", "least_overlap")


def replace_differing(rules: Rules, found: Sequence[Packed], job: Job) -> tuple[Stored, int]:
    """Stores a batch as `store_packed` does, and says how many stored traces it replaced."""
    stored = store_packed(rules, found, job)
    old = _unworked(stored.differing)
    if not old:
        return stored, 0
    _delete(job, old)
    ids = {trace.external_id for trace in old}
    again = store_packed(rules, [one for one in found if one.item.trace.id in ids], job)
    carry_over(rules, old)
    gone = {trace.pk for trace in old}
    places = {(p.item.file, p.item.line) for p in found if p.item.trace.id in ids}
    again.problems += [p for p in stored.problems if (p.file, p.line) not in places]
    again.differing = [pk for pk in stored.differing if pk not in gone]
    again.accepted += stored.accepted
    again.created += stored.created
    again.unchanged += stored.unchanged
    again.steps += stored.steps
    again.redacted += stored.redacted
    return again, len(old)


def carry_over(rules: Rules, old: Sequence[Trace]) -> None:
    """To the traces that now have their ids. The index brings the columns in line with updates."""
    for trace in old:
        if kept := {name: value for name in _CARRIED if (value := getattr(trace, name))}:
            new = Trace.objects.filter(project_id=rules.project_id, external_id=trace.external_id)
            new.update(**kept)
    if raised := [trace.external_id for trace in old if trace.least_overlap]:
        new = Trace.objects.filter(project_id=rules.project_id, external_id__in=raised)
        settle_ids(rules, list(new.values_list("pk", flat=True)))
    rewind_to(rules.project_id, priority=max(trace.priority for trace in old), position=0)


def remove_unworked(job: Job, pks: list[int]) -> int:
    return _delete(job, _unworked(pks))


def _unworked(pks: list[int]) -> list[Trace]:
    # A submit takes the same lock, so none can slip in between the check and the deletion.
    traces = Trace.objects.filter(pk__in=pks).order_by("pk")
    list(traces.select_for_update().values_list("pk", flat=True))
    return list(traces.filter(~has_human_work()).only("external_id", *_CARRIED))


def _delete(job: Job, traces: list[Trace]) -> int:
    if traces:
        audit.record(job.created_by, "traces.replaced", job.project, job=job.pk, traces=len(traces))
    return delete_traces([trace.pk for trace in traces])
