"""How many traces match, and how many of them have each value."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from annotations.models import Trace
from annotations.search.line import quote
from annotations.search.metadata_filter import metadata_at

MAX_COUNT, MAX_READ, MAX_VALUES = 100_000, 20_000, 20
_RANGES = 5
_COLUMNS = {
    "status": "status",
    "model": "agent_model",
    "reward": "reward",
    "tool": "tools",
    "failed": "failed_calls",
    "batch": "batch__name",
}


@dataclass
class Summary:
    count: int
    more: bool  # than `count`
    read: int  # the first this many are in `values`
    values: dict[str, list[tuple[str, int]]]  # by filter, each as it is written in a line


def summarize(traces: QuerySet[Trace], fields: Iterable[str] = ()) -> Summary:
    """`fields` are further filters to count by, each as `meta.path`. Not for labelers."""
    paths = {name: name.removeprefix("meta.") for name in fields}
    extra = [metadata_at(path) for path in paths.values()]
    rows = list(traces.order_by("pk").values_list(*_COLUMNS.values(), *extra)[:MAX_READ])
    count = len(rows) if len(rows) < MAX_READ else traces.order_by()[: MAX_COUNT + 1].count()
    names = [*_COLUMNS, *(f"meta.{quote(path)}" for path in paths.values())]
    values = {name: _counted(name, [row[at] for row in rows]) for at, name in enumerate(names)}
    return Summary(min(count, MAX_COUNT), count > MAX_COUNT, len(rows), values)


def _counted(name: str, column: list[Any]) -> list[tuple[str, int]]:
    if name == "reward":
        return _rewards(Counter(column))
    if name == "failed":
        column = ["true" if calls else "false" for calls in column]
    counts = Counter(v for cell in column for v in ({*cell} if type(cell) is list else [cell]) if v)
    most = sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:MAX_VALUES]
    return [(quote(value), n) for value, n in most]


def _rewards(counts: Counter[float | None]) -> list[tuple[str, int]]:
    """Each value if there are few, and otherwise ranges with about as many values in each."""
    known = sorted(reward for reward in counts if reward is not None)
    size = 1 if len(known) <= 2 * _RANGES else -(-len(known) // _RANGES)
    found = []
    for start in range(0, len(known), size):
        part = known[start : start + size]
        ends = dict.fromkeys(repr(end).removesuffix(".0") for end in (part[0], part[-1]))
        found.append(("..".join(ends), sum(counts[reward] for reward in part)))
    return found + [("none", counts[None])] * bool(known and counts[None])
