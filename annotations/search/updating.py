"""Changing rewards and metadata after the import. The stored body stays as it is."""

import json
from collections.abc import Sequence
from typing import Any

from django.db.models import prefetch_related_objects
from django.utils.translation import gettext as _

from annotations.models import Trace
from annotations.models.bodies import unpack
from annotations.redacting.spans import CannotRedact
from annotations.rules import rules_of
from annotations.traces.columns import COLUMNS, columns_of
from annotations.work.settle import lock_traces
from tenants import audit
from tenants.errors import Invalid
from tenants.models import Membership, Project
from traceformats.updates import Updates, merged, updated
from traceformats.values import number

MAX_UPDATES = 1000
MAX_GROWTH = 100_000  # characters that updates may add to a trace's metadata
_AT_ONCE = 50


def update_traces(
    by: Membership, project: Project, changes: Sequence[dict[str, Any]]
) -> dict[str, Any]:
    """Each change has an `id`, and a `reward`, `metadata` to merge, or both."""
    done = apply_updates(project, changes)
    if done["changed"]:
        audit.record(by, "traces.updated", project, traces=done["changed"])
    return done


def apply_updates(project: Project, changes: Sequence[dict[str, Any]]) -> dict[str, Any]:
    by_id: dict[str, list[dict[str, Any]]] = {}
    for change in _redacted(project, changes):
        by_id.setdefault(change["id"], []).append(change)
    named = Trace.objects.filter(project=project, external_id__in=by_id).values("pk")
    traces, changed = lock_traces(project.pk, named), 0  # type: ignore[arg-type]
    known = {trace.external_id for trace in traces}
    while traces:
        part, traces = traces[:_AT_ONCE], traces[_AT_ONCE:]
        prefetch_related_objects(part, "body")
        part = [trace for trace in part if _apply(trace, by_id[trace.external_id])]
        changed += Trace.objects.bulk_update(part, ["updates", *COLUMNS])
    return {"changed": changed, "unknown": [id for id in by_id if id not in known]}


def _redacted(project: Project, changes: Sequence[dict[str, Any]]) -> Sequence[dict[str, Any]]:
    given = [change.get("metadata") for change in changes]
    if not any(given):
        return changes
    try:
        given = rules_of(project).redactor.redact(given)
    except CannotRedact as error:
        raise Invalid({"traces": str(error)}) from None
    return [change | {"metadata": fields} for change, fields in zip(changes, given, strict=True)]


def _apply(trace: Trace, changes: list[dict[str, Any]]) -> bool:
    imported = unpack(trace.body.data)
    before = updated(imported, trace.updates)
    updates: Updates = dict(trace.updates or {})  # type: ignore[assignment]
    for change in changes:
        if fields := change.get("metadata"):
            updates["metadata"] = merged(updates.get("metadata", imported.metadata), fields)
            if number(fields.get("reward")) is not None:
                updates["reward"] = float(fields["reward"])
        if "reward" in change:
            updates["reward"] = change["reward"]
    after = updated(imported, updates)
    if len(json.dumps(after.metadata)) > len(json.dumps(imported.metadata)) + MAX_GROWTH:
        text = _("The metadata of %(id)s would grow by more than %(most)s characters.")
        raise Invalid({"traces": text % {"id": trace.external_id, "most": f"{MAX_GROWTH:,}"}})
    vars(trace).update(columns_of(after), updates=updates)
    return bool(after != before)
