"""What a file's first records hold, and the mapping that they suggest."""

from dataclasses import dataclass
from itertools import islice
from typing import Any

from traceformats.detection import Start
from traceformats.jsonstream import Record
from traceformats.limits import Limits
from traceformats.mapping import guessing
from traceformats.mapping.options import (
    LAYOUT_KEYS,
    ROW_KEYS,
    STEP_KEYS,
    Mapping,
    Names,
    relative,
)
from traceformats.mapping.outline import Field, outline
from traceformats.mapping.paths import EVERY, MISSING, pick
from traceformats.mapping.rows import group_columns
from traceformats.mapping.runs import runs_of
from traceformats.mapping.steps import steps_key
from traceformats.values import Json, mappings, unpacked

_FEW = 20


@dataclass
class Shape:
    """What a file's first records look like, before and after they are made into runs."""

    records: list[Json]
    runs: list[Json]
    steps: list[Any]
    steps_key: str

    @classmethod
    def of(cls, start: Start, names: Names, limits: Limits) -> "Shape":
        layout = Mapping(**{k: names[k] for k in (*ROW_KEYS, "steps_key") if k in names})  # type: ignore[arg-type]
        records = start.values()
        found = runs_of((Record(record, 1) for record in records), layout, limits)
        runs = mappings([run.value for run in islice(found, 200) if isinstance(run, Record)])
        key = next(filter(None, (steps_key(run, layout) for run in runs)), "")
        lists = (unpacked(run.get(key)) for run in runs[:_FEW])
        steps = [step for one in lists if isinstance(one, list) for step in one[:_FEW]]
        return cls(records, runs, steps, key)

    @property
    def fields(self) -> list[Field]:
        return outline(self.records[:_FEW])

    @property
    def run_fields(self) -> list[Field]:
        inside = f"{self.steps_key}."
        return [one for one in outline(self.runs[:_FEW]) if not one.path.startswith(inside)]

    @property
    def step_fields(self) -> list[Field]:
        return outline(self.steps)

    def has(self, option: str, path: str) -> bool:
        if option == "group_key" and path != EVERY:
            return any(
                all(pick(row, column) is not MISSING for column in group_columns(path, row))
                for row in (*self.records, *self.runs)
            )
        holders = (*self.records, *self.runs)
        return option == "group_key" or any(run_has(run, option, path) for run in holders)


def suggested(start: Start, given: Names, limits: Limits) -> Names:
    """A mapping to try, from the given names that the file has and the likeliest others."""
    if not (records := start.values()):
        return {}
    names = relative(given)
    names = {k: v for k, v in names.items() if file_has(start, names, k, limits)}
    if names.keys().isdisjoint(("steps_key", "group_key")):
        inner = Shape.of(start, applied_before(names, "group_key"), limits).runs or records
        layout = guessing.likely(inner)
        if "runs_key" in layout and "runs_key" in names:
            layout["runs_key"] = f"{names['runs_key']}.{layout['runs_key']}"
        names |= layout
    if names.keys().isdisjoint(LAYOUT_KEYS):
        return {}
    shape = Shape.of(start, names, limits)
    found = guessing.likely_fields(shape.run_fields, shape.step_fields, mappings(shape.steps))
    ids = [str(pick(run, found.get("id_key", "id"))) for run in shape.runs]
    if len(set(ids)) < len(ids):
        found.pop("id_key", None)
    return names | {key: path for key, path in found.items() if key not in names}


def applied_before(names: Names, key: str) -> Names:
    """The part of the layout that is applied before this option."""
    if key in ROW_KEYS:
        return {k: v for k, v in names.items() if k == "runs_key" and k != key}
    return names


def file_has(start: Start, names: Names, key: str, limits: Limits) -> bool:
    return not key.endswith("_key") or Shape.of(start, applied_before(names, key), limits).has(
        key, names[key]
    )


def run_has(run: Json, option: str, path: str) -> bool:
    if pick(run, path) is not MISSING:
        return True
    if option not in STEP_KEYS:
        return False
    lists = [one for one in map(unpacked, run.values()) if isinstance(one, list)]
    if any(pick(step, path) is not MISSING for one in lists for step in one[:5000]):
        return True
    # Steps that are only texts have no fields: the name is then the one that edits use.
    return option == "step_text_key" and not any(map(mappings, lists))
