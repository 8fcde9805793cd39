"""What the statistics read: traces with their labels, from a database or from a file."""

import json
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

NO_VALUE, OTHER = "(none)", "(other)"
MAX_GROUPS = 50


@dataclass(slots=True)
class Marks:
    """One annotation. Its lists go by step, with None where a step is unrated."""

    source: str = ""
    labels: Sequence[str | None] = ()
    scores: Sequence[float | None] = ()
    polarities: Sequence[int | None] = ()
    outcome: str = ""
    categories: Sequence[str] = ()
    day: date | None = None
    suggested: bool = False
    counts: bool = True
    seconds: float = 0
    accepted: bool = False  # by a reviewer

    @property
    def rated(self) -> bool:
        return any(polarity is not None for polarity in self.polarities)

    @property
    def first_error(self) -> int | None:
        return self.polarities.index(-1) if -1 in self.polarities else None

    def polarity(self, step: int) -> int | None:
        return self.polarities[step] if step < len(self.polarities) else None


@dataclass(slots=True)
class RatedTrace:
    """A trace, its final label, and the annotations of the sources under study."""

    key: int
    steps: int
    task: Hashable = None
    group: str = NO_VALUE
    final: Marks | None = None
    adjudicated: bool = False
    marks: list[Marks] = field(default_factory=list)
    by_reference: bool = False  # `final` is a reference that stands in until people have labeled


def categories_in(content: Mapping[str, Any]) -> list[str]:
    """The error categories in an annotation's stored shapes, one per step that has one."""
    return [
        detail["error_category"]
        for shape in content.values()
        for detail in shape.get("step_details", {}).values()
        if detail.get("error_category")
    ]


def largest_groups(sizes: Counter[str]) -> set[str]:
    """The groups that keep their name; a field such as an id would give one for each trace."""
    return set(sorted(sizes, key=lambda name: (-sizes[name], name))[:MAX_GROUPS])


class Evidence:
    """The traces behind each figure: how many, and the first `KEPT` of them."""

    KEPT = 500

    def __init__(self) -> None:
        self._counts: Counter[tuple[Any, ...]] = Counter()
        self._kept: dict[tuple[Any, ...], list[int]] = {}

    def add(self, trace: int, *figure: Any) -> None:
        self._counts[figure] += 1
        if self._counts[figure] <= self.KEPT:
            self._kept.setdefault(figure, []).append(trace)

    def set(self, traces: Any, *figure: Any) -> None:
        if len(traces):
            self._counts[figure] = len(traces)
            self._kept[figure] = [int(trace) for trace in traces[: self.KEPT]]

    @staticmethod
    def name(figure: Iterable[Any]) -> str:
        return json.dumps([str(part) for part in figure])

    def stored(self) -> dict[str, tuple[int, list[int]]]:
        return {self.name(f): (self._counts[f], kept) for f, kept in self._kept.items()}
