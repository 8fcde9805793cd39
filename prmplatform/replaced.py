"""Functions of earlier releases that the product no longer uses. `old_names` leads to them."""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import wraps
from typing import Any

from django.db.models import F, Q, QuerySet
from django.utils import timezone

from annotations.models import Assignment, Flag, Labeler, ReviewerLease, WorkTime
from annotations.work import clock
from annotations.work.leases import live_reviewer_leases

SKIPPED_BY_EVERYONE = Flag.SKIPPED
FLAG = Flag.IMPORTED


def prepared(build: Callable[..., QuerySet[Any, Any]]) -> Callable[..., list[Any]]:
    return wraps(build)(lambda *args, **kwargs: list(build(*args, **kwargs)))


def among(field: str, values: Sequence[int]) -> Q:
    return Q(**{f"{field}__in": values})


def live_hearings() -> QuerySet[ReviewerLease]:
    return live_reviewer_leases().filter(review=None)


def credit(
    labeler: Labeler,
    assignment: Assignment,
    claimed_seconds: float,
    steps_done: int | None = None,
    *,
    is_vote: bool = False,
) -> float:
    who = (labeler.project_id, labeler.member_id)
    seconds = clock.pay(*who, assignment, claimed_seconds, steps_done=steps_done, is_vote=is_vote)
    assignment.active_seconds += seconds
    return seconds


def elapsed_at_most(claimed_seconds: float, since: datetime | None) -> float:
    passed = (timezone.now() - since).total_seconds() if since else 0
    return max(min(claimed_seconds, passed), 0)


def log_work(
    project_pk: int, member_pk: int, seconds: float, traces: int = 0, steps: int = 0, votes: int = 0
) -> None:
    now = timezone.now()
    start = now.replace(minute=now.minute // 15 * 15, second=0, microsecond=0)
    done = {"seconds": seconds, "traces": traces, "steps": steps, "votes": votes}
    WorkTime.objects.update_or_create(
        project_id=project_pk,
        member_id=member_pk,
        start=start,
        create_defaults=done,
        defaults={name: F(name) + value for name, value in done.items()},
    )
