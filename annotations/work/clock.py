"""Active time. The page leaves out idle time; the server never credits more than has passed."""

from datetime import datetime, timedelta

from django.utils import timezone

from annotations.models import Assignment, Labeler
from tenants.prepared import run
from tenants.rls import current_org


def credit(
    labeler: Labeler,
    assignment: Assignment,
    claimed_seconds: float,
    steps_done: int | None = None,
    *,
    is_vote: bool = False,
) -> float:
    """Add the seconds since the page's last report. `steps_done` also counts a finished trace.

    The caller saves the assignment and, if any seconds were credited, `labeler.credited_until`.
    """
    # Two tabs cannot both be paid for the same minute.
    since = max(filter(None, (assignment.last_active_at, labeler.credited_until)), default=None)
    seconds = elapsed_at_most(claimed_seconds, since)
    if since and seconds:
        labeler.credited_until = since + timedelta(seconds=seconds)
    assignment.active_seconds += seconds
    assignment.last_active_at = timezone.now()
    if seconds or steps_done is not None:
        done = (int(steps_done is not None), steps_done or 0, int(is_vote))
        log_work(assignment.project_id, assignment.member_id, seconds, *done)
    return seconds


def elapsed_at_most(claimed_seconds: float, since: datetime | None) -> float:
    passed = (timezone.now() - since).total_seconds() if since else 0
    return min(claimed_seconds, passed) if claimed_seconds > 0 and passed > 0 else 0


def log_work(
    project_pk: int, member_pk: int, seconds: float, traces: int = 0, steps: int = 0, votes: int = 0
) -> None:
    now = timezone.now()
    quarter = now.replace(minute=now.minute // 15 * 15, second=0, microsecond=0)
    run(
        """INSERT INTO annotations_worktime AS w
             (org_id, project_id, member_id, start, seconds, traces, steps, votes)
           VALUES (%s, %s, %s, %s, %s, %s, %s, %s)
           ON CONFLICT (project_id, start, member_id) DO UPDATE
           SET seconds = w.seconds + excluded.seconds, traces = w.traces + excluded.traces,
               steps = w.steps + excluded.steps, votes = w.votes + excluded.votes""",
        [current_org(), project_pk, member_pk, quarter, seconds, traces, steps, votes],
    )
