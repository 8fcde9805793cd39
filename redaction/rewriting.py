"""Taking a removed value out of one row's columns. Each returns the columns that change."""

import json
from collections.abc import Callable
from typing import Any

from annotations.models import bodies
from annotations.redacting.records import redact_answer, redact_trace
from annotations.redacting.redactor import Redactor
from live.otlp import Sent

Row = dict[str, Any]


def _changes(old: Row, new: Row) -> Row:
    return {name: value for name, value in new.items() if value is not old[name]}


def _each(redactor: Redactor, row: Row, numbers: bool) -> Row:
    return _changes(
        row, {name: old and redactor.redact(old, numbers=numbers) for name, old in row.items()}
    )


def texts(redactor: Redactor, row: Row) -> Row:
    """Numbers stay, since they are the platform's own ids and figures."""
    return _each(redactor, row, numbers=False)


def data(redactor: Redactor, row: Row) -> Row:
    return _each(redactor, row, numbers=True)


def within(length: int) -> Callable[[Redactor, Row], Row]:
    """For a column that a placeholder could overfill."""
    return lambda redactor, row: {name: v[:length] for name, v in texts(redactor, row).items()}


def answer(redactor: Redactor, row: Row) -> Row:
    content, reason = redact_answer(redactor, row["content"]), redactor.redact(row["reason"])
    return _changes(row, {"content": content, "reason": reason})


def reply(redactor: Redactor, row: Row) -> Row:
    """Its kept answer can become a revision again, so its labels must stay as they are."""
    kept = row["answer"] and redact_answer(redactor, row["answer"])
    said = {name: value for name, value in row.items() if name != "answer"}
    return texts(redactor, said) | _changes(row, {"answer": kept})


def body(redactor: Redactor, row: Row) -> Row:
    old = bodies.unpack(row["data"])
    new = redact_trace(redactor, old)
    return {} if new == old else {"data": bodies.compressor()(bodies.encode(new))}


def piece(redactor: Redactor, row: Row) -> Row:
    """Protobuf counts its texts' bytes, so spans that change are kept as JSON."""
    sent = Sent.unpacked(row["data"])
    if not redactor.may_hold_removed(
        b"\n".join([*sent.parts.values(), json.dumps(sent.about).encode()])
    ):
        return {}
    parts = {id: redactor.redact(sent.as_json(id).decode(errors="replace")) for id in sent.parts}
    encoded = {id: text.encode() for id, text in parts.items()}
    return {"data": Sent("json", encoded, redactor.redact(sent.about)).packed()}
