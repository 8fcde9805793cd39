"""What a `since` export tells someone who holds the earlier ones: rows to drop, and rows to add."""

from contextlib import suppress
from typing import TypedDict

from exports.writing.cases import ExportedTrace, Row
from exports.writing.choosing import Chooser, LeftOut
from exports.writing.options import EVERYTHING, Options

CHANGED, WITHDRAWN, REMOVED = "changed", "withdrawn", "removed"


class Withdrawal(TypedDict):
    trace_id: str
    source: str | None  # None for every row of the trace
    reason: str


def compare(
    case: ExportedTrace, rows: list[Row], options: Options, choose: Chooser
) -> list[Withdrawal]:
    """Marks the rows that the reader already holds, and lists the held ones that are outdated."""
    earlier = case.earlier
    if earlier is None:
        return []
    if earlier.narrowing not in ({}, options.narrowing) and not earlier.was_first:
        # That export skipped some changes, so any older row may still be held. Start afresh.
        return [Withdrawal(trace_id=case.id, source=None, reason=CHANGED if rows else WITHDRAWN)]
    narrowed = options.narrowed_to(earlier.narrowing)
    held = {_identity(row, options): row for row in _rows(earlier.case, narrowed, choose)}
    current = [*rows, *_rows(case, narrowed, choose)]
    for row in rows:
        row.is_new = _identity(row, options) not in held
    for row in current:
        held.pop(_identity(row, options), None)
    replaced = {_source(row) for row in rows}
    return [
        Withdrawal(
            trace_id=case.id,
            source=source,
            reason=CHANGED if source in replaced or (rows and not source) else WITHDRAWN,
        )
        for source in map(_source, held.values())
    ]


def _rows(case: ExportedTrace, options: Options, choose: Chooser) -> list[Row]:
    with suppress(LeftOut):
        return choose(case, options)
    return []


def _source(row: Row) -> str | None:
    """A final label is its trace's only row, which most formats write without a source."""
    return None if row.is_final else row.mark.source or None


def _identity(row: Row, options: Options) -> tuple[object, ...]:
    mark = row.mark
    if options.labels == EVERYTHING:
        return mark.revision, mark.counts, mark.final, row.case.status
    return mark.revision, row.is_final
