"""Math-Shepherd: one text with a mark after each step, and a copy with + or - for each mark."""

import re

from traceformats.fields import describe
from traceformats.limits import BadRecord
from traceformats.source import Format, Found, RecordContext
from traceformats.trace import Labels, Step, Trace
from traceformats.values import Json, text

_MARK = re.compile(r"(?<![а-яё])ки(?![а-яё])", re.IGNORECASE)
_SIGN = re.compile(r"\s*([+-])")


def _labels(pieces: list[str], labeled: str) -> Labels:
    labels, at = Labels(), 0
    for index, piece in enumerate(pieces):
        start = labeled.find(piece, at)
        if start < 0 or not (sign := _SIGN.match(labeled, start + len(piece))):
            raise BadRecord(f'"label" does not repeat step {index + 1} with + or - after it.')
        labels.scores[index], at = 1.0 if sign[1] == "+" else -1.0, sign.end()
    return labels


def _read(record: Json, source: RecordContext) -> Found:
    *marked, rest = (piece.strip() for piece in _MARK.split(text(record, "input")))
    if not marked:
        raise BadRecord('"input" has no steps that end with the mark "ки".')
    labels = _labels(marked, text(record, "label")) if record.get("label") else None
    start = marked[0].rfind("Step 1:")
    start = start if start >= 0 else marked[0].rfind("\n") + 1
    written = [marked[0][start:], *marked[1:], *([rest] if rest else [])]
    steps = [Step(message=step, fields={"action": step}) for step in written]
    trace = Trace(id="", style="plain", task=marked[0][:start].strip(), steps=steps)
    subset = {"dataset": record["task"]} if "task" in record else {}
    return describe(trace, subset | record, source.options, ("input", "label", "task")), labels


def _matches(record: Json) -> bool:
    return isinstance(record.get("label"), str) and bool(_MARK.search(text(record, "input")))


FORMAT = Format("Math-Shepherd", _matches, _read)
