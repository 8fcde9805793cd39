"""Which arrivals are ready, and which of them make one trace."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta

from django.db.models import Exists, OuterRef, Q, QuerySet, Sum
from django.db.models.functions import Now

from annotations.models import Assignment, Rules, Trace
from annotations.models.traces import MAX_PRIORITY
from annotations.work.human_work import has_human_work
from live.models import Arrival, Outcome, Piece
from live.selectors import arrivals_of
from tenants.prepared import run
from traceformats.limits import MB

_AT_ONCE, _BYTES_AT_ONCE = 200, 4 * MB
_LONGEST_WAIT_AFTER_START = 120
_NOT_STORED = ("", Outcome.REJECTED, Outcome.KNOWN)


@dataclass
class Group:
    arrivals: list[Arrival]  # the oldest first
    stored: Trace | None = None  # what was made of some of them before

    @property
    def is_new(self) -> bool:
        return self.arrivals[0].outcome in _NOT_STORED and not self.stored


def ready(rules: Rules) -> QuerySet[Arrival]:
    waiting, idle = arrivals_of(rules.project, "waiting"), rules.otlp_idle_seconds
    # While we were down, a running agent only seemed to be quiet.
    ((seconds_up,),) = run("SELECT extract(epoch FROM now() - pg_postmaster_start_time())", [])
    if seconds_up < min(idle, _LONGEST_WAIT_AFTER_START):
        return waiting.filter(is_record=True)
    quiet = Q(last_at__lte=Now() - timedelta(seconds=idle))
    if rules.otlp_join_turns:
        turns = waiting.filter(~quiet, conversation=OuterRef("conversation"))
        quiet &= Q(~Exists(turns.exclude(conversation="")))
    return waiting.filter(quiet | Q(is_record=True))


def next_groups(rules: Rules) -> Iterator[Group]:
    """As many as one transaction should take."""
    taken: set[int] = set()
    conversations: set[str] = set()
    size = 0
    for arrival in ready(rules).order_by("last_at")[:_AT_ONCE]:
        if size >= _BYTES_AT_ONCE:
            return
        if arrival.pk in taken or (rules.otlp_join_turns and arrival.conversation in conversations):
            continue
        group = _group_of(rules, arrival)
        taken.update(one.pk for one in group.arrivals)
        conversations.update([arrival.conversation] if arrival.conversation else [])
        size += sum(one.received_bytes for one in group.arrivals)
        yield group


def _group_of(rules: Rules, arrival: Arrival) -> Group:
    arrivals = arrivals_of(rules.project).order_by("pk")
    if arrival.trace_id:
        return _of_trace(arrivals, arrival.trace_id) or Group([arrival])
    if arrival.outcome not in _NOT_STORED or not (rules.otlp_join_turns and arrival.conversation):
        return Group([arrival])
    turns = arrivals.filter(conversation=arrival.conversation)
    has_spans = Exists(Piece.objects.filter(arrival=OuterRef("pk")))
    new = list(turns.filter(has_spans, outcome__in=_NOT_STORED)) or [arrival]
    latest = turns.exclude(trace=None).last()
    earlier = latest and latest.trace_id and _of_trace(arrivals, latest.trace_id)
    if earlier and earlier.stored and has_all_spans(earlier) and not is_in_use(earlier.stored):
        return Group(earlier.arrivals + new, earlier.stored)
    return Group(new)


def _of_trace(arrivals: QuerySet[Arrival], pk: int) -> Group | None:
    # A claim and a submit take this lock too, so nobody starts work while it is replaced.
    trace = Trace.objects.select_for_update().filter(pk=pk).first()
    return Group(list(arrivals.filter(trace=trace)), trace) if trace else None


def has_all_spans(group: Group) -> bool:
    kept = Piece.objects.filter(arrival__in=group.arrivals).aggregate(size=Sum("size", default=0))
    return bool(kept["size"] >= sum(arrival.received_bytes for arrival in group.arrivals))


def is_in_use(trace: Trace) -> bool:
    """Someone has labeled it or been given it, or it is in a sample."""
    given = Exists(Assignment.objects.filter(trace=OuterRef("pk")))
    used = Trace.objects.filter(has_human_work() | given, pk=trace.pk)
    return trace.priority > MAX_PRIORITY or used.exists()
