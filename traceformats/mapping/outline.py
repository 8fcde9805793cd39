"""A file's structure: the path of each field, with its kind and a sample of its value."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal

from traceformats.mapping.paths import EVERY
from traceformats.steptext import as_text
from traceformats.values import Json, unpacked

Kind = Literal["text", "number", "boolean", "list", "object", "empty"]

_MOST_FIELDS, _DEEPEST, _MOST_VALUES = 300, 8, 20_000
_ENTRIES, _SAMPLE_LENGTH, _LONGEST_NAME = 40, 80, 200
_LONGEST_JSON_TEXT = 100_000


@dataclass(slots=True)
class Field:
    path: str
    depth: int
    name: str
    kind: Kind = "empty"
    sample: str = ""  # for a list or an object, how many entries it has
    holds_objects: bool = False
    in_list: bool = False


def is_keyed(value: Json) -> bool:
    """Whether the keys are ids, since all the values are alike, and not the names of fields."""
    inner = list(islice(value.values(), _ENTRIES))
    has_ids = len(value) > 8 or all(any(map(str.isdigit, key)) for key in value)
    if not (inner and has_ids):
        return False
    if all(isinstance(one, dict) for one in inner):
        return bool(set(inner[0]).intersection(*inner))
    return all(isinstance(one, list) for one in inner)


def outline(values: Iterable[Any]) -> list[Field]:
    """The fields of these records, each followed by those inside it. Outer ones are found first."""
    fields: dict[tuple[str, ...], Field] = {}
    level: list[tuple[tuple[str, ...], Any, bool]] = [((), value, False) for value in values]
    for depth in range(_DEEPEST):
        deeper: list[tuple[tuple[str, ...], Any, bool]] = []
        for parent, holder, in_list in level[:_MOST_VALUES]:
            for name, value in _parts(holder):
                place = (*parent, name)
                if place not in fields:
                    if len(fields) >= _MOST_FIELDS or len(".".join(place)) > _LONGEST_NAME:
                        continue
                    fields[place] = Field(".".join(place), depth, name, in_list=in_list)
                if isinstance(value, str) and len(value) < _LONGEST_JSON_TEXT:
                    value = unpacked(value)
                _describe(fields[place], value)
                is_list = isinstance(value, list)
                for inner in value[:_ENTRIES] if is_list else [value]:
                    if isinstance(inner, dict) and len(deeper) < _MOST_VALUES:
                        fields[place].holds_objects = True
                        deeper.append((place, inner, in_list or is_list or name == EVERY))
        level = deeper
    order = {place: number for number, place in enumerate(fields)}
    places = sorted(fields, key=lambda p: [order[p[: n + 1]] for n in range(len(p))])
    return [fields[place] for place in places]


def _parts(holder: Any) -> Iterable[tuple[str, Any]]:
    if not isinstance(holder, dict):
        return ()
    if is_keyed(holder):
        return ((EVERY, value) for value in islice(holder.values(), _ENTRIES))
    return islice(holder.items(), _MOST_FIELDS)


def _describe(field: Field, value: Any) -> None:
    if field.kind != "empty" or value in (None, "", [], {}):
        return
    if isinstance(value, list | dict):
        field.kind, field.sample = "list" if isinstance(value, list) else "object", str(len(value))
        return
    kinds: dict[type, Kind] = {str: "text", bool: "boolean"}
    field.kind = kinds.get(type(value), "number")
    written = as_text(value)
    field.sample = " ".join(written[:_SAMPLE_LENGTH].split())
    field.sample += "…" * (len(written) > _SAMPLE_LENGTH)
    if field.name == "api_key":
        field.sample = ""


def paths_text(fields: list[Field], most: int = 40) -> str:
    """For a message: the outer fields first."""
    paths = [field.path[:80] for field in sorted(fields, key=lambda field: field.depth)]
    return ", ".join(paths[:most] + ["…"] * (len(paths) > most)) or "none"
