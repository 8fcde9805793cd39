"""The front of the queue: priorities above those that a lead or triage can give."""

import json
from collections.abc import Mapping

from annotations.models import Trace
from annotations.models.traces import MAX_PRIORITY
from annotations.work.cursor import rewind_for
from annotations.work.settle import lock_traces
from tenants.prepared import run

# Each lane runs down from its number, and ends above the next.
SAMPLES, TARGET = 2_000_000_000, 1_500_000_000


def bring_forward(project_pk: int, lane: int, places: Mapping[int, int]) -> None:
    """Serve these traces in the order of their places. One that is further ahead stays there."""
    if not places:
        return
    lock_traces(project_pk, places)
    run(
        """UPDATE annotations_trace t SET priority = v.priority
           FROM json_to_recordset(%s) v (id bigint, priority int)
           WHERE t.id = v.id AND t.id = ANY(%s::bigint[]) AND t.priority < v.priority""",
        [json.dumps([{"id": pk, "priority": lane - at} for pk, at in places.items()]), [*places]],
    )
    rewind_for(project_pk, list(places))


def send_back(project_pk: int, lane: int, pks: list[int]) -> None:
    """Give those of these traces that are in the lane the ordinary priority, 0."""
    floor = TARGET if lane == SAMPLES else MAX_PRIORITY
    lock_traces(project_pk, pks)
    Trace.objects.filter(pk__in=pks, priority__gt=floor, priority__lte=lane).update(priority=0)
