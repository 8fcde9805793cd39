"""The export and the delivery report that an acceptance freezes."""

from django.db.models import Func

from analytics.models import Report
from analytics.services import start_report
from annotations.models import Voiding
from annotations.rules import rules_of
from delivery.models import Release
from exports.formats import FORMATS
from exports.services import rebuild_export, start_export
from exports.snapshots import freeze, take_labels_from
from exports.writing.options import FINAL
from jobs.models import Job, State
from tenants.models import Membership

FROZEN_AT_ONCE = 20_000  # traces; a larger batch is frozen by the first statement of its job


def has_failed(job: Job) -> bool:
    return job.state in (State.FAILED, State.CANCELLED)


def hand_over(by: Membership, release: Release, origin: str = "") -> None:
    """Starts what is missing. Both are kept for as long as the project."""
    project, options = release.batch.project, {"batch": release.batch_id}
    if release.export is None:
        given = options | {"labels": FINAL}
        export = release.export = start_export(
            by, project, release.format, given, origin, kept=True
        )
        if release.sample.population_size <= FROZEN_AT_ONCE:
            freeze(export, rules_of(project), FORMATS[export.format].read_options(export.options))
    elif release.export.held_removed_value:
        earlier = release.export
        export = release.export = start_export(
            by, project, earlier.format, earlier.options, origin, kept=True
        )
        take_labels_from(export, earlier)
        held = Voiding.objects.filter(exports__contains=[earlier.pk], undone_at=None)
        held.update(exports=Func("exports", export.pk, function="array_append"))
    elif has_failed(release.export.job):
        rebuild_export(by, release.export, origin)
    if release.report is None or has_failed(release.report.job):
        Report.objects.filter(pk=release.report_id).update(kept=False)
        job = start_report(by, project, "delivery", options)
        job.released_only, job.params = True, job.params | {"audit": release.result}
        job.save(update_fields=["released_only", "params"])
        Report.objects.filter(pk=job.pk).update(kept=True)
        release.report = Report.objects.get(pk=job.pk)
    release.save(update_fields=["export", "report"])
