"""Turning what has waited long enough into traces."""

from dataclasses import dataclass, field

from annotations.importing.saved_mapping import mapper_for
from annotations.models import Rules, Trace
from annotations.redacting.redactor import Redactor
from annotations.search.background import wake_indexer
from annotations.search.updating import apply_updates
from annotations.traces.removal import delete_traces
from annotations.traces.replacing import carry_over
from annotations.traces.store import BAD_ID, Packed, is_valid_id, pack, store_packed
from live.grouping import Group, has_all_spans, is_in_use, next_groups
from live.models import Arrival, Outcome, Piece
from live.reading import Contents, contents_of, read
from live.routing import follow_rules
from traceformats.limits import Refusal
from traceformats.mapping.mapper import Mapper

_MOST_NOTES = 10
_WRITTEN = ("read_bytes", "span_ids", "late_spans", "outcome", "notes", "external_id")
_WAIT_LONGER = "To avoid this, let the project wait longer for spans, under Settings."
IN_USE = f"Someone was already working on the trace, so it was not changed. {_WAIT_LONGER}"
NOT_KEPT_SPANS = (
    f"The trace's earlier spans were no longer kept, so it was not changed. {_WAIT_LONGER}"
)
REMOVED = "The trace had been removed from the project."
PARTLY = f"Spans that came earlier could not be read alone, and were no longer kept. {_WAIT_LONGER}"


@dataclass
class _Read:
    group: Group
    packed: Packed
    about: dict[str, str]


@dataclass
class _Batch:
    rules: Rules
    mapper: Mapper
    arrivals: list[Arrival] = field(default_factory=list)
    to_store: list[_Read] = field(default_factory=list)
    pieces: dict[int, list[int]] = field(default_factory=dict)  # by their group's first arrival
    sensitive: set[int] = field(default_factory=set)  # those whose spans may need redacting


def assemble_next(rules: Rules) -> bool:
    """One batch, in the caller's transaction. False if nothing was ready."""
    batch = _Batch(rules, mapper_for(rules, {}))
    for group in next_groups(rules):
        contents = contents_of(group)
        _consider(batch, group, contents)
        for arrival in group.arrivals:
            arrival.span_ids = sorted({*arrival.span_ids, *contents.spans[arrival.pk]})
            arrival.read_bytes = arrival.received_bytes
        batch.arrivals += group.arrivals
        batch.pieces[group.arrivals[0].pk] = contents.pieces
        if _may_be_sensitive(rules.redactor, contents):
            batch.sensitive.add(group.arrivals[0].pk)
    if not batch.arrivals:
        return False
    if batch.to_store:
        _store(rules, batch.to_store)
    _save(batch.arrivals)
    done_with = (arrival for arrival in batch.arrivals if not _keeps_spans(batch, arrival))
    pieces = [pk for arrival in done_with for pk in batch.pieces.get(arrival.pk, ())]
    Piece.objects.filter(pk__in=pieces).delete()
    return True


def _may_be_sensitive(redactor: Redactor, contents: Contents) -> bool:
    sent = (one for spans in contents.spans.values() for one in spans.values())
    parts = (part for one in sent for part in one.parts.values())
    if redactor.detects or not redactor:
        return redactor.detects
    return contents.is_too_large or redactor.may_hold_removed(b"\n".join(parts))


def _keeps_spans(batch: _Batch, arrival: Arrival) -> bool:
    """For a while, so that spans which come late can still complete their trace."""
    return not (
        arrival.is_record or arrival.outcome == Outcome.NOT_KEPT or arrival.pk in batch.sensitive
    )


