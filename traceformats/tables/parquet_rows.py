"""Streams the rows of a Parquet file, as the values that JSON would hold."""

import base64
import io
import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date, time
from decimal import Decimal
from typing import IO, Any

from traceformats.jsonstream import Record
from traceformats.limits import MB, Limits, NotTraces, size_text, too_much_unpacked
from traceformats.source import raster_type
from traceformats.tables.cells import structured
from traceformats.trace import Problem
from traceformats.values import unpacked

Convert = Callable[[Any], Any]

_DAMAGED = "The Parquet file is damaged or cut off. Write or download it again."
_BATCH_BYTES, _BATCH_ROWS = MB, 64


def read_parquet(file: IO[bytes], limits: Limits) -> Iterator[Record | Problem]:
    """`file` must be seekable. A record's `line` is its row, from 1."""
    import pyarrow  # here, so that other imports do without its memory

    try:
        yield from _rows(file, limits)
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError, KeyError):
        raise NotTraces(_DAMAGED) from None


def _rows(file: IO[bytes], limits: Limits) -> Iterator[Record | Problem]:
    import pyarrow.parquet

    pyarrow.set_memory_pool(pyarrow.system_memory_pool())  # Arrow's own keeps what it has freed
    table = pyarrow.parquet.ParquetFile(file, buffer_size=MB, pre_buffer=False)
    fields = [field for field in table.schema_arrow if not field.name.startswith("__index_level_")]
    columns = {field.name: _column(field, limits) for field in fields}
    row, unpacked_bytes = 0, 0
    footer = pyarrow.parquet.ParquetFile(
        _NoData(), metadata=table.metadata, buffer_size=MB, pre_buffer=False
    )
    for group in range(table.num_row_groups):
        _check_columns(footer, group)
        rows = _rows_at_once(table.metadata.row_group(group), row + 1, limits)
        for batch in table.iter_batches(rows, [group], use_threads=False):
            if (unpacked_bytes := unpacked_bytes + batch.nbytes) > limits.unpacked_bytes:
                raise too_much_unpacked(limits)
            is_small = batch.nbytes <= min(4 * _BATCH_BYTES, limits.record_bytes)
            for part in [batch] if is_small else (batch.slice(n, 1) for n in range(len(batch))):
                if (size := part.nbytes // max(len(part), 1)) > limits.record_bytes:
                    limit = size_text(limits.record_bytes)
                    row += 1
                    yield Problem(line=row, message=f"The row is larger than the limit of {limit}.")
                    continue
                for cells in part.to_pylist():
                    row += 1
                    value = {name: convert(cells[name]) for name, convert in columns.items()}
                    yield Record(value, row, size=size)


class _DataWantedError(Exception):
    pass


class _NoData(io.RawIOBase):
    """A file of any size that lets a reader get as far as its first read."""

    def readable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        return 0

    def tell(self) -> int:
        return 2**62

    def read(self, size: int = -1) -> bytes:
        raise _DataWantedError


def _check_columns(footer: Any, group: int) -> None:
    """On a damaged footer, Arrow's `column()` aborts the process, where its reader only raises."""
    if footer.metadata.row_group(group).num_columns != len(footer.schema):
        raise NotTraces(_DAMAGED)
    with suppress(_DataWantedError):
        next(footer.iter_batches(1, [group], use_threads=False), None)


def _rows_at_once(group: Any, first_row: int, limits: Limits) -> int:
    """From the sizes that the file states, so that rows past a limit are never unpacked."""
    rows = max(group.num_rows, 1)
    values = max((group.column(n).num_values for n in range(group.num_columns)), default=0)
    if group.total_byte_size / rows > limits.record_bytes or values / rows > limits.containers:
        raise NotTraces(
            f"From row {first_row} on, rows are larger than the limit of"
            f" {size_text(limits.record_bytes)} or {limits.containers:,} values each."
        )
    row_bytes = max(group.total_byte_size, values * 8, 1) / rows
    return max(1, min(_BATCH_ROWS, int(_BATCH_BYTES / row_bytes)))


def _column(field: Any, limits: Limits) -> Convert:
    convert = _converter(field.type, limits.nesting)
    if convert is not _same:
        return lambda cell: None if cell is None else convert(cell)
    name = field.name
    return lambda cell: structured(name, cell) if type(cell) is str else cell


def _converter(kind: Any, depth: int) -> Convert:
    """For values of this Arrow type that are not null."""
    from pyarrow import types

    if depth < 1:
        raise NotTraces("A column of the Parquet file is nested too deeply.")
    if getattr(kind, "extension_name", "") == "arrow.json":
        return unpacked
    if types.is_dictionary(kind):
        return _converter(kind.value_type, depth)
    if types.is_struct(kind):
        return _struct({field.name: _converter(field.type, depth - 1) for field in kind})
    if types.is_map(kind):
        item = _converter(kind.item_type, depth - 1)
        return lambda pairs: {str(key): item(cell) for key, cell in pairs if cell is not None}
    if hasattr(kind, "value_type"):
        item = _converter(kind.value_type, depth - 1)
        if item is _same:
            return _same
        return lambda cells: [None if cell is None else item(cell) for cell in cells]
    is_plain = types.is_string, types.is_large_string, types.is_integer, types.is_boolean
    return _same if any(test(kind) for test in is_plain) else _scalar


def _struct(parts: dict[str, Convert]) -> Convert:
    def convert(cells: dict[str, Any]) -> Any:
        # Every row has the keys of all rows, with null for those that it never had.
        value = {key: parts[key](cell) for key, cell in cells.items() if cell is not None}
        is_picture = parts.keys() == {"bytes", "path"}  # as Hugging Face stores one
        return value.get("bytes") or value.get("path") if is_picture else value

    return convert


def _same(cell: Any) -> Any:
    return cell


def _scalar(cell: Any) -> Any:
    if isinstance(cell, float | Decimal):
        return float(cell) if math.isfinite(cell) else None
    if isinstance(cell, date | time):
        return cell.isoformat()
    if not isinstance(cell, bytes):
        return str(cell)
    try:
        if not raster_type(cell):
            return cell.decode()  # older writers do not mark their texts as texts
    except UnicodeDecodeError:
        pass
    media_type = raster_type(cell) or "application/octet-stream"
    return f"data:{media_type};base64,{base64.b64encode(cell).decode()}"
