"""The rule for a pace and an expected finish, of a project or of a batch."""

import math
from collections.abc import Mapping
from datetime import date, timedelta

DAYS_OF_PACE, FURTHEST_FORECAST = 7, 3650
DAYS_READ = 2 * DAYS_OF_PACE  # work that resumes after a longer break counts as just begun


def per_day(done: Mapping[date, int], today: date) -> float | None:
    """The mean of the last seven days, or of those since work began, today included."""
    counts = [done.get(today - timedelta(days=back), 0) for back in range(DAYS_READ)]
    began = max((back for back, count in enumerate(counts) if count), default=0)
    recent = counts[: min(began + 1, DAYS_OF_PACE)]
    return sum(recent) / len(recent) or None


def finish(left: int, pace: float | None, today: date) -> date | None:
    needed = math.ceil(left / pace) if pace else 0
    return today + timedelta(days=needed) if 0 < needed <= FURTHEST_FORECAST else None
