"""Noting that a trace's searchable text is new or has changed."""

from collections.abc import Sequence

from annotations.models import IndexBacklog

TRACES_PER_ROW = 200


def index_later(project_pk: int, trace_pks: Sequence[int]) -> None:
    IndexBacklog.objects.bulk_create(
        IndexBacklog(project_id=project_pk, traces=trace_pks[start : start + TRACES_PER_ROW])
        for start in range(0, len(trace_pks), TRACES_PER_ROW)
    )
