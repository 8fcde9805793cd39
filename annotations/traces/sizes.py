"""Reading traces in batches bounded by bytes, since one can be a thousand times another."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import zstandard
from django.db.models import BinaryField, F, Func, QuerySet

from annotations.models import Trace, TraceBody
from tenants.bulk import batches
from tenants.rls import tenant
from traceformats.limits import MB

T = TypeVar("T")

BATCH_BYTES = 16 * MB
# A Zstandard frame states the size of its content in its first bytes.
_HEADER = Func(F("data"), template="substring(%(expressions)s for 18)", output_field=BinaryField())


def body_sizes(pks: Iterable[int]) -> dict[int, int]:
    """The bytes of each trace as JSON, found without reading the traces."""
    headers = TraceBody.objects.filter(pk__in=list(pks)).values_list("pk", _HEADER)
    return {pk: zstandard.frame_content_size(header) for pk, header in headers}


def within(
    items: Iterable[T], size_of: Callable[[T], int], budget: int | None = None
) -> Iterator[list[T]]:
    """Groups that stay within the budget, in order. A larger item is a group of its own."""
    group: list[T] = []
    total = 0
    for item in items:
        size = size_of(item)
        if group and total + size > (budget or BATCH_BYTES):
            yield group
            group, total = [], 0
        group.append(item)
        total += size
    if group:
        yield group


def with_bodies(org_id: int, traces: QuerySet[Trace], rows: int = 50) -> Iterator[Trace]:
    """`traces` by primary key, ready for `content`. Call it outside any transaction."""
    for batch in batches(org_id, traces.only("pk"), rows):
        with tenant(org_id):
            sizes = body_sizes(trace.pk for trace in batch)
        for pks in within(sorted(sizes), sizes.__getitem__):
            with tenant(org_id):
                found = list(Trace.objects.filter(pk__in=pks).select_related("body").order_by("pk"))
            yield from found
