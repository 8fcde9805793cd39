"""Visiting every text in a trace or in JSON values, those inside JSON text included."""

import json
import re
from collections.abc import Callable
from typing import Any

import msgspec

from traceformats.trace import Image

# Gets a text and whether it is a key, and returns what stands in its place.
Visit = Callable[[str, bool], str]

_FIXED_FIELDS = {"role", "style", "message_index"}
_FIELD_NAME = re.compile(r"[a-z_]*")
_JSON_START = re.compile(r'\s*+[\[{"]')
_JSON_TOKEN = re.compile(r'("(?:[^"\\]++|\\.)*+")(\s*+:)?|-?\d[\d.eE+-]*+')
_SHORTEST_NUMBER = 6


def rewritten(value: Any, visit: Visit, *, numbers: bool) -> Any:
    """A copy. With `numbers`, a long whole number is visited too, and may become text."""

    def walk(value: Any) -> Any:
        if isinstance(value, str):
            return _text(value, visit, False) if value else value
        if isinstance(value, list):
            return list(map(walk, value))
        if isinstance(value, dict):
            return {_key(key, visit): walk(inner) for key, inner in value.items()}
        if isinstance(value, msgspec.Struct) and not isinstance(value, Image):
            names = (name for name in value.__struct_fields__ if name not in _FIXED_FIELDS)
            changes = {name: walk(old) for name in names if (old := getattr(value, name))}
            return msgspec.structs.replace(value, **changes)
        if numbers and isinstance(value, int) and value >= 10 ** (_SHORTEST_NUMBER - 1):
            return value if (new := visit(str(value), False)) == str(value) else new
        return value

    return walk(value)


def _key(key: Any, visit: Visit) -> Any:
    """The name of a field says what its value is, and stays."""
    if not isinstance(key, str):
        return key
    new = visit(key, True)
    return key if new == key or _FIELD_NAME.fullmatch(key) else new


def _text(text: str, visit: Visit, is_key: bool) -> str:
    if is_key:
        return str(_key(text, visit))
    if not _is_json(text):
        return visit(text, False)

    def token(match: re.Match[str]) -> str:
        """Only what changes is written anew, so that digits and spacing survive."""
        quoted, colon = match.groups("")
        if not quoted:
            is_long = len(match[0]) >= _SHORTEST_NUMBER and match[0].isdigit()
            new = visit(match[0], False) if is_long else match[0]
            return new if new == match[0] else json.dumps(new)
        old = json.loads(quoted) if "\\" in quoted else quoted[1:-1]
        new = _text(old, visit, bool(colon))
        return match[0] if new == old else json.dumps(new, ensure_ascii=quoted.isascii()) + colon

    return _JSON_TOKEN.sub(token, text)


def _is_json(text: str) -> bool:
    if not _JSON_START.match(text):
        return False
    try:
        json.loads(text, parse_int=str, parse_float=str)
    except (ValueError, RecursionError):
        return False
    return True
