"""Works out a mapping from a file's first records.

`evident` gives what can be used without asking. `likely` gives what is offered to the lead.
"""

from collections.abc import Iterable
from typing import Any

from traceformats.detection import format_of
from traceformats.mapping import names as usual
from traceformats.mapping.options import Mapping, Names
from traceformats.mapping.outline import Field, outline
from traceformats.mapping.paths import EVERY, MISSING, pick
from traceformats.mapping.rows import run_id
from traceformats.mapping.steps import is_conversation, role_field
from traceformats.registry import FORMATS
from traceformats.steptext import as_text
from traceformats.values import VERDICT_KEYS, Json, listed, mappings, unpacked

_PLAIN = Mapping()
_STEP_SIGNS = ("action", "thought", "observation", "tool", "tool_name", "role", "speaker")
_CONVERSATION_IDS = tuple(n for n in usual.RUN_IDS if n.startswith(("conv", "chat", "dia", "thr")))
_NOT_STEPS = VERDICT_KEYS | {"tools", "functions", "tags", "choices", "options", "annotations"}
_FEW = 20


def evident(records: list[Json], given: Names, is_table: bool) -> Names:
    """For records that no reader knows: a row for each step, or known runs deeper inside."""
    if steps_key := given.get("steps_key"):
        return _runs_with(records, steps_key)
    if rows := evident_rows(records, given, is_table):
        return rows
    places = [f.path for f in outline(records[:_FEW]) if _holds_known_runs(records, f)]
    outermost = [p for p in places if not any(p.startswith(f"{other}.") for other in places)]
    return {"runs_key": outermost[0]} if len(outermost) == 1 else {}


def may_be_a_step(record: Json) -> bool:
    """Whether a record that a general reader would take could also be one row of a run."""
    has_id = any(name in record for name in (*usual.RUN_IDS, *usual.OTHER_IDS))
    has_sign = any(name in record for name in (*_STEP_SIGNS, *usual.STEP_NUMBERS))
    return has_id and has_sign and not _has_step_list(record)


def evident_rows(rows: list[Json], given: Names, is_table: bool) -> Names:
    found = _rows(rows, is_table)
    texts = (*usual.STEP_TEXTS, "thought", "reasoning", given.get("step_text_key", ""))
    has_text = any(isinstance(row.get(name), str) for row in rows for name in texts)
    has_tool = any(row.get(name) for row in rows for name in (*usual.TOOLS, *usual.SPEAKERS[1:]))
    return found if has_text and (given or not has_tool) else {}


def step_number(rows: list[Json]) -> str:
    """The column that numbers these rows as steps."""
    for name in usual.STEP_NUMBERS:
        if rows and all(type(row.get(name)) in (int, float) for row in rows):
            return name
    return ""


def likely(records: list[Json]) -> Names:
    """The layout of the runs and steps."""
    if rows := _rows(records, True):
        return rows
    lists = [f for f in outline(records[:_FEW]) if f.kind == "list" or f.name == EVERY]
    lists = [f for f in lists if _NOT_STEPS.isdisjoint(f.path.split("."))]
    if not lists:
        return _without_lists(records)
    steps = max(lists, key=lambda field: _fit_as_steps(records, field))
    outer = [f.path for f in lists if steps.path.startswith(f"{f.path}.")]
    if outer:
        return {"runs_key": outer[-1], "steps_key": steps.path.removeprefix(f"{outer[-1]}.")}
    if steps.name == EVERY and steps.kind == "list":
        return {"runs_key": steps.path, "steps_key": "steps"}
    return {"steps_key": steps.path}


def likely_fields(run_fields: list[Field], step_fields: list[Field], steps: list[Json]) -> Names:
    """Names for the parts that readers would not find by themselves."""
    of_run = [field for field in run_fields if not field.in_list]
    of_step = [field for field in step_fields if not field.in_list]
    found = {
        "task_key": _named(of_run, (*usual.TASKS, *usual.MORE_TASKS), usual.TASKS),
        "id_key": _named(of_run, ("id", "trace_id", *usual.RUN_IDS), ("id", "trace_id"), True),
        "model_key": _named(of_run, usual.MODELS, usual.MODELS),
    }
    if not steps:  # they are texts, and their other parts may be lists beside them
        beside = [field for field in of_run if field.kind == "list"]
        found["thought_key"] = _named(beside, usual.THOUGHTS, (), True)
        found["observation_key"] = _named(beside, usual.RESULTS, (), True)
    if (
        not steps
        or is_conversation(steps)
        and any("content" in step or "parts" in step for step in steps)
    ):
        return {key: path for key, path in found.items() if path}
    found |= {
        "thought_key": _named(of_step, usual.THOUGHTS, ("thought", "reasoning")),
        "observation_key": _named(of_step, usual.RESULTS, ("observation",), True),
        "speaker_key": _named(of_step, usual.SPEAKERS, ()) or role_field(steps),
        "tool_key": _named(of_step, usual.TOOLS, ()),
    }
    if found["tool_key"]:
        found["arguments_key"] = _named(of_step, usual.ARGUMENTS, (), True)
    texts = [field for field in of_step if field.path not in found.values()]
    text = _named(texts, (*usual.STEP_TEXTS, *usual.MORE_STEP_TEXTS), ())
    if not text and not found["tool_key"]:
        taken = ("observation", "thought", "reasoning", *_NOT_STEPS)
        prose = [field for field in texts if field.kind == "text" and field.path not in taken]
        text = max(prose, key=lambda field: len(field.sample)).path if prose else ""
    found["step_text_key"] = "" if text in usual.STEP_TEXTS else text
    return {key: path for key, path in found.items() if path}


