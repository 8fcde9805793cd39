"""Parquet with declared types. Inferred ones would pad every tool call with null keys."""

from pathlib import Path
from typing import Any

from exports.writing.output import encode

# A type is a name such as "string" or "json", [name] for a list, or [Columns] for one of structs.
Columns = dict[str, Any]

ROW_GROUP_BYTES = 2 << 20
VALUES_AT_ONCE = 64  # A page ends only between them, and one value can be long.


class ParquetFile:
    def __init__(self, path: Path, columns: Columns) -> None:
        # Only here, so that other exports do without its memory.
        import pyarrow.parquet

        # Arrow's own allocator keeps what it has freed.
        pyarrow.set_memory_pool(pyarrow.system_memory_pool())
        self.arrow, self.name, self.columns = pyarrow, path.name, columns
        self.schema = pyarrow.schema(self._type(columns, pyarrow.json_()))
        self.as_text = pyarrow.schema(self._type(columns, pyarrow.string()))
        # Statistics of long texts help no reader, and would pile up in memory until the end.
        self.writer = pyarrow.parquet.ParquetWriter(
            path,
            self.schema,
            compression="zstd",
            write_statistics=False,
            use_dictionary=False,
            write_batch_size=VALUES_AT_ONCE,
        )
        self.pending: list[dict[str, Any]] = []
        self.size = 0

    def _type(self, kind: Any, json: Any) -> Any:
        if isinstance(kind, dict):
            return self.arrow.struct({name: self._type(one, json) for name, one in kind.items()})
        if isinstance(kind, list):
            return self.arrow.list_(self._type(kind[0], json))
        return json if kind == "json" else self.arrow.type_for_alias(kind)

    def add(self, record: dict[str, Any], size: int, *, forget: bool = False) -> None:
        """With `forget`, a long record's lists are emptied once Arrow has copied them."""
        encoded = {
            name: [encode(item) for item in value]
            for name, value in record.items()
            if self.columns[name] == ["json"]
        }
        self.pending.append(record | encoded)
        self.size += size
        if self.size >= ROW_GROUP_BYTES:
            self._flush(record if forget and size >= ROW_GROUP_BYTES else None)

    def _flush(self, spent: dict[str, Any] | None = None) -> None:
        if self.pending:
            table = self.arrow.Table.from_pylist(self.pending, self.as_text)
            if spent:
                for value in spent.values():
                    if isinstance(value, list):
                        value.clear()
                self.arrow.system_memory_pool().release_unused()
            self.writer.write_table(table.cast(self.schema))
        self.pending, self.size = [], 0

    def close(self) -> None:
        self._flush()
        self.writer.close()
