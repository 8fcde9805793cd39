"""The start of a long trace, for a preview that must stay small."""

from itertools import islice
from typing import Any

from msgspec.structs import replace

from traceformats.trace import Trace, from_json, to_json

_STEPS, _ENTRIES, _TEXT, _SHORT_TEXT = 30, 50, 4000, 100
_TOTAL, _VALUE_COST = 80_000, 20
_FIXED_FIELDS = 16  # an object this small may be one of the trace's own, which needs its fields


class _Cutter:
    def __init__(self) -> None:
        self.left, self.has_cut = _TOTAL, False

    def cut(self, value: Any) -> Any:
        self.left -= _VALUE_COST
        if isinstance(value, str):
            kept = value[: _TEXT if self.left > 0 else _SHORT_TEXT]
            self.left -= len(kept)
            return kept + "…" if self._is_less(kept, value) else kept
        if isinstance(value, list):
            entries = [self.cut(entry) for entry in value[:_ENTRIES] if self.left > 0]
            self._is_less(entries, value)
            return entries
        if isinstance(value, dict):
            most = _ENTRIES if self.left > 0 else _FIXED_FIELDS if self.left > -_TOTAL else 0
            fields = {key[:_TEXT]: self.cut(one) for key, one in islice(value.items(), most)}
            self._is_less(fields, value)
            return fields
        return value

    def _is_less(self, kept: Any, whole: Any) -> bool:
        self.has_cut |= len(kept) < len(whole)
        return len(kept) < len(whole)


def shortened(trace: Trace, size: int) -> tuple[Trace, bool]:
    """The trace, and whether anything was cut from it. `size` is that of its record."""
    if size <= _TOTAL and len(trace.steps) <= _STEPS:
        return trace, False
    whole = to_json(replace(trace, steps=trace.steps[:_STEPS]))
    cutters = {key: _Cutter() for key in whole}  # so that long tools leave room for the steps
    short = from_json({key: cutters[key].cut(value) for key, value in whole.items()})
    return short, len(trace.steps) > _STEPS or any(one.has_cut for one in cutters.values())