def _consider(batch: _Batch, group: Group, contents: Contents) -> None:
    """Notes the outcome on the arrivals, or adds their trace to those that will be stored."""
    arrivals, stored = group.arrivals, group.stored
    unseen = {one.pk: len(contents.spans[one.pk].keys() - one.span_ids) for one in arrivals}
    # A record that comes again is tried again: the mapping may have changed, or its trace is gone.
    retried = arrivals[0].is_record and not stored
    if arrivals[0].outcome == Outcome.NOT_KEPT or not (any(unseen.values()) or retried):
        return None
    if not (stored or group.is_new or retried):
        return _late(group, unseen, REMOVED)
    if stored and not has_all_spans(group):
        return _late(group, unseen, NOT_KEPT_SPANS)
    try:
        item = read(group, contents, batch.mapper)
    except Refusal as refusal:
        reason = batch.rules.redactor.message(str(refusal))
        return _late(group, unseen, reason) if stored else _note(group, Outcome.REJECTED, [reason])
    if not is_valid_id(item.trace.id):  # Postgres would refuse to look it up
        return _note(group, Outcome.REJECTED, [BAD_ID])
    if any(set(one.span_ids) - contents.spans[one.pk].keys() for one in arrivals):
        item.warnings = [PARTLY, *item.warnings]
    (packed,) = pack(batch.rules.config, [item], batch.rules.redactor)
    if stored and packed.problem:
        return _late(group, unseen, packed.problem)
    if stored and stored.digest == packed.digest:
        return _note(group, Outcome.STORED, item.warnings, stored.external_id, stored.pk)
    if stored and is_in_use(stored):
        return _late(group, unseen, IN_USE)
    return batch.to_store.append(_Read(group, packed, contents.about))


def _late(group: Group, unseen: dict[int, int], reason: str) -> None:
    for arrival in group.arrivals:
        if unseen[arrival.pk]:
            arrival.outcome, arrival.notes = Outcome.LATE, [reason]
            arrival.late_spans += unseen[arrival.pk]


def _note(
    group: Group, outcome: Outcome, notes: list[str], id: str = "", trace: int | None = None
) -> None:
    for arrival in group.arrivals:
        arrival.outcome, arrival.notes, arrival.late_spans = outcome, notes[:_MOST_NOTES], 0
        arrival.external_id, arrival.trace_id = id, trace


def _store(rules: Rules, found: list[_Read]) -> None:
    replaced = [one.group.stored for one in found if one.group.stored]
    delete_traces([trace.pk for trace in replaced])
    for number, one in enumerate(found):
        one.packed.item.line = number
    traces = Trace.objects.filter(project=rules.project)
    ids = [one.packed.item.trace.id for one in found]
    known = set(traces.filter(external_id__in=ids).values_list("external_id", flat=True))
    stored = store_packed(rules, [one.packed for one in found], None)
    problems = {problem.line: problem.message for problem in stored.problems}
    pks = dict(traces.filter(external_id__in=set(ids) - known).values_list("external_id", "pk"))
    new = []
    for number, (one, id) in enumerate(zip(found, ids, strict=True)):
        if number in problems:
            _note(one.group, Outcome.REJECTED, [problems[number]], id)
        elif id not in pks:
            _note(one.group, Outcome.KNOWN, [], id)
        else:
            _note(one.group, Outcome.STORED, one.packed.item.warnings, id, pks.pop(id))
            new.append(one)
    if replaced:
        carry_over(rules, replaced)
    # As updates, so that the same spans in a file are still the same trace.
    about = [{"id": one.packed.item.trace.id, "metadata": one.about} for one in new if one.about]
    apply_updates(rules.project, about)
    follow_rules(rules, [one.group for one in new])
    wake_indexer(rules.project)


def _save(arrivals: list[Arrival]) -> None:
    rows = Arrival.objects.filter(pk__in=[arrival.pk for arrival in arrivals])
    list(rows.order_by("key").select_for_update(no_key=True).values_list("pk"))
    Arrival.objects.bulk_create(
        arrivals,
        update_conflicts=True,
        unique_fields=["id"],
        update_fields=[*_WRITTEN, "trace", "rule"],
    )
