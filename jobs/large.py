"""Work that reads every row: a request does it for few rows, and a job for many."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils import timezone

from jobs.models import UNFINISHED, Job, State
from jobs.runner import Run
from jobs.selectors import jobs_of
from jobs.services import start_job
from tenants.models import Membership, Project
from tenants.pages import PageRequest
from tenants.rls import tenant

MOST_IN_REQUEST = 25_000  # rows
SHOWN_WITHIN = timedelta(minutes=5)

Params = dict[str, Any]


def are_many(rows: QuerySet[Any]) -> bool:
    """It reads no more of them than a request may."""
    return rows.order_by()[MOST_IN_REQUEST:].exists()


def start_once(kind: str, project: Project, by: Membership, params: Params) -> Job:
    """Someone who asks again while their job is unfinished gets that job."""
    theirs = project.jobs.filter(kind=kind, created_by=by, state__in=UNFINISHED)
    same = next((job for job in theirs if job.params == params), None)
    return same or start_job(kind, project, by, params)


def handler(work: Callable[[Membership, Project, Params], Any]) -> Callable[[Run], Any]:
    """It works in one transaction, which also keeps the result for a second attempt."""

    def run(run: Run) -> Any:
        job = run.job
        assert job.created_by and job.project
        if job.checkpoint is None:
            with tenant(job.org_id):
                run.progress(1, work(job.created_by, job.project, job.params))
        return job.checkpoint

    return run


def awaited(request: PageRequest, kind: str) -> Job | None:
    """The job that the page's address names."""
    pk = request.GET.get("job", "")
    if not (pk.isascii() and pk.isdigit()):
        return None
    return jobs_of(request.member).filter(kind=kind, project=request.project, pk=pk).first()


def show_once(job: Job) -> bool:
    """False if its count is old or was shown, so that a reload counts again. Marks it as shown."""
    if job.state != State.SUCCEEDED:
        return True
    recent = Job.objects.filter(pk=job.pk, finished_at__gt=timezone.now() - SHOWN_WITHIN)
    return bool(recent.filter(checkpoint__isnull=False).update(checkpoint=None))


def wait_for(request: PageRequest, job: Job, path: str = "") -> HttpResponse:
    """To the same page, or to `path`, where `awaited` finds the job."""
    query = request.GET.copy()
    query["job"] = str(job.pk)
    return redirect(f"{path or request.path}?{query.urlencode()}")
