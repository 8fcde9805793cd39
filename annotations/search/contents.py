"""Reading the content of a page of traces, any of which may be very long."""

from collections.abc import Iterator, Sequence

from annotations.models import Trace
from annotations.models.bodies import unpack
from tenants.bulk import cut, read_by_keys
from traceformats import trace as formats
from traceformats.updates import updated

_TRACES_AT_ONCE, _STEPS_AT_ONCE = 1000, 2000
_BODIES = "SELECT trace_id, data FROM annotations_tracebody WHERE trace_id = ANY(%s::bigint[])"


def contents_of(traces: Sequence[Trace]) -> Iterator[tuple[Trace, formats.Trace]]:
    """Unlike `Trace.content`, it keeps nothing in memory."""
    by_pk = {trace.pk: trace for trace in traces}
    sizes = [(trace.pk, trace.total_steps) for trace in traces]
    for pks in cut(sizes, _TRACES_AT_ONCE, _STEPS_AT_ONCE):
        bodies = dict(read_by_keys(_BODIES, pks))
        for pk in filter(bodies.__contains__, pks):
            yield by_pk[pk], updated(unpack(bodies.pop(pk)), by_pk[pk].updates)
