"""Chooses the mapping of each file of an upload, and checks that the given names are in it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any

from traceformats.detection import Start, is_known
from traceformats.limits import Limits, Refusal
from traceformats.mapping import guessing
from traceformats.mapping.options import (
    LAYOUT_KEYS,
    ROW_KEYS,
    STEP_KEYS,
    Mapping,
    Names,
    parse_names,
    relative,
)
from traceformats.mapping.outline import Field, outline, paths_text
from traceformats.mapping.shape import Shape, applied_before, file_has, run_has
from traceformats.mapping.steps import steps_key
from traceformats.values import Json, mappings

# A file can do without these, as when none of its runs has reasoning.
_OPTIONAL = ("final_answer_key", "first_error_key", "model_key", "thought_key", "observation_key")
_FEW = 20
_ENOUGH_RUNS = 400  # to know that a field which every run should have is not there


@dataclass
class Choice:
    """How one file is read."""

    names: Names = field(default_factory=dict)  # given, saved or evident
    mapping: Mapping = Mapping()  # the same, over the project's usual names
    is_saved: bool = False


class Mapper:
    """`given` is checked. The `saved` mapping and the `usual` names apply where they fit."""

    def __init__(self, given: Any = None, saved: Any = None, usual: Any = None) -> None:
        self.usual, self.saved = parse_names(usual), parse_names(saved)
        self.given = {k: v for k, v in parse_names(given).items() if v != self.usual.get(k)}
        self._unseen = {k: v for k, v in relative(self.given).items() if k.endswith("_key")}
        self._runs: list[Json] = []
        self._count = 0

    def choose(self, start: Start, is_table: bool, format: str | None, limits: Limits) -> Choice:
        if self.saved and not self.given and not format and start.values():
            names = self._completed(start, self.saved, is_table, None, limits)
            if self._fits(start, names, limits):
                return Choice(names, self._mapping(names), is_saved=True)
        names = self._completed(start, self.given, is_table, format, limits)
        for key in self._unseen.keys() & names.keys():
            self._unseen[key] = names[key]
            # The mapping moves these away before a run is seen.
            if key in (*ROW_KEYS, *STEP_KEYS) and file_has(start, names, key, limits):
                del self._unseen[key]
        return Choice(names, self._mapping(names))

    @property
    def is_looking(self) -> bool:
        return bool(self._unseen)

    def see(self, holders: list[Json]) -> None:
        """Looks for the given names in a run, or in the lines of its log."""
        for key, path in list(self._unseen.items()):
            if key not in ROW_KEYS and any(run_has(holder, key, path) for holder in holders):
                del self._unseen[key]
                self._runs = []  # the fields to list are those of a file that the names are for
        self._runs = self._runs or holders[:_FEW]
        self._count += self._unseen.keys().isdisjoint(LAYOUT_KEYS)
        if self._count == _ENOUGH_RUNS and self._unseen.keys() & {"id_key", "task_key"}:
            self.check()

    def check(self) -> list[str]:
        """Raises `Refusal` for a given name that no run had. Gives warnings for optional ones."""
        if not self._runs:
            return []
        warnings = []
        steps = (mappings(run.get(steps_key(run, self._mapping(self.given)))) for run in self._runs)
        step_fields = outline(step for some in steps for step in some[:_FEW])
        for key, path in self._unseen.items():
            fields = step_fields if key in STEP_KEYS and step_fields else outline(self._runs)
            close = get_close_matches(path, [one.path for one in fields], 1, 0.75)
            message = no_such_field(key, path, fields)
            if key not in _OPTIONAL or close:
                raise Refusal(message + (f' Did you mean "{close[0]}"?' if close else ""))
            warnings.append(message)
        return warnings

    def missing(self, start: Start, limits: Limits) -> Iterator[tuple[str, str]]:
        """The given names of the layout that this file does not have."""
        names = relative(self.given)
        for key in LAYOUT_KEYS:
            if key in names and not file_has(start, names, key, limits):
                yield key, names[key]

    def _mapping(self, names: Names) -> Mapping:
        return Mapping(**self.usual | names)  # type: ignore[arg-type]

    def _completed(
        self, start: Start, given: Names, is_table: bool, format: str | None, limits: Limits
    ) -> Names:
        """The given names, without those of another file's layout, and with what is evident."""
        names = relative(given)
        for key in ("runs_key", "group_key"):
            if key in names and not file_has(start, names, key, limits):
                names = {k: v for k, v in names.items() if k not in (key, "order_key")}
        if format in (None, "plain") and names.keys().isdisjoint(("runs_key", "group_key")):
            names = relative(names | self._evident(start, names, is_table))
        if "group_key" in names and "order_key" not in names:
            rows = Shape.of(start, applied_before(names, "group_key"), limits).runs
            names |= {"order_key": order} if (order := guessing.step_number(rows)) else {}
        return names

    def _evident(self, start: Start, names: Names, is_table: bool) -> Names:
        mapping = self._mapping(names)
        if (path := names.get("steps_key")) and any(run_has(v, "steps_key", path) for v in start):
            lists = [one for one in outline(start.values()[:_FEW]) if one.holds_objects]
            outer = [one.path for one in lists if one.kind == "list" and _is_inside(path, one.path)]
            return {"runs_key": outer[0]} if outer else {}
        for value in start:
            if known := is_known(value, mapping):
                is_general = known in ("plain", "message-list") and guessing.may_be_a_step(value)
                return guessing.evident_rows(start.values(), names, is_table) if is_general else {}
        return guessing.evident(start.values(), names, is_table)

    def _fits(self, start: Start, names: Names, limits: Limits) -> bool:
        """A file that can be read without the saved mapping must have all of its fields."""
        saved, shape = relative(self.saved), Shape.of(start, names, limits)
        absent = {k for k in saved if k.endswith("_key") and not file_has(start, saved, k, limits)}
        absent -= {k for k in absent if k in names and shape.has(k, names[k])}
        if any(is_known(value, self._mapping({})) for value in start):
            return not absent
        return not saved.keys().isdisjoint(LAYOUT_KEYS) and absent <= {*_OPTIONAL, "label_key"}


def no_such_field(option: str, path: str, fields: list[Field]) -> str:
    return f'There is no field "{path}" ({option}). The fields are: {paths_text(fields)}.'


def _is_inside(path: str, outer: str) -> bool:
    return path.startswith(f"{outer}.") and not path[len(outer) + 1].isdigit()