def _named(
    fields: list[Field], names: Iterable[str], known: Iterable[str], any_kind: bool = False
) -> str:
    """The outermost field with one of these names; nothing if readers know it anyway."""
    rank = {name: place for place, name in reversed(list(enumerate(names)))}
    fields = [field for field in fields if any_kind or field.kind == "text"]
    found = [field for field in fields if usual.simple(field.name) in rank]
    best = min(found, key=lambda f: (f.depth, rank[usual.simple(f.name)]), default=None)
    signs = rank.keys() & _STEP_SIGNS
    best = best or next((f for f in fields if usual.last_word(f.name) in signs), None)
    return best.path if best and best.path not in known else ""


def _has_step_list(record: Json) -> bool:
    return any(isinstance(unpacked(record.get(name)), list) for name in usual.STEP_LISTS)


def _rows(rows: list[Json], is_table: bool) -> Names:
    """The columns that group and order the rows, if each row is one step."""
    if not rows or any(map(_has_step_list, rows)):
        return {}
    order = step_number(rows)
    has_sign = any(row.get(name) for row in rows for name in _STEP_SIGNS)
    are_messages = all("role" in row for row in rows)
    spelled = {usual.simple(key): key for key in reversed(rows[0])}
    first = _CONVERSATION_IDS if are_messages else ()
    for name in (*first, *usual.RUN_IDS, *usual.OTHER_IDS):
        ids = [run_id(row, spelled.get(name, name)) for row in rows]
        if sum(map(bool, ids)) < (len(rows) if are_messages else len(rows) / 2):
            continue
        repeats = len(set(ids)) < len(ids)
        counts_steps = bool(order) and repeats and len(_pairs(ids, rows, order)) == len(rows)
        if are_messages and len(set(ids)) == 1 and not is_table:
            return {}  # one conversation, which has a reader of its own
        if name in usual.RUN_IDS:
            are_steps = has_sign and (repeats or bool(order and not are_messages))
        else:
            are_steps = repeats and are_messages and is_table
        if are_steps or counts_steps:
            return {"group_key": spelled.get(name, name)} | ({"order_key": order} if order else {})
    return {}


def _pairs(ids: list[str], rows: list[Json], column: str) -> set[tuple[str, str]]:
    return {(run, as_text(row.get(column))) for run, row in zip(ids, rows, strict=True)}


def _without_lists(records: list[Json]) -> Names:
    """Rows that are steps under an unusual id or none, or runs that are one long text each."""
    order = step_number(records)
    for field in outline(records[:_FEW]):
        if usual.simple(field.name) in usual.RUN_IDS and not field.in_list:
            ids = [run_id(record, field.path) for record in records]
            fits = not order or len(_pairs(ids, records, order)) == len(ids)
            if all(ids) and len(set(ids)) < len(ids) and fits:
                return {"group_key": field.path} | ({"order_key": order} if order else {})
    if order or any(usual.last_word(name) in _STEP_SIGNS for name in records[0]):
        ordered = {"order_key": order} if order else {}
        for column in list(records[0])[:_FEW]:
            ids = [run_id(record, column) for record in records]
            is_id = column not in (order, *_STEP_SIGNS) and all(0 < len(i) < 100 for i in ids)
            fits = len(_pairs(ids, records, order)) == len(ids) if order else "id" in column.lower()
            if is_id and fits and len(set(ids)) < len(ids):
                return {"group_key": column} | ordered
        if not order or len({record[order] for record in records}) == len(records):
            return {"group_key": EVERY} | ordered
    skipped = (*usual.RUN_FIELDS, *usual.MORE_TASKS, *usual.OTHER_IDS)
    texts = [f.path for f in outline(records[:_FEW]) if f.kind == "text" and f.name not in skipped]
    sizes = {path: len(as_text(_first(records, path))) for path in texts}
    written = [path for path in texts if " " in as_text(_first(records, path))]
    return {"steps_key": max(written, key=sizes.__getitem__)} if written else {}


def _first(records: list[Json], path: str) -> Any:
    found = (pick(record, path) for record in records[:_FEW])
    return next((unpacked(value) for value in found if value not in (MISSING, None, [])), None)


def _fit_as_steps(records: list[Json], field: Field) -> tuple[bool, bool, int, int]:
    entries = listed(_first(records, field.path))[:_FEW]
    keys = {usual.simple(key) for entry in mappings(entries) for key in entry}
    signs = (*usual.STEP_TEXTS, *usual.MORE_STEP_TEXTS[:-1], *usual.THOUGHTS, *_STEP_SIGNS)
    holds_steps = any(
        isinstance(value, list) and usual.simple(key) in usual.STEP_LISTS
        for entry in mappings(entries)
        for key, value in entry.items()
    )
    is_named = usual.simple(field.name) in usual.STEP_LISTS and not holds_steps
    holds_lists = any(isinstance(v, list) and v for e in mappings(entries) for v in e.values())
    is_like = not holds_steps and not keys.isdisjoint(signs)
    size = sum(len(as_text(entry)) for entry in entries[:3])
    return is_named, is_like, is_like or not holds_lists, size


def _runs_with(records: list[Json], steps_key: str) -> Names:
    """The one list of runs whose entries have the named steps."""
    places = [
        field.path
        for field in outline(records[:_FEW])
        if field.holds_objects and (field.kind == "list" or field.name == EVERY)
        if _first(records, f"{field.path}.{steps_key}") is not None
    ]
    return {"runs_key": places[0]} if len(places) == 1 else {}


def _holds_known_runs(records: list[Json], field: Field) -> bool:
    runs = mappings(_first(records, field.path))[:_FEW] if field.holds_objects else []
    found = [(run, format_of(run, _PLAIN)) for run in runs]
    return bool(found) and all(
        name and not FORMATS[name].gather and (name != "plain" or _has_step_list(run))
        for run, name in found
    )
