"""JSON as a tree of keys and values, with JSON inside its strings opened too."""

import json
import math
import re
from collections.abc import Container, Iterator
from typing import Any

from annotations.display.code import is_aligned
from annotations.display.terminal import render_terminal
from annotations.display.text import escape, join_chunks

_OPENING = re.compile(r'\s{0,63}"?[{[]')
_DEEPEST = 24
_LARGEST = 4_000_000
_ROWS_PER_CHUNK = 100
_ROW_COST = 40  # a row counts as this many characters towards a preview's size


class Number(str):
    """A number with the digits that it was written with."""


class Fields(list[tuple[str, Any]]):
    """An object's members in order. Unlike a dict it keeps a repeated key."""


_DECODER = json.JSONDecoder(
    parse_int=Number, parse_float=Number, parse_constant=Number, object_pairs_hook=Fields
)


def parse(text: str, depth: int = 0, keep: Container[str] = ()) -> list[Any] | None:
    """The object or array that the text holds, or None. Strings under a `keep` key stay text."""
    if not _OPENING.match(text) or len(text) > _LARGEST:
        return None
    try:
        value = _opened(_DECODER.decode(text), depth, keep)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, list) else None


def _opened(value: Any, depth: int, keep: Container[str]) -> Any:
    if depth > _DEEPEST:
        raise ValueError("too deep to read as a tree")
    kind = type(value)
    if kind is str:
        return parse(value, depth + 1) or value
    if kind is Fields:
        for place, (key, item) in enumerate(value):
            if key not in keep or type(item) is not str:
                value[place] = key, _opened(item, depth + 1, keep)
    elif kind is list:
        return [_opened(item, depth + 1, keep) for item in value]
    return value


def is_json(text: str) -> bool:
    try:
        _DECODER.decode(text)
    except (ValueError, RecursionError):
        return False
    return True


def leaves(value: Any) -> Iterator[str]:
    """Every key and scalar, as a reader sees it."""
    if isinstance(value, list | tuple):
        for item in value:
            yield from leaves(item)
    else:
        yield value if isinstance(value, str) else json.dumps(value)


def _is_small(value: Any) -> bool:
    return len(value) <= 24 and "\n" not in value if isinstance(value, str) else not _nests(value)


def _nests(value: Any) -> bool:
    return isinstance(value, list) and bool(value)


def _scalar(value: Any) -> str:
    if type(value) is str and value:
        # Quotes tell the string "12" from the number 12: a mix-up that agents are marked down for.
        ambiguous = value in ("true", "false", "null") or value != value.strip()
        quoted = ambiguous or value.lstrip("-").replace(".", "", 1).isdigit()
        shown = render_terminal(value)
        return f"<q>{shown}</q>" if quoted and "\n" not in value else shown
    if isinstance(value, Number):
        return f'<span class="literal">{value}</span>'
    return (
        f'<span class="literal">{"{}" if isinstance(value, Fields) else json.dumps(value)}</span>'
    )


class Tree:
    """Draws a value, and stops once about `size` characters are drawn."""

    def __init__(self, size: float = math.inf) -> None:
        self.left = size
        self.complete = True

    def render(self, value: Any) -> str:
        if type(value) is str:
            if len(value) > self.left:
                value, self.complete = value[: max(int(self.left), 1)], False
            self.left -= len(value)
            font = " aligned" if is_aligned(value) else ""
            return f'<div class="value{font}" dir="auto">{_scalar(value)}</div>'
        if not _nests(value):
            self.left -= len(value) if isinstance(value, Number) else 0
            return f'<div class="value" dir="auto">{_scalar(value)}</div>'
        if not isinstance(value, Fields) and 1 < len(value) <= 12 and all(map(_is_small, value)):
            items = '<span class="muted">, </span>'.join(map(_scalar, value))
            return f'<div class="value list">{items}</div>'
        rows = list(self._rows(value))
        groups = (rows[at : at + _ROWS_PER_CHUNK] for at in range(0, len(rows), _ROWS_PER_CHUNK))
        return f'<div class="branch">{join_chunks("".join(group) for group in groups)}</div>'

    def _rows(self, value: list[Any]) -> Iterator[str]:
        for item in value:
            if self.left <= 0:
                self.complete = False
                return
            self.left -= _ROW_COST
            if not isinstance(value, Fields):
                yield f'<div class="item">{self.render(item)}</div>'
                continue
            key, inner = item
            self.left -= len(key)
            yield f'<div class="member"><b>{escape(key)}</b>{self.render(inner)}</div>'
