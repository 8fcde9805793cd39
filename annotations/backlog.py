"""Noting that a trace's searchable text is new or has changed."""

from collections.abc import Sequence

from django.utils.timezone import now

from tenants.bulk import array_of
from tenants.prepared import run
from tenants.rls import current_org

TRACES_PER_ROW = 200


def index_later(project_pk: int, trace_pks: Sequence[int]) -> None:
    for start in range(0, len(trace_pks), TRACES_PER_ROW):
        run(
            "INSERT INTO annotations_indexbacklog (org_id, project_id, traces, created_at)"
            " VALUES (%s, %s, %s::bigint[], %s)",
            [current_org(), project_pk, array_of(trace_pks[start : start + TRACES_PER_ROW]), now()],
        )
