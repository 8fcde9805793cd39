"""Which job may run now. No organization gets all workers, and no kind of job all of its share."""

from datetime import datetime, timedelta

from django.conf import settings
from django.db import connection
from django.db.models import F, Q
from django.utils import timezone

from jobs.models import HOLDS_A_SLOT, Job, State
from tenants.rls import current_org

LOCK_CLASS = 0x6A6F62  # "job"


def new_lease() -> datetime:
    return timezone.now() + timedelta(seconds=settings.PRM_JOB_LEASE_SECONDS)


def claim(job_id: int) -> Job | None:
    """Take a queued job for a new attempt. If its organization is busy, it is held back."""
    _take_turns()
    queued = Job.objects.filter(pk=job_id, state=State.QUEUED)
    kind = queued.values_list("kind", flat=True).first()
    if kind is None:
        return None
    if not _has_room(kind):
        queued.update(held_back=True)
        return None
    if not queued.update(
        state=State.RUNNING,
        held_back=False,
        attempts=F("attempts") + 1,
        lease_until=new_lease(),
        started_at=timezone.now(),
    ):
        return None
    return Job.objects.select_related("org", "project", "created_by__user").get(pk=job_id)


def has_backlog(kind: str) -> bool:
    """Whether a new job should wait in the table, and not in the broker before others' jobs.

    A job that ends sends the next to the back of the broker's queue, so organizations take turns.
    """
    waiting = Job.objects.filter(state=State.QUEUED, kind=kind)
    return waiting[settings.PRM_JOBS_PER_ORG - 1 :].exists()


def let_through_if_idle() -> list[int]:
    """The held-back jobs to try now, if no job is under way whose end would let them through."""
    _take_turns()
    under_way = Job.objects.filter(HOLDS_A_SLOT | Q(state=State.QUEUED, held_back=False))
    return [] if under_way.exists() else let_through()


def let_through() -> list[int]:
    """After a job has ended: the oldest held-back job of each kind, to be tried again."""
    _take_turns()
    held = Job.objects.filter(state=State.QUEUED, held_back=True)
    oldest = sorted(held.order_by("kind", "pk").distinct("kind").values_list("pk", flat=True))
    held.filter(pk__in=oldest).update(held_back=False)
    return oldest


def _has_room(kind: str) -> bool:
    # Overdue ones count too: a job that waits for a lock can miss heartbeats, yet holds a thread.
    kinds = list(Job.objects.filter(HOLDS_A_SLOT).values_list("kind", flat=True))
    share = settings.PRM_JOBS_PER_ORG
    return len(kinds) < share and kinds.count(kind) < max(1, share // 2)


def _take_turns() -> None:
    """Workers count an organization's running jobs one at a time, until their commit."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(%s, %s::int)", [LOCK_CLASS, current_org()])
