"""Paid time. Pages leave out idle time; each person's one clock never pays a second twice."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.utils import timezone

from annotations.models.queue import Lease
from tenants.errors import Refused
from tenants.prepared import run

_LONGEST = timedelta(days=366).total_seconds()

# The span that is paid begins where the last one ended, or when this work was last seen.
_ADVANCE = """
    INSERT INTO annotations_paidclock AS c (org_id, member_id, paid_from, paid_until)
    VALUES (%(org)s, %(member)s, %(since)s, least(%(since)s + %(claimed)s, %(now)s))
    ON CONFLICT (member_id) DO UPDATE
    SET paid_from = greatest(c.paid_until, %(since)s),
        paid_until = greatest(
          c.paid_until, least(greatest(c.paid_until, %(since)s) + %(claimed)s, %(now)s))
    RETURNING extract(epoch FROM paid_until - paid_from)::float8 AS seconds"""
_PAY = f"""
    WITH paid AS ({_ADVANCE}), logged AS (
      INSERT INTO annotations_worktime AS w
        (org_id, project_id, member_id, start, seconds, traces, steps, votes, practice_traces)
      SELECT %(org)s, %(project)s, %(member)s, %(start)s, seconds,
        %(traces)s, %(steps)s, %(votes)s, %(practice)s
      FROM paid WHERE seconds > 0 OR %(traces)s + %(votes)s + %(practice)s > 0
      ON CONFLICT (project_id, start, member_id) DO UPDATE
      SET seconds = w.seconds + excluded.seconds, traces = w.traces + excluded.traces,
          steps = w.steps + excluded.steps, votes = w.votes + excluded.votes,
          practice_traces = w.practice_traces + excluded.practice_traces)
    SELECT seconds FROM paid"""


def pay(
    project_pk: int,
    member_pk: int,
    lease: Lease,
    claimed_seconds: float,
    *,
    steps_done: int | None = None,
    is_vote: bool = False,
    is_practice: bool = False,
) -> float:
    """Pay the time since the lease's last report. `steps_done` also counts a finished trace.

    Returns the seconds that were paid. The caller saves the lease.
    """
    now = timezone.now()
    since, lease.last_active_at = min(lease.last_active_at or now, now), now
    claimed = min(claimed_seconds, _LONGEST) if claimed_seconds > 0 else 0
    if not claimed and steps_done is None and not is_vote:
        return 0
    who = {"org": lease.org_id, "project": project_pk, "member": member_pk}
    time = {"since": since, "now": now, "claimed": timedelta(seconds=claimed)}
    quarter = now.replace(minute=now.minute // 15 * 15, second=0, microsecond=0)
    done = {"traces": 0, "steps": 0, "votes": int(is_vote), "practice": 0}
    if steps_done is not None:
        done |= {"practice": 1} if is_practice else {"traces": 1, "steps": steps_done}
    return float(run(_PAY, who | time | done | {"start": quarter})[0][0])


@contextmanager
def paid_even_if_refused(pay_time: Callable[[], object]) -> Iterator[None]:
    """Time was spent whether or not the action that reports it goes through."""
    try:
        yield
    except Refused as refusal:
        pay_time()  # for a caller that handles the refusal, and so commits
        refusal.afterwards = pay_time
        raise
