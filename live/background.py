"""Working off what waits. The rows are the truth, so a lost wake-up only delays it."""

import time
from datetime import timedelta

from celery import shared_task
from django.conf import settings
from django.core.cache import caches
from django.db.models import F
from django.utils import timezone

from annotations.rules import rules_of
from jobs.turns import take_turn
from live.assembling import assemble_next
from live.grouping import ready
from live.models import WAITING, Arrival, Piece
from tenants.commits import after_commit
from tenants.locks import take_lock
from tenants.models import Project
from tenants.prepared import run

SPANS_KEPT, ARRIVALS_KEPT = timedelta(hours=1), timedelta(days=7)
_WAKE_SECONDS = 0.5
_FORGOTTEN_AT_ONCE = 20_000


def wake_assembler(project: Project, seconds: float) -> None:
    """One wake-up serves all that arrives in half a second. The scheduler ends longer waits."""
    key = f"live-wake:{project.pk}:{seconds}:{time.time() // _WAKE_SECONDS}"
    if seconds <= settings.PRM_SWEEP_SECONDS and caches["local"].add(key, True, 2):
        after_commit(_wake, project.org_id, project.pk, seconds + 1.5 * _WAKE_SECONDS)


def _wake(org_id: int, project_id: int, seconds: float = 0) -> None:
    assemble_waiting.apply_async((org_id, project_id), countdown=seconds)


def resume_assembling() -> None:
    """For the current tenant."""
    behind = Arrival.objects.filter(WAITING).values("project_id")
    for project in Project.objects.filter(pk__in=behind, erasing=False):
        if ready(rules_of(project)).exists():
            after_commit(_wake, project.org_id, project.pk)


@shared_task
def assemble_waiting(org_id: int, project_id: int) -> None:
    if take_turn(_assemble, org_id, project_id):
        _wake(org_id, project_id)


def _assemble(project: Project) -> bool:
    return take_lock(f"assembling:{project.pk}", wait=False) and assemble_next(rules_of(project))


def forget_old_arrivals() -> None:
    """For the current tenant."""
    now = timezone.now()
    pieces = Piece.objects.filter(
        arrival__last_at__lt=now - SPANS_KEPT, arrival__received_bytes=F("arrival__read_bytes")
    )
    Piece.objects.filter(pk__in=pieces.values("pk")[:_FORGOTTEN_AT_ONCE]).delete()
    run(
        """DELETE FROM live_arrival WHERE id IN (
             SELECT id FROM live_arrival WHERE last_at < %s AND received_bytes = read_bytes
             LIMIT %s FOR UPDATE SKIP LOCKED)""",
        [now - ARRIVALS_KEPT, _FORGOTTEN_AT_ONCE],
    )
