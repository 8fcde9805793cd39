"""Erasing a project: it vanishes at once, and a job then deletes its rows and files."""

from datetime import timedelta

from django.db import connection
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _

from annotations.models import Trace
from annotations.pay.periods import keep_totals
from annotations.progress import progress_of
from annotations.traces.budget import job_batches, removal_bytes
from annotations.traces.removal import delete_traces
from delivery.recalls import tell_of_erasure
from exports.store import delete_folder
from jobs.models import UNFINISHED, Job
from jobs.runner import Run
from jobs.services import cancel_jobs, start_job
from tenants import audit
from tenants.errors import Invalid
from tenants.models import Membership, Project
from tenants.rls import tenant

RETRY_AFTER = timedelta(minutes=15)


def erase_project(by: Membership, project: Project, confirm: str) -> Job:
    if confirm != project.slug:
        raise Invalid({"confirm": _("Type %(slug)s to confirm.") % {"slug": project.slug}})
    now = timezone.now()
    if Project.objects.filter(pk=project.pk, erasing=False).update(erasing=True, archived_at=now):
        tell_of_erasure(project)
    cancel_jobs(project.jobs.all())
    audit.record(by, "project.erased", project, name=project.name)
    # The job belongs to no project, since it outlives this one.
    return start_job("erase", None, by, {"project": project.pk})


def resume_erasures() -> None:
    """An erasure that failed or was cancelled begins again: nobody can see the project to ask."""
    if pks := set(Project.objects.filter(erasing=True).values_list("pk", flat=True)):
        lately = Q(state__in=UNFINISHED) | Q(finished_at__gt=timezone.now() - RETRY_AFTER)
        for pk in pks - {job.params["project"] for job in Job.objects.filter(lately, kind="erase")}:
            start_job("erase", None, None, {"project": pk})


def run(run: Run) -> dict[str, int]:
    org_pk, done = run.job.org_id, 0
    with tenant(org_pk):
        project = Project.objects.filter(pk=run.job.params["project"], erasing=True).first()
        if project is None:
            return {"traces": 0}
        total = progress_of(project).counts.total()
    for pks in job_batches(org_pk, Trace.objects.filter(project=project), removal_bytes()):
        with tenant(org_pk):
            done += delete_traces(pks)
            run.progress(0.9 * done / max(total, done, 1))
    delete_folder(project.path())
    with tenant(org_pk), connection.cursor() as db:
        if Project.objects.filter(pk=project.pk).select_for_update().exists():
            keep_totals(project)
        db.execute("DELETE FROM tenants_project WHERE id = %s", [project.pk])
    return {"traces": done}
