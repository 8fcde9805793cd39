"""The job that removes a value: it works through the places, the exports and the uploads."""

from dataclasses import asdict, dataclass, field
from functools import reduce
from operator import add
from typing import Any

import zstandard
from django.db.models import Expression, QuerySet, TextField
from django.db.models.functions import Cast, Coalesce

from annotations.backlog import index_later
from annotations.importing.uploads import discard_forgotten
from annotations.models import Trace
from annotations.redacting.redactor import Redactor
from annotations.rules import rules_of
from annotations.search.background import catch_up
from annotations.traces.columns import columns_of
from annotations.traces.store import digest_of, names_of
from annotations.work.settle import lock_traces
from exports.models import Export
from jobs.runner import Run
from redaction import exported
from redaction.places import PLACES, Place
from redaction.services import redactor_for
from tenants import audit
from tenants.bulk import key_batches, stored_bytes
from tenants.models import Project
from tenants.prepared import run as run_sql
from tenants.rls import tenant

_ROWS, _BYTES = 500, 500_000
_MOST_LISTED = 50


@dataclass
class Done:
    """The job's checkpoint."""

    places: list[str] = field(default_factory=list)  # finished
    after: int = 0  # the last row of the next one
    changed: dict[str, int] = field(default_factory=dict)  # rows, by `Place.counts_as`
    exports: list[int] = field(default_factory=list)  # their files held the value
    expired_exports: list[int] = field(default_factory=list)  # they held a trace that did
    cancelled_exports: list[int] = field(default_factory=list)
    still_in: list[int] = field(default_factory=list)  # traces; as in their id


@dataclass
class _Removal:
    run: Run
    project: Project
    redactor: Redactor
    done: Done

    def save(self) -> None:
        self.run.progress(0.9 * len(self.done.places) / len(PLACES), asdict(self.done))


def run(run: Run) -> dict[str, Any]:
    job, project = run.job, run.job.project
    done = Done(**job.checkpoint or job.params["earlier"])
    assert project
    with tenant(job.org_id):
        removal = _Removal(run, project, redactor_for(rules_of(project), job), done)
        discard_forgotten(project, seconds=0)
    for place in PLACES:
        if place.model not in done.places:
            _work_through(removal, place)
    _withdraw_exports(removal)
    catch_up(project)
    result = {
        "placeholder": job.params["placeholder"],
        "changed": dict.fromkeys((place.counts_as for place in PLACES), 0) | done.changed,
        "exports": sorted({*done.exports, *done.expired_exports}),
        "expired_exports": done.expired_exports,
        "cancelled_exports": done.cancelled_exports,
        "still_in": done.still_in,
    }
    with tenant(job.org_id):
        removal.save()
        audit.record(job.created_by, "value.removed", project, job=job.pk, **result)
    return result


def _work_through(removal: _Removal, place: Place) -> None:
    project, done, columns = removal.project, removal.done, place.columns.split()
    rows = place.rows(project)
    later = rows.filter(pk__gt=done.after)
    for pks in key_batches(project.org_id, later, _weight(rows, columns), _ROWS, _BYTES):
        with tenant(project.org_id):
            found = rows.filter(pk__in=pks).values("pk", *columns)
            if holding := [pk for pk, row in _by_pk(found) if _holds(removal, place, pk, row)]:
                _change(removal, place, rows.filter(pk__in=holding))
            done.after = pks[-1]
            removal.save()
    done.places, done.after = [*done.places, place.model], 0


def _by_pk(rows: Any) -> list[tuple[int, dict[str, Any]]]:
    return [(row.pop("pk"), row) for row in rows]


def _weight(rows: QuerySet[Any], columns: list[str]) -> Expression:
    def size(name: str) -> Expression:
        is_json = rows.model._meta.get_field(name).get_internal_type() == "JSONField"
        value: Any = Cast(name, TextField()) if is_json else name
        return Coalesce(stored_bytes(value), 0, output_field=stored_bytes(value).output_field)

    return reduce(add, map(size, columns))


def _holds(removal: _Removal, place: Place, pk: int, row: dict[str, Any]) -> bool:
    redactor, still_in = removal.redactor, removal.done.still_in
    if place.counts_as != "traces":
        return bool(place.rewrite(redactor, row))
    if not redactor.may_hold_removed(zstandard.decompress(row["data"])):
        return False
    changes = place.rewrite(redactor, row)
    left = zstandard.decompress((row | changes)["data"])
    if len(still_in) < _MOST_LISTED and redactor.may_hold_removed(left):
        still_in.append(pk)
    return bool(changes)


def _change(removal: _Removal, place: Place, rows: QuerySet[Any]) -> None:
    """The rows are read again under their locks, since someone may have written meanwhile."""
    project, done = removal.project, removal.done
    traces = sorted(set(rows.values_list(place.trace, flat=True))) if place.trace else []
    lock_traces(project.pk, traces)
    # What the triggers on bodies and revisions ask for. It ends with this transaction.
    run_sql("SELECT set_config('app.removal', %s, true)", [str(removal.run.job.pk)])
    locked = rows.select_for_update(no_key=True, of=["self"]).order_by("pk")
    for row in locked.only(*place.columns.split()):
        old = {name: getattr(row, name) for name in place.columns.split()}
        if changes := place.rewrite(removal.redactor, old):
            rows.model._default_manager.filter(pk=row.pk).update(**changes)
            done.changed[place.counts_as] = done.changed.get(place.counts_as, 0) + 1
    if traces:
        _copy_columns(traces)
        index_later(project.pk, traces)
        expired = exported.without_files_holding(project, traces)
        done.expired_exports = sorted(expired.union(done.expired_exports))


def _copy_columns(pks: list[int]) -> None:
    for pk in pks:  # one at a time: answers are small, and their traces may not be
        for trace in Trace.objects.filter(pk=pk).select_related("body"):
            digest = digest_of(zstandard.decompress(trace.body.data))
            columns = names_of(trace.content) | columns_of(trace.content)
            Trace.objects.filter(pk=pk).update(digest=digest, **columns)


def _withdraw_exports(removal: _Removal) -> None:
    project, done = removal.project, removal.done
    exports = Export.objects.filter(project=project).select_related("project")
    with tenant(project.org_id):
        if done.changed:
            done.cancelled_exports += exported.cancel_running(project)
        removal.save()
    with tenant(project.org_id):
        stored = list(exports.exclude(folder="").order_by("pk").only("files", "folder", "project"))
    for export in stored:
        if export.pk not in done.exports and exported.files_hold(removal.redactor, export):
            done.exports.append(export.pk)
        removal.save()
    for pk in [*done.exports, *done.expired_exports]:
        with tenant(project.org_id):
            if found := exports.filter(pk=pk).first():
                exported.withdraw(found)
