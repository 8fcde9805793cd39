"""Acting on many traces within a budget, since one trace can cost a thousand times another."""

import time
from collections.abc import Callable, Iterator

from django.db.models import BigIntegerField, Expression, Func, OuterRef, QuerySet, Subquery, Sum
from django.db.models.functions import Coalesce

from annotations.models import Annotation, Trace
from annotations.work.settle import lock_traces
from tenants.bulk import cut, key_batches, stored_bytes, weighed

# A request works through a few slices, for as long as it can expect to begin the last in time.
SLICE_TRACES, SLICE_BYTES = 250, 500_000
INLINE_SLICES, INLINE_SECONDS = 8, 0.3
JOB_TRACES, JOB_BYTES = 1000, 1_000_000
_DELETING_IS_CHEAPER = 32  # than parsing as many bytes


def answer_bytes() -> Func:
    """What settling a trace has to parse."""
    answers = Annotation.objects.filter(trace=OuterRef("pk")).values("trace")
    total = answers.annotate(bytes=Sum(stored_bytes("current__content"))).values("bytes")
    return Coalesce(Subquery(total), 0, output_field=BigIntegerField())


def removal_bytes() -> Expression:
    return answer_bytes() + stored_bytes("body__data") / _DELETING_IS_CHEAPER


def fits_in_request(traces: QuerySet[Trace], weight: Expression) -> bool:
    """For work that cannot be split. It looks at no more traces than would fit."""
    most = SLICE_TRACES * INLINE_SLICES
    sizes = [size for _pk, size in weighed(traces, weight, most + 1)]
    return len(sizes) <= most and sum(sizes) <= SLICE_BYTES * INLINE_SLICES


def act_in_request(
    project_pk: int,
    traces: QuerySet[Trace],
    weight: Expression,
    act: Callable[[list[Trace]], object],
) -> list[int]:
    """Locks traces and acts on them, a slice at a time. Returns those that are left for a job.

    The caller limits how many `traces` there are.
    """
    deadline = time.monotonic() + INLINE_SECONDS
    slices = list(cut(weighed(traces, weight), SLICE_TRACES, SLICE_BYTES))
    # All are locked first: acting may rewind the queue, after which no trace may be locked.
    affordable = [pk for pks in slices[:INLINE_SLICES] for pk in pks]
    locked = {trace.pk: trace for trace in lock_traces(project_pk, affordable)}
    total, began = len(slices), time.monotonic()
    for done in range(1, min(total, INLINE_SLICES) + 1):
        act([locked[pk] for pk in slices.pop(0) if pk in locked])
        if began + (time.monotonic() - began) / done * (total - 1) > deadline:
            break  # A job is needed anyway, and it gives way to labelers.
    return [pk for pks in slices for pk in pks]


def job_batches(
    org_pk: int, traces: QuerySet[Trace], weight: Expression, after: int = 0
) -> Iterator[list[int]]:
    """The primary keys of `traces`, in order. Use it outside any transaction."""
    return key_batches(org_pk, traces.filter(pk__gt=after), weight, JOB_TRACES, JOB_BYTES)
