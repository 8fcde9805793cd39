"""Files with a row for each step: the rows that share a value in one column are one run."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from traceformats.grouping import Broken, grouped, with_broken
from traceformats.jsonstream import Record
from traceformats.limits import BadRecord, Limits
from traceformats.mapping import names as usual
from traceformats.mapping.options import RUN_KEYS, STEP_KEYS, Mapping
from traceformats.mapping.paths import EVERY, MISSING, lifted, pick
from traceformats.steptext import as_text
from traceformats.trace import Problem
from traceformats.values import VERDICT_KEYS, Json

_OF_A_STEP = frozenset({
    *usual.STEP_TEXTS, *usual.THOUGHTS, *usual.RESULTS, *usual.TOOLS, *usual.SPEAKERS,
    "arguments", "args", "name", "tool_calls", "tool_call_id", "action_type", "element",
    "screenshot", "screenshot_url", "coordinates", "viewport", "url",
})  # fmt: skip
_DIGITS = re.compile(r"([0-9]{1,18})")


def group_columns(group_key: str, row: Json) -> list[str]:
    return [group_key] if group_key in row else [name.strip() for name in group_key.split(",")]


def run_id(row: Json, group_key: str) -> str:
    """Nothing if the row does not say which run it belongs to."""
    if group_key == EVERY:
        return EVERY
    parts = [pick(row, name) for name in group_columns(group_key, row)]
    return "" if any(part in (MISSING, None, "") for part in parts) else ":".join(map(_id, parts))


def _id(value: Any) -> str:
    return as_text(int(value) if isinstance(value, float) and value.is_integer() else value).strip()


def by_run(
    items: Iterable[Record | Problem], names: Mapping, limits: Limits
) -> Iterator[Record | Problem]:
    for group in grouped(_keyed(items, names.group_key), limits):
        if isinstance(group, Record):
            try:
                group.value = _run(group.value["key"], group.value["items"], names)
            except BadRecord as error:
                group = Problem(line=group.line, message=str(error))
        yield group


def _keyed(items: Iterable[Record | Problem], group_key: str) -> Iterator[tuple[str, Record]]:
    """A row that cannot be read may belong to the run before it or to the one after it."""
    last = ""
    broken: Broken | None = None
    for row in with_broken(items):
        if not isinstance(row, Broken) and not (key := run_id(row.value, group_key)):
            message = f'The row has no "{group_key}", so it is not known which run it belongs to.'
            row = Broken({}, row.line, size=1, problem=Problem(line=row.line, message=message))
        if isinstance(row, Broken):
            broken = row
            yield last, row
            continue
        if broken and key != last:
            message = f'Line {broken.line} could not be read, and may belong to "{key[:60]}".'
            yield key, Broken({}, row.line, problem=Problem(line=broken.line, message=message))
        last, broken = key, None
        yield key, row


def _run(key: str, rows: list[Json], names: Mapping) -> Json:
    columns = [] if key == EVERY else group_columns(names.group_key, rows[0])
    of_run = [path for option in RUN_KEYS if (path := getattr(names, option))]
    for path in (*columns, names.order_key, *of_run):
        rows = [lifted(row, path) for row in rows]
    rows = _in_order(rows, names)
    of_step = _OF_A_STEP | {
        path.partition(".")[0] for o in STEP_KEYS if (path := getattr(names, o))
    }
    values: dict[str, list[Any]] = {}
    for row in rows:
        for column, value in row.items():
            values.setdefault(column, []).extend([] if value in (None, "") else [value])
    run: Json = {}
    moved = {names.order_key}
    for column, found in values.items():
        is_same = all(value == found[0] for value in found)
        if column in of_run or column in columns:
            run[column] = found[-(column == names.final_answer_key)] if found else None
            moved |= {column} if is_same else set()
        elif is_same and column != "id" and not of_step & {column, _kind(column)}:
            is_usual = column in usual.RUN_FIELDS or column in VERDICT_KEYS
            if found and (is_usual or len(found) == len(rows) > 1):
                run[column] = found[0]
                moved.add(column)
    if len(columns) == 1 and columns[0] not in (*of_run, *usual.RUN_FIELDS):
        run.pop(columns[0], None)
    steps = [{k: v for k, v in row.items() if k not in moved and v is not None} for row in rows]
    return run | ({} if key == EVERY else {"id": key}) | {names.steps_key or "steps": steps}


def _kind(column: str) -> str:
    return word if (word := usual.last_word(column)) in ("thought", "action", "observation") else ""


def _in_order(rows: list[Json], names: Mapping) -> list[Json]:
    column = names.order_key
    if not any(row.get(column) is not None for row in rows):
        return rows
    if any(row.get(column) in (None, "") for row in rows):
        raise BadRecord(f'A row of this run has no "{column}", so its place is not known.')
    places = [place for place, _ in groupby(as_text(row[column]) for row in rows)]
    if len(set(places)) < len(places):
        raise BadRecord(
            f'The same "{column}" comes twice in one run, so "{names.group_key}" does not tell the'
            " runs apart. Set group_key to another column, or to two, such as task_id,attempt."
        )
    return sorted(rows, key=lambda row: _place(row[column]))


def _place(value: Any) -> tuple[float, list[Any]]:
    """Numbers by size, and texts such as "step 10" by the numbers in them."""
    try:
        if abs(number := float(value)) < float("inf"):
            return number, []
    except (TypeError, ValueError, OverflowError):
        pass
    parts = _DIGITS.split(as_text(value))
    return float("inf"), [int(part) if n % 2 else part for n, part in enumerate(parts)]
