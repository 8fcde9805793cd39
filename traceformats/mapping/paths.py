"""Paths to fields at any depth: `result.steps`, `choices.0.text`, or `runs.*` for every value.

A name that holds a dot itself is found as it stands. A name after a list is looked up in each of
its entries. A text that holds JSON is looked into.
"""

from typing import Any, Final

from traceformats.mapping.names import simple
from traceformats.values import Json, unpacked

MISSING: Final = object()
EVERY = "*"


def pick(value: Any, path: str) -> Any:
    """What stands at the path, or `MISSING`."""
    return split_off(value, path)[0]


def lifted(record: Json, path: str) -> Json:
    """The record with what stands at the path as a field of its own, under the path's name."""
    if not path or path in record:
        return record
    found, rest = split_off(record, path)
    return record if found is MISSING else (rest or {}) | {path: found}


def split_off(value: Any, path: str) -> tuple[Any, Any]:
    """What stands at the path, and a copy of the value without it: None if nothing is left."""
    if not path:
        return value, None
    inner = unpacked(value)
    found, rest = MISSING, value
    if isinstance(inner, dict):
        found, rest = _from_object(inner, path)
    elif isinstance(inner, list):
        found, rest = _from_list(inner, path)
    return (MISSING, value) if found is MISSING else (found, rest or None)


def key_in(record: Json, name: str) -> str | None:
    """The key that a name stands for. Letter case, spaces and hyphens may differ."""
    if name in record:
        return name
    wanted = simple(name)
    return next((key for key in record if len(key) < 100 and simple(key) == wanted), None)


def _from_object(record: Json, path: str) -> tuple[Any, Any]:
    if path == EVERY and path not in record:
        return list(record.values()), None
    parts = path.split(".")
    starts = [(".".join(parts[:n]), ".".join(parts[n:])) for n in range(len(parts), 0, -1)]
    for name, further in [start for start in starts if start[0] in record] or starts:
        if (key := key_in(record, name)) is not None:
            found, left = split_off(record[key], further)
            if found is not MISSING:
                rest = record | {key: left}
                if left is None:
                    del rest[key]
                return found, rest
    if parts[0] == EVERY:
        found, left = _from_each(list(record.values()), ".".join(parts[1:]))
        return found, {k: rest for k, rest in zip(record, left, strict=True) if rest is not None}
    return MISSING, record


def _from_list(entries: list[Any], path: str) -> tuple[Any, Any]:
    name, _, further = path.partition(".")
    if name.removeprefix("-").isdecimal() and len(name) < 10:
        if not -len(entries) <= int(name) < len(entries):
            return MISSING, entries
        left = list(entries)
        found, left[int(name)] = split_off(entries[int(name)], further)
    else:
        found, left = _from_each(entries, further if name == EVERY else path)
    return found, [entry for entry in left if entry is not None]


def _from_each(entries: list[Any], path: str) -> tuple[Any, list[Any]]:
    pairs = [split_off(entry, path) for entry in entries]
    found = [value for value, _ in pairs if value is not MISSING]
    flat = [one for value in found for one in (value if isinstance(value, list) else [value])]
    return flat if found else MISSING, [rest for _, rest in pairs]
