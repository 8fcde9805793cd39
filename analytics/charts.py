"""The geometry of SVG charts. Their colours are CSS classes, so they follow light and dark."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from analytics.tables import SHARE, Table, TableCell

# The plot's edges inside the view box of `analytics/draw/axes.html`.
LEFT, RIGHT, TOP, BOTTOM = 52, 548, 12, 200
MAX_SERIES = 8
MAX_X_LABELS = 12
_LETTER = 8  # its width on an axis


def _locator(bins: int, **options: Any) -> Any:
    # Templates load this module, so a process's first page of any kind would wait for Matplotlib.
    from matplotlib.ticker import MaxNLocator

    return MaxNLocator(bins, **options)


@dataclass
class Axes:
    low: float
    high: float
    ticks: list[tuple[float, str]]

    @classmethod
    def around(cls, values: Sequence[float]) -> "Axes":
        whole = all(isinstance(value, int) for value in values)
        low, high = min(0, *values), max(0, *values)
        ticks = _locator(4, integer=whole, steps=[1, 2, 5, 10]).tick_values(low, high or 1)
        axes = cls(float(ticks[0]), float(ticks[-1]), [])
        axes.ticks = [(axes.y(tick), f"{tick + 0.0:,g}") for tick in ticks]
        return axes

    def y(self, value: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * float(value - self.low) / (self.high - self.low), 1)


def _across(names: Sequence[str]) -> tuple[list[float], list[tuple[float, str]]]:
    """The middle of each slot, and as many of their names as fit."""
    slot = (RIGHT - LEFT) / len(names)
    places = [round(LEFT + slot * (index + 0.5), 1) for index in range(len(names))]
    room = min(MAX_X_LABELS, (RIGHT - LEFT) // (_LETTER * max(map(len, names)) + _LETTER))
    every = -(-len(names) // max(room, 1))
    return places, list(zip(places, names, strict=True))[::every]


def columns(table: Table) -> dict[str, Any]:
    cells = [row[0] for _, row in table.rows]
    axes = Axes.around([cell.value for cell in cells])
    places, labels = _across([name for name, _ in table.rows])
    width = round(min(0.8 * (RIGHT - LEFT) / len(cells), 48), 1)
    bars = [
        {"name": name, "cell": cell, "x": round(x - width / 2, 1), "y": axes.y(cell.value)}
        | {"height": round(BOTTOM - axes.y(cell.value), 1)}
        for (name, _), cell, x in zip(table.rows, cells, places, strict=True)
        if cell.value
    ]
    return {"axes": axes, "labels": labels, "bars": bars, "width": width}


def lines(table: Table) -> dict[str, Any] | None:
    """A line for each of the first columns that share an axis, with a band for its intervals."""
    places, labels = _across([name for name, _ in table.rows])
    first = table.rows[0][1]
    series = [
        (
            heading,
            [
                (x, name, row[index])
                for x, (name, row) in zip(places, table.rows, strict=True)
                if row[index].value is not None
            ],
        )
        for index, heading in enumerate(table.columns[1:])
        if first[index].style == first[0].style
    ]
    series = [(heading, points) for heading, points in series if points][:MAX_SERIES]
    cells = [cell for _, points in series for *_, cell in points]
    if not cells:
        return None
    values = [value for cell in cells for value in (cell.value, *(cell.interval or ()))]
    axes = _zoomed(values) if cells[0].style == SHARE else Axes.around(values)

    def line(name: str, points: list[Any]) -> dict[str, Any]:
        edges = [[(x, c.interval[end]) for x, _, c in points if c.interval] for end in (0, 1)]
        return {
            "name": name,
            "dots": [(x, axes.y(cell.value), at, cell) for x, at, cell in points],
            "path": " ".join(f"{x},{axes.y(cell.value)}" for x, _, cell in points),
            "band": " ".join(f"{x},{axes.y(y)}" for x, y in edges[0] + edges[1][::-1]),
        }

    drawn = [line(name, points) for name, points in series]
    return {"axes": axes, "labels": labels, "series": drawn, "total": len(first)}


def _zoomed(shares: Sequence[float]) -> Axes:
    """Shares near 1 would be flat against an axis that starts at 0."""
    ticks = _locator(5, steps=[1, 2, 5, 10]).tick_values(min(*shares, 0.95), 1)
    axes = Axes(float(ticks[0]), float(ticks[-1]), [])
    axes.ticks = [(axes.y(tick), f"{tick:.0%}") for tick in ticks]
    return axes


def bars(table: Table) -> list[tuple[str, Sequence[TableCell], list[str]]]:
    """Each row with, if the table has bars, where its bar and its interval end, in percent."""
    if table.draw != "bars":
        return [(name, row, []) for name, row in table.rows]
    firsts = [row[0] for _, row in table.rows]
    full = 1 if firsts[0].style == SHARE else max(cell.value or 0 for cell in firsts) or 1
    ends = [(cell.value or 0, *(cell.interval or ())) for cell in firsts]
    return [
        (name, row, [f"{100 * end / full:.1f}" for end in bar])
        for (name, row), bar in zip(table.rows, ends, strict=True)
    ]
