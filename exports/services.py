"""Starting, rebuilding, deleting and expiring exports."""

from datetime import timedelta
from typing import Any

from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _

from analytics.models import Certificate
from annotations.models import Kind, Source
from annotations.released import batches_for
from annotations.search.narrowing import check_line, for_leads_only
from exports.datasets import lock_idle, next_version
from exports.formats import FORMATS
from exports.models import VALUE_REMOVED, Export
from exports.selectors import exports_of, reads_released_only
from exports.snapshots import NO_CERTIFICATE, public_name
from exports.store import delete_folder
from exports.writing.options import ALL, EVERYTHING, FINAL, OptionError, Options
from jobs.models import UNFINISHED
from jobs.services import cancel_job, start_job
from tenants import audit
from tenants.commits import after_commit
from tenants.errors import Conflict, Invalid
from tenants.models import Membership, Project
from tenants.roles import MANAGE

EXPIRED_PER_SWEEP = 20


def check_options(
    member: Membership, project: Project, format: str, given: dict[str, Any]
) -> Options:
    """The options as they are stored. People are named in them only if the files name them."""
    try:
        options = FORMATS[format].read_options(given)
    except OptionError as error:
        raise Invalid(error.errors) from None
    if (options.names or options.gold) and member.role not in MANAGE:
        raise PermissionDenied(_("Only a lead can export names or gold."))
    if options.labels not in (FINAL, ALL, EVERYTHING):
        options.labels = _source_name(member, project, options, "labels", Kind.values)
    if options.labeler:
        people = [Kind.HUMAN.value, Kind.ADJUDICATION.value]
        options.labeler = _source_name(member, project, options, "labeler", people)
    if options.certified and not Certificate.objects.filter(project=project).exists():
        raise Conflict(str(NO_CERTIFICATE))
    check_line(member, project, options.search)
    if options.batch and not batches_for(member, project).filter(pk=options.batch).exists():
        raise Invalid({"batch": _("This project has no such batch.")})
    earlier = exports_of(member, project).filter(built_at__isnull=False)
    if options.since and not earlier.filter(pk=options.since).exists():
        raise Invalid({"since": _("Choose an export of this project that has finished.")})
    return options


def _source_name(
    member: Membership, project: Project, options: Options, option: str, kinds: list[str]
) -> str:
    sources = Source.objects.filter(project=project, kind__in=kinds)
    wanted = getattr(options, option)
    for source in sorted(sources, key=lambda source: kinds.index(source.kind)):
        # To a client a real name is as unknown as any other, or it would unmask a pseudonym.
        if wanted == public_name(source) or (member.role in MANAGE and wanted == source.name):
            return source.name if options.names else public_name(source)
    raise Invalid({option: _("This project has no such source.")})


def start_export(
    member: Membership,
    project: Project,
    format: str,
    given: dict[str, Any],
    origin: str = "",
    dataset: str = "",
    *,
    kept: bool = False,
) -> Export:
    """`origin` is the scheme and host that the addresses in the job's result begin with.

    With the name of a `dataset`, the export is its next version. One that is `kept` is of an
    accepted batch.
    """
    options = check_options(member, project, format, given)
    named = next_version(member, project, dataset, options) if dataset else None
    params = {"format": format, "origin": origin, "searches": bool(options.search)}
    released_only = kept or reads_released_only(member, project, options)
    job = start_job("export", project, member, params, released_only=released_only)
    export = Export.objects.create(
        pk=job.pk,
        project=project,
        job=job,
        created_by=member,
        format=format,
        options=options.model_dump(mode="json", exclude_defaults=True),
        for_leads=options.names or options.gold or for_leads_only(member, project, options.search),
        kept=kept,
        dataset=named,
        version=named.last_version if named else None,
    )
    shown = {"names": options.names, "gold": options.gold}
    audit.record(member, "export.created", project, export=export.pk, format=format, **shown)
    return export


def rebuild_export(member: Membership, export: Export, origin: str = "") -> Export:
    """Build the files of an expired, failed or cancelled export from its snapshot."""
    export = Export.objects.select_for_update(no_key=True).get(pk=export.pk)
    if export.folder:
        raise Conflict(_("This export's files are still there. You can download them."))
    if export.held_removed_value:
        raise Conflict(str(VALUE_REMOVED))
    if not export.job.finished:
        raise Conflict(_("This export is being built."))
    if export.dataset_id:
        lock_idle(export.dataset_id)
    searches = "search" in export.options and not export.frozen_at
    params = {"format": export.format, "origin": origin, "searches": searches}
    export.job = start_job(
        "export", export.project, member, params, released_only=export.job.released_only
    )
    export.save(update_fields=["job"])
    audit.record(member, "export.rebuilt", export.project, export=export.pk)
    return export


def delete_export(member: Membership, export: Export) -> None:
    if export.kept:
        raise Conflict(_("This export belongs to an accepted batch, and cannot be deleted."))
    if not export.job.finished:
        cancel_job(export.job)
    audit.record(member, "export.deleted", export.project, export=export.pk)
    _delete_files(export)
    export.delete()


def _delete_files(export: Export) -> None:
    folder = export.project.path("exports", str(export.pk))
    after_commit(delete_folder, folder)


def expire_exports() -> None:
    """Delete the current tenant's old files, and later the snapshots that could rebuild them."""
    now = timezone.now()
    idle = Export.objects.filter(kept=False).exclude(job__state__in=UNFINISHED)
    idle = idle.select_related("project")
    idle = idle.select_for_update(skip_locked=True, of=["self"])
    if days := settings.PRM_EXPORT_FILE_DAYS:
        old = idle.filter(~Q(folder=""), built_at__lt=now - timedelta(days=days))
        for export in old[:EXPIRED_PER_SWEEP]:
            # Before the commit: afterwards a rebuild may already be writing there.
            delete_folder(export.project.path("exports", str(export.pk)))
            export.folder = ""
            export.save(update_fields=["folder"])
    if days := settings.PRM_EXPORT_SNAPSHOT_DAYS:
        old = idle.filter(folder="", dataset=None, created_at__lt=now - timedelta(days=days))
        for export in old[:EXPIRED_PER_SWEEP]:
            _delete_files(export)
            export.delete()
