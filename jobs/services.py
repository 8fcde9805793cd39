"""Starting, cancelling and rescuing jobs."""

from typing import Any

from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from jobs.claims import has_backlog, let_through_if_idle, new_lease
from jobs.models import UNFINISHED, Job, State
from jobs.tasks import wake
from jobs.webhooks.events import announce_job
from tenants.commits import after_commit
from tenants.errors import Conflict
from tenants.models import Membership, Project
from tenants.rls import current_org, tenant

MAX_CRASHES = 3


def start_job(
    kind: str,
    project: Project | None,
    by: Membership | None,
    params: dict[str, Any],
    *,
    released_only: bool = False,
) -> Job:
    """Queue work of one of the `JOB_KINDS`. A worker is woken once the transaction commits."""
    job = Job.objects.create(
        kind=kind,
        project=project,
        created_by=by,
        params=params,
        released_only=released_only,
        held_back=has_backlog(kind),
        lease_until=new_lease(),
    )
    _wake(job)
    return job


def _wake(job: Job) -> None:
    if job.held_back:
        after_commit(_keep_moving, job.org_id)
    else:
        after_commit(wake, job.org_id, job.pk)


def _keep_moving(org_id: int) -> None:
    """The jobs that others waited behind may have ended or been cancelled in the meantime."""
    with tenant(org_id):
        following = let_through_if_idle()
    for pk in following:
        wake(org_id, pk)


def cancel_job(job: Job) -> None:
    if job.kind == "resettle":
        raise Conflict(_("New rules must reach every trace. To undo them, change them back."))
    stopped = cancel_jobs(Job.objects.filter(pk=job.pk))
    job.refresh_from_db()
    if not stopped and job.state != State.CANCELLED:
        raise Conflict(_("This job has already finished."))


def cancel_jobs(jobs: QuerySet[Job]) -> int:
    """A running job's worker stops it within two seconds. Until then it keeps its slot."""
    if org_id := current_org():
        after_commit(_keep_moving, org_id)
    return jobs.filter(state__in=UNFINISHED).update(
        state=State.CANCELLED, stopping=Q(state=State.RUNNING), finished_at=timezone.now()
    )


def rescue_jobs() -> None:
    """Wake the current tenant's jobs whose message was lost or whose worker died."""
    now = timezone.now()
    Job.objects.filter(stopping=True, lease_until__lt=now).update(stopping=False)
    overdue = Job.objects.filter(state__in=UNFINISHED, lease_until__lt=now)
    # Of a backlog, one job of each kind is enough: its end lets the next through.
    firsts = Job.objects.filter(state=State.QUEUED, held_back=True).order_by("kind", "pk")
    overdue = overdue.filter(Q(held_back=False) | Q(pk__in=firsts.distinct("kind").values("pk")))
    for job in overdue.order_by("pk").select_for_update(skip_locked=True, no_key=True):
        job.crashes += job.state == State.RUNNING
        if job.crashes >= MAX_CRASHES:
            job.state, job.finished_at = State.FAILED, now
            job.error = (
                f"It lost its worker or the database {job.crashes} times before it finished."
            )
        else:
            job.state, job.lease_until = State.QUEUED, new_lease()
            after_commit(wake, job.org_id, job.pk)
        job.save(update_fields=["state", "crashes", "finished_at", "error", "lease_until"])
        if job.finished:
            announce_job(job.pk)
