"""Reading traces in batches bounded by bytes, since one can be a thousand times another."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

import zstandard
from django.db.models import BinaryField, F, Func

from annotations.models import TraceBody
from tenants.bulk import cut
from traceformats.limits import MB

T = TypeVar("T")

BATCH_BYTES = 16 * MB
# A Zstandard frame states the size of its content in its first bytes.
_HEADER = Func(F("data"), template="substring(%(expressions)s for 18)", output_field=BinaryField())


def body_sizes(pks: Iterable[int]) -> dict[int, int]:
    """The bytes of each trace as JSON, found without reading the traces."""
    headers = TraceBody.objects.filter(pk__in=list(pks)).values_list("pk", _HEADER)
    return {pk: zstandard.frame_content_size(header) for pk, header in headers}


def within_budget(items: Sequence[T], size_of: Callable[[T], int]) -> Iterator[list[T]]:
    """In order, in groups of at most `BATCH_BYTES`. A larger item is a group of its own."""
    for places in cut(enumerate(map(size_of, items)), len(items), BATCH_BYTES):
        yield [items[place] for place in places]
