"""Which exports a person may see."""

from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.urls import reverse

from annotations.released import builds_from_released, sees_released_only
from exports.contents import contents_of
from exports.models import Export
from exports.writing.ledger import SIDES
from exports.writing.options import Options
from tenants.models import Membership, Project
from tenants.roles import MANAGE


def exports_of(member: Membership, project: Project) -> QuerySet[Export]:
    exports = Export.objects.filter(project=project).select_related(
        "job", "project__org", "dataset"
    )
    if sees_released_only(member, project):
        exports = exports.filter(job__released_only=True)
    return exports if member.role in MANAGE else exports.filter(for_leads=False)


def reads_released_only(member: Membership, project: Project, options: Options) -> bool:
    """Of a new export. One that follows another also tells what that one held."""
    earlier = Export.objects.filter(pk=options.since or 0, job__released_only=False)
    if member.role in MANAGE and (options.gold or earlier.exists()):
        return False
    return builds_from_released(member, project, options.batch)


def get_export(member: Membership, project: Project, pk: int) -> Export:
    return get_object_or_404(exports_of(member, project), pk=pk)


def tasks_by_side(export: Export) -> dict[str, set[int]]:
    """The `Trace.task_key`s that have rows in `train`, `validation` and `test`.

    A format without splits has them all in `train`. Raises `Conflict` for an unfinished export.
    """
    held = contents_of(export)
    return {side: set(held["task_key"][held["side"] == n].tolist()) for n, side in enumerate(SIDES)}


def files_of(export: Export, origin: str) -> list[dict[str, Any]]:
    """The files that can be downloaded, with addresses that begin with `origin`."""
    place = {"org": export.project.org.slug, "slug": export.project.slug, "pk": export.pk}
    return [
        file | {"url": origin + reverse("api-export-file", kwargs=place | {"name": file["name"]})}
        for file in (export.files if export.folder else [])
    ]


def expires_at(export: Export) -> datetime | None:
    if export.kept or not (export.folder and export.built_at and settings.PRM_EXPORT_FILE_DAYS):
        return None
    return export.built_at + timedelta(days=settings.PRM_EXPORT_FILE_DAYS)
