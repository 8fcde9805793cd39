"""Reading traces in batches bounded by bytes, since one can be a thousand times another."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

import zstandard

from tenants.bulk import cut, read_by_keys
from traceformats.limits import MB

T = TypeVar("T")

BATCH_BYTES = 16 * MB
# A Zstandard frame states the size of its content in its first bytes.
_HEADERS = """
    SELECT trace_id, substring(data for 18) FROM annotations_tracebody
    WHERE trace_id = ANY(%s::bigint[])"""


def body_sizes(pks: Iterable[int]) -> dict[int, int]:
    """The bytes of each trace as JSON, found without reading the traces."""
    return {pk: zstandard.frame_content_size(header) for pk, header in read_by_keys(_HEADERS, pks)}


def within_budget(items: Sequence[T], size_of: Callable[[T], int]) -> Iterator[list[T]]:
    """In order, in groups of at most `BATCH_BYTES`. A larger item is a group of its own."""
    for places in cut(enumerate(map(size_of, items)), len(items), BATCH_BYTES):
        yield [items[place] for place in places]
