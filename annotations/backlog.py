"""Noting that a trace's searchable text is new or has changed."""

from collections.abc import Sequence

from django.utils import timezone

from annotations.models import IndexBacklog
from tenants.bulk import insert_rows

TRACES_PER_ROW = 200


def index_later(project_pk: int, trace_pks: Sequence[int]) -> None:
    starts = range(0, len(trace_pks), TRACES_PER_ROW)
    rows = [{"traces": trace_pks[start : start + TRACES_PER_ROW]} for start in starts]
    insert_rows(IndexBacklog, rows, project_id=project_pk, created_at=timezone.now())
