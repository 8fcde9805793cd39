"""The versions of a named dataset that a person may see, and what changed between two."""

from typing import Any

import numpy as np
from django.db.models import QuerySet
from django.http import Http404
from django.utils.translation import gettext as _
from numpy.typing import NDArray

from exports.contents import contents_of
from exports.formats import FORMATS
from exports.models import Export
from exports.selectors import exports_of
from exports.writing.ledger import SIDES
from tenants.models import Membership, Project

EXAMPLES = 20


def versions_of(member: Membership, project: Project, name: str) -> QuerySet[Export]:
    exports = exports_of(member, project)
    return exports.none() if "\0" in name else exports.filter(dataset__name=name)


def latest_versions(member: Membership, project: Project) -> QuerySet[Export]:
    """Of each dataset, the newest version that has finished."""
    exports = exports_of(member, project)
    built = exports.filter(dataset__isnull=False, built_at__isnull=False)
    newest = built.order_by("dataset_id", "-version").distinct("dataset_id")
    return exports.filter(pk__in=newest.values("pk"))


def get_version(
    member: Membership, project: Project, name: str, number: int | None = None
) -> Export:
    """By default the newest that has finished."""
    versions = versions_of(member, project, name).order_by("-version")
    if number is not None:
        found = versions.filter(version=number).first()
        missing = _("The dataset “%(name)s” has no version %(number)s.")
    else:
        found = versions.filter(built_at__isnull=False).first()
        missing = _("This project has no finished dataset named “%(name)s”.")
    if found is None:
        raise Http404(missing % {"name": name, "number": number})
    return found


def version_before(member: Membership, export: Export) -> Export | None:
    earlier = exports_of(member, export.project).filter(
        dataset=export.dataset_id, version__lt=export.version, built_at__isnull=False
    )
    return earlier.order_by("-version").first()


def changes_between(old: Export, new: Export) -> dict[str, Any]:
    """Raises `Conflict` if either has not finished."""
    before, after = _by_trace(old), _by_trace(new)
    _both, then, now = np.intersect1d(
        before["trace_pk"], after["trace_pk"], assume_unique=True, return_indices=True
    )
    differs = before["digest"][then] != after["digest"][now]
    kinds = {
        "added": (new, np.delete(after, now)),
        "removed": (old, np.delete(before, then)),
        "relabeled": (new, after[now[differs]]),
    }
    sides = {}
    for number, side in enumerate(SIDES):
        was, has = (traces[traces["side"] == number] for traces in (before, after))
        sides[side] = {
            "traces_before": len(was),
            "traces": len(has),
            "tasks_before": len(np.unique(was["task_key"])),
            "tasks": len(np.unique(has["task_key"])),
        } | {kind: int((found["side"] == number).sum()) for kind, (_e, found) in kinds.items()}
    one, other = _settings(old), _settings(new)
    return {
        "from_version": old.version,
        "to_version": new.version,
        **{kind: len(found) for kind, (_export, found) in kinds.items()},
        "unchanged": int((~differs).sum()),
        "sides": sides,
        "examples": {kind: _ids(export, found) for kind, (export, found) in kinds.items()},
        "settings": {
            name: [one.get(name), other.get(name)]
            for name in one | other
            if one.get(name) != other.get(name)
        },
    }


def _by_trace(export: Export) -> NDArray[Any]:
    """One record for each trace, with the digests of its annotations added up."""
    held = contents_of(export)
    _pks, first, places = np.unique(held["trace_pk"], return_index=True, return_inverse=True)
    traces, digests = held[first], np.zeros(len(first), np.int64)
    np.add.at(digests, places, held["digest"])
    traces["digest"] = digests
    return traces


def _ids(export: Export, traces: NDArray[Any]) -> list[str]:
    entries = export.entries.filter(trace_pk__in=traces["trace_pk"][:EXAMPLES].tolist())
    return list(entries.order_by("trace_pk").values_list("external_id", flat=True))


def _settings(export: Export) -> dict[str, Any]:
    options = FORMATS[export.format].options.model_validate(export.options)
    own = {"format": export.format, "scheme_version": export.setting["scheme_version"]}
    return own | options.model_dump(mode="json")
