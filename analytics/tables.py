"""A report as people read it. Pages, the HTML file and the CSV all draw these tables."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from django.utils.http import urlencode
from django.utils.translation import gettext as _

from analytics.meanings import MEANINGS
from analytics.stats.bootstrap import Result
from analytics.stats.cases import NO_VALUE, OTHER

SHARE, COEFFICIENT, MEAN, COUNT = "{:.1%}", "{:.3f}", "{:,.2f}", "{:,}"
HEAT_LEVELS = 5


@dataclass
class TableCell:
    value: Any
    style: str = COUNT
    behind: Sequence[Any] = ()  # the figure whose traces explain it; see `Evidence`
    interval: Sequence[float] | None = None
    n: int | None = None
    reason: str = ""
    page: tuple[str, int] | None = None  # a page's name, and the trace to open there
    tone: str = ""
    heat: int = 0
    meaning: str = ""  # one sentence that explains it
    step: int | None = None  # of that trace, from 1

    @property
    def is_text(self) -> bool:
        return isinstance(self.value, str)

    @property
    def text(self) -> str:
        if self.value is None:
            return "–"
        return str(self.value) if self.is_text else self.style.format(self.value)

    @property
    def range(self) -> str:
        return " – ".join(self.style.format(end) for end in self.interval or ())

    @property
    def query(self) -> str:
        return urlencode({"of": self.behind}, doseq=True)


def figure(result: Result, name: str, style: str, *behind: Any) -> TableCell:
    return TableCell(
        result[name],
        style,
        behind if result[name] is not None else (),
        result["intervals"].get(name),
        result.get("n", {}).get(name, result.get("n_steps")),
        result["reasons"].get(name, ""),
        meaning=str(MEANINGS.get(name, "")),
    )


def count(number: int, *behind: Any, meaning: str = "") -> TableCell:
    return TableCell(number, COUNT, behind if number else (), meaning=meaning)


def field_name(field: str) -> str:
    """What a report is grouped by, in words. A metadata key is shown as its owner wrote it."""
    names = {"agent_model": _("Agent model"), "task_id": _("Task"), "batch": _("Batch")}
    return names.get(field, field)


def group_name(group: str) -> str:
    return {NO_VALUE: _("Not given"), OTHER: _("All others")}.get(group, group)


def label_name(result: Result, label: str) -> str:
    """As labelers saw it."""
    return str(result.get("label_names", {}).get(label, label))


def references_note(result: Result) -> str:
    if not (number := result.get("reference_traces")):
        return ""
    text = _("Traces that have no final label yet, and count here by their reference: %s.")
    return " " + text % COUNT.format(number)


@dataclass
class Table:
    """`draw` is table, tiles, matrix, lines, or bars or columns, which plot the first figure."""

    key: str
    title: str
    note: str
    columns: Sequence[str]  # the first is the heading of the rows' names
    rows: Sequence[tuple[str, Sequence[TableCell]]]
    draw: str = "table"
    half: bool = False  # two of these share a line
    folded: list["Table"] = field(default_factory=list)

    @property
    def template(self) -> str:
        return f"analytics/draw/{'table' if self.draw in ('bars', 'matrix') else self.draw}.html"

    @property
    def headings(self) -> list[tuple[str, bool, int | None]]:
        """Each column of cells, whether it holds text, and the n that all of its cells share."""
        first = self.rows[0][1]
        return [
            (name, cell.is_text, cell.n if self.shares_n else None)
            for name, cell in zip(self.columns[1:], first, strict=True)
        ]

    @property
    def meanings(self) -> list[tuple[str, str]]:
        """The columns that have a sentence to explain them."""
        first = zip(self.columns[1:], self.rows[0][1], strict=True)
        return [(name, cell.meaning) for name, cell in first if cell.meaning]

    @property
    def missing(self) -> list[tuple[str, str]]:
        """The names of tiles without a value, joined for each reason."""
        names: dict[str, list[str]] = {}
        for name, (cell, *_rest) in self.rows:
            if cell.value is None:
                names.setdefault(cell.reason, []).append(name)
        return [("; ".join(listed), reason) for reason, listed in names.items()]

    @cached_property
    def shares_n(self) -> bool:
        """Then n is said once per column."""
        return (
            len(self.rows) > 1 and len({tuple(c.n for c in row) for _name, row in self.rows}) == 1
        )


def tiles(key: str, title: str, note: str, cells: Mapping[str, TableCell]) -> Table:
    rows = [(name, [cell]) for name, cell in cells.items()]
    return Table(key, title, note, ("", "value"), rows, "tiles")


def matrix(
    key: str,
    title: str,
    note: str,
    corner: str,
    cells: dict[str, dict[str, TableCell]],
    names: Mapping[str, str] | None = None,
) -> Table:
    """Counts, shaded by their share of the row. `names` are shown in place of the keys."""
    shown = (names or {}).get
    for row in cells.values():
        total = sum(cell.value for cell in row.values())
        for cell in row.values():
            cell.heat = -(-HEAT_LEVELS * cell.value // total) if total else 0
    rows = [(shown(name, name), list(row.values())) for name, row in cells.items()]
    columns = [shown(name, name) for name in next(iter(cells.values()), ())]
    return Table(key, title, note, [corner, *columns], rows, "matrix")


def unfolded(tables: Sequence[Table]) -> Iterator[Table]:
    for table in tables:
        yield table
        yield from table.folded


def long_rows(tables: Sequence[Table]) -> Iterator[Sequence[Any]]:
    """A whole report, with one figure on each line."""
    yield ("table", "row", "column", "value", "low", "high", "n", "reason")
    for table in unfolded(tables):
        for name, cells in table.rows:
            for column, cell in zip(table.columns[1:], cells, strict=False):
                low, high = cell.interval or (None, None)
                yield (table.title, name, column, cell.value, low, high, cell.n, cell.reason)


def wide_rows(table: Table) -> Iterator[Sequence[Any]]:
    yield table.columns
    for name, cells in table.rows:
        yield (name, *(cell.value for cell in cells))
