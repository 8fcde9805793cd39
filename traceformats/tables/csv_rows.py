"""Streams the rows of a CSV or TSV file, under the names in its header."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import IO

from traceformats.jsonstream import NotUtf8, Record
from traceformats.limits import Limits, NotTraces, size_text
from traceformats.mapping.names import column_name
from traceformats.tables.cells import from_text
from traceformats.trace import Problem

_DELIMITERS = ",;\t|"
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t]*\r?\n')
_SAMPLE_ROWS = 30


def looks_like_table(start: bytes) -> bool:
    """For a file whose name says nothing: a header of short names, and a row that fits it."""
    text = start.decode("utf-8-sig", "replace")
    if "\0" in text or re.search(r"^\s*[{\[]", text, re.MULTILINE):
        return False
    rows = _first_rows(text, _delimiter(text))
    return len(rows) > 1 and len(rows[0]) == len(rows[1]) > 1 and max(map(len, rows[0])) < 60


def read_csv(file: IO[bytes], start: bytes, limits: Limits) -> Iterator[Record | Problem]:
    """`start` is a copy of the file's first bytes, from which its layout is told."""
    if b"\0" in start[:4]:  # UTF-16 or UTF-32
        raise NotUtf8(1)
    sample = start.decode("utf-8-sig", "replace")
    hint = _EXCEL_HINT.match(sample)
    delimiter = hint[1] if hint and hint[1] in _DELIMITERS else _delimiter(sample)
    width = _usual_width(_first_rows(sample, delimiter))
    rows = _rows(file, delimiter, f"{delimiter} " in sample.partition("\n")[0], limits)
    above: list[int] = []
    for line, _, header in islice(rows, bool(hint), None):
        if _filled(header) > width / 2 and not _is_comment(header):
            break
        above.append(line)
    else:
        return
    names = _names(header, line)
    notes = [f"The text above the header in line {line} was left out."] if above else []
    for line, size, cells in rows:
        if [cell.lstrip("\ufeff") for cell in cells] == header:  # where files were joined
            continue
        if _filled(cells[len(names) :]):
            yield Problem(line=line, message=_too_many(len(cells), len(names), delimiter))
            continue
        yield Record(_value(names, cells), line, warnings=notes, size=size)
        notes = []


def _value(names: list[str], cells: list[str]) -> dict[str, object]:
    value: dict[str, object] = dict.fromkeys(filter(None, names))
    for place, (name, cell) in enumerate(zip(names, cells, strict=False)):
        if name:
            value[name] = from_text(name, cell)
        elif cell.strip() and not (place == 0 and cell.isdecimal()):  # pandas numbers its rows
            value[f"column_{place + 1}"] = from_text(name, cell)
    return value


def _rows(
    file: IO[bytes], delimiter: str, is_spaced: bool, limits: Limits
) -> Iterator[tuple[int, int, list[str]]]:
    """The line, size and cells of each row that holds something."""
    text = io.TextIOWrapper(file, encoding="utf-8-sig", errors="surrogateescape", newline="")
    line, size = 1, 0

    def lines() -> Iterator[str]:
        nonlocal size
        while piece := text.readline(limits.record_bytes + 1):
            if (size := size + len(piece)) > limits.record_bytes:
                raise NotTraces(
                    f"The row in line {line} is larger than the limit of"
                    f" {size_text(limits.record_bytes)}. Check that its quotes are closed."
                )
            try:
                piece.encode()
            except UnicodeEncodeError:
                raise NotUtf8(reader.line_num + 1) from None
            yield piece

    csv.field_size_limit(max(csv.field_size_limit(), limits.record_bytes))
    reader = csv.reader(lines(), delimiter=delimiter, skipinitialspace=is_spaced, strict=True)
    try:
        for cells in reader:
            if _filled(cells):
                yield line, size, cells
            line, size = reader.line_num + 1, 0
    except csv.Error:
        # Nothing tells where the next row starts, so no later row can be trusted.
        raise NotTraces(
            f"The row that starts in line {line} has a quote that is not closed, or text after a"
            ' closing quote. Write each quote inside a cell twice (""), and check that the file'
            " is complete."
        ) from None


def _names(header: list[str], line: int) -> list[str]:
    names = [column_name(cell) for cell in header]
    if twice := [name for name, times in Counter(names).items() if name and times > 1]:
        raise NotTraces(
            f'Two columns are called "{twice[0][:60]}" in line {line}. Start the table with a'
            " row that gives each column a name of its own."
        )
    return names


def _too_many(cells: int, columns: int, delimiter: str) -> str:
    sign = "a tab" if delimiter == "\t" else f'"{delimiter}"'
    return (
        f"The row has {cells} cells, but the header has {columns} columns."
        f" Put quotes around each cell that contains {sign}."
    )


def _filled(cells: list[str]) -> int:
    return sum(1 for cell in cells if cell and not cell.isspace())


def _is_comment(cells: list[str]) -> bool:
    return cells[0].startswith("# ")


def _first_rows(sample: str, delimiter: str) -> list[list[str]]:
    rows: list[list[str]] = []
    with suppress(csv.Error):
        lines = io.StringIO(sample, newline="")
        found = filter(_filled, csv.reader(lines, delimiter=delimiter, skipinitialspace=True))
        rows.extend(islice(found, _SAMPLE_ROWS))
    return rows


def _usual_width(rows: list[list[str]]) -> int:
    """How many cells most rows fill. Titles fill one, and are not counted."""
    widths = Counter(width for width in map(_filled, rows) if width > 1)
    return widths.most_common(1)[0][0] if widths and len(rows[-1]) > 1 else 1


def _delimiter(sample: str) -> str:
    """The sign that gives a header of plain names, and the most rows of that header's width."""

    def fit(delimiter: str) -> tuple[bool, int, int]:
        rows = [row for row in _first_rows(sample, delimiter) if not _is_comment(row)]
        place = next((place for place, row in enumerate(rows) if _filled(row) > 1), None)
        if place is None or any(re.search(r'["\[{\n]', cell) for cell in rows[place]):
            return False, 0, 0
        width = len(rows[place])
        return True, sum(len(row) == width for row in rows[place:]), width

    return max(_DELIMITERS, key=fit)
