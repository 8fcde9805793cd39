"""Taking back an import that nobody has worked on."""

from dataclasses import asdict, dataclass

from django.db.models import Exists, Min, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from annotations.models import Reimport, Trace
from annotations.rules import lock_rules
from annotations.traces.budget import fits_in_request, removal_bytes
from annotations.traces.removal import delete_traces
from annotations.work.human_work import has_human_work
from jobs import large
from jobs.models import Job
from jobs.runner import Run
from jobs.services import start_job
from tenants import audit
from tenants.errors import Conflict
from tenants.models import Membership, Project
from tenants.rls import tenant

PREVIEW = "undo_preview"


@dataclass
class UndoPlan:
    removes: int
    stay: int  # a later import holds them too
    worked_on: int  # any of these forbids the undo


def _only_here(job: Job) -> QuerySet[Trace]:
    later = Reimport.objects.filter(trace=OuterRef("pk")).exclude(job=job)
    return Trace.objects.filter(~Exists(later), imported_by=job)


def _worked_on(job: Job) -> QuerySet[Trace]:
    end = job.finished_at or timezone.now()
    # Labels that another import stored while this one ran cannot be told from its own.
    others = Job.objects.filter(
        Q(finished_at=None) | Q(finished_at__gt=job.created_at),
        project=job.project,
        kind="label_import",
    )
    end = min(end, others.aggregate(first=Min("created_at"))["first"] or end)
    worked_on = has_human_work(came_with_import=(job.created_at, end))
    return Trace.objects.filter(worked_on, imported_by=job)


def plan_undo(job: Job) -> UndoPlan:
    removes = _only_here(job).count()
    stay = Trace.objects.filter(imported_by=job).count() - removes
    return UndoPlan(removes, stay, _worked_on(job).count())


def is_large(job: Job) -> bool:
    """Then only a job counts what an undo would do."""
    return large.are_many(Trace.objects.filter(imported_by=job))


def start_preview(job: Job, by: Membership) -> Job:
    assert job.project
    return large.start_once(PREVIEW, job.project, by, {"import": job.pk})


@large.handler
def run_preview(by: Membership, project: Project, params: large.Params) -> dict[str, int]:
    return asdict(plan_undo(project.jobs.get(pk=params["import"])))


def _refuse_if_worked_on(job: Job) -> None:
    if count := _worked_on(job).count():
        text = ngettext(
            "Someone has worked on %(n)s trace of this import, so it cannot be undone.",
            "Someone has worked on %(n)s traces of this import, so it cannot be undone.",
            count,
        )
        raise Conflict(text % {"n": count})


def remove_traces(job: Job) -> int:
    """Deletes the traces that only this job brought. Raises `Conflict` if work would be lost."""
    # Imports take the first lock and submits the second, so neither can slip in after the check.
    assert job.project
    lock_rules(job.project)
    traces = Trace.objects.filter(imported_by=job)
    list(traces.select_for_update().order_by("pk").values_list("pk", flat=True))
    _refuse_if_worked_on(job)
    removed = delete_traces(list(_only_here(job).values_list("pk", flat=True)))
    Reimport.objects.filter(job=job).delete()
    # The rest now belong to the next import that held them.
    later = Reimport.objects.filter(trace=OuterRef("pk")).order_by("job_id").values("job_id")
    traces.update(imported_by=Subquery(later[:1]))
    return removed


def undo_import(job: Job, by: Membership) -> Job:
    """Returns the import once it is undone or, if it is large, the job that will undo it."""
    if (started := undo_job_of(job)) and not started.finished:
        return started  # without waiting for the lock that it holds
    job = _locked(job.pk)
    if not job.finished:
        raise Conflict(_("This import is still running. Cancel it first."))
    if "undone" in job.params:
        return job
    if (started := undo_job_of(job)) and not started.finished:
        return started
    if fits_in_request(Trace.objects.filter(imported_by=job), removal_bytes()):
        _undo(job, by)
        return job
    _refuse_if_worked_on(job)
    started = start_job("undo", job.project, by, {"import": job.pk})
    job.params |= {"undo_job": started.pk}
    job.save(update_fields=["params"])
    return started


def undo_job_of(job: Job) -> Job | None:
    return Job.objects.get(pk=job.params["undo_job"]) if "undo_job" in job.params else None


def run(run: Run) -> dict[str, int]:
    """One transaction, so that a cancel or a refusal leaves the import whole."""
    with tenant(run.job.org_id):
        job = _locked(run.job.params["import"])
        if "undone" not in job.params:
            _undo(job, run.job.created_by)
        run.progress(1)
    return {"undone": job.params["undone"]}


def _locked(pk: int) -> Job:
    return Job.objects.select_for_update(no_key=True, of=["self"]).get(pk=pk)


def _undo(job: Job, by: Membership | None) -> None:
    job.params |= {"undone": remove_traces(job)}
    job.save(update_fields=["params"])
    audit.record(by, "import.undone", job.project, job=job.pk, traces=job.params["undone"])
