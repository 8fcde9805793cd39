"""A trainer's files: splits in JSON Lines or Parquet, and the card that declares their columns."""

import hashlib
from collections import Counter
from itertools import accumulate
from types import TracebackType
from typing import Any, Self

import yaml

from exports.writing.cases import Row
from exports.writing.options import Training
from exports.writing.output import Output, Stream, encode
from exports.writing.parquet import Columns, ParquetFile

CARD = "README.md"
# With pyarrow 27, one line of about a megabyte fails the whole file.
MAX_LINE = 990_000
TRL_MAX_LENGTH, BYTES_PER_TOKEN = 1024, 4
PROVENANCE: Columns = {"trace_id": "string", "source": "string", "origin": "string"}

_CARD = """---
{header}---

# {title}

{usage}

Load this folder with `datasets.load_dataset(FOLDER)` (4.7 or later). Loaded on its own, a JSON
Lines file has its types guessed, which can alter tool arguments. Either way `datasets` can change
the last digits of a fraction among the arguments.

| Split | Rows |
| --- | --- |
{splits}

A row has {median:,} bytes at the median, {p95:,} at the 95th percentile and {max:,} at most.
At {per_token} bytes to a token, {rows_over_1024_tokens:,} rows exceed 1,024 tokens. TRL cuts or
drops those unless you raise `max_length`.

The labels by origin: {origins}. `model` and `panel` are models' labels, not people's.
`manifest.json` has the options, the checksums and what was left out.
"""


def provenance(row: Row) -> dict[str, str]:
    return {"trace_id": row.case.id, **row.provenance()}


class Dataset:
    def __init__(
        self, out: Output, options: Training, columns: Columns, title: str, usage: str
    ) -> None:
        self.out, self.options, self.columns = out, options, columns
        self.title, self.usage = title, usage
        self.lengths: Counter[int] = Counter()
        self.files: dict[str, Stream | ParquetFile] = {}

    def __enter__(self) -> Self:
        self._file("train")
        return self

    def add(self, record: dict[str, Any], *rows: Row) -> None:
        line = encode(record)
        if len(line) > MAX_LINE and self.options.container == "jsonl":
            self.out.counts["rows_too_long"] += 1
            for row in rows:
                self.out.ledger.leave(row.case, "too_long")
            return
        split = self._split(rows[0])
        if split == "test" and (filled := [row for row in rows if row.mark.fills]):
            # A model is tested against people. Moving the row to `train` would leak its task.
            for row in filled:
                self.out.ledger.leave(row.case, "panel_in_test")
            return
        file = self._file(split)
        if isinstance(file, Stream):
            file.encoded_line(line)
        else:
            file.add(record, len(line))
            self.out.rows[file.name] += 1
        self.lengths[len(line)] += 1
        self.out.ledger.use(*rows)

    def _split(self, row: Row) -> str:
        """By the task alone, so that it stays on its side in every later export too."""
        trace = row.trace
        task = f"{self.options.seed}:{trace.task_id or trace.task or trace.id}"
        draw = int.from_bytes(hashlib.sha256(task.encode()).digest()[:6]) / 2**48
        return "test" if draw < self.options.split else "train"

    def _file(self, split: str) -> Stream | ParquetFile:
        if split not in self.files:
            name = f"{split}.{self.options.container}"
            if self.options.container == "jsonl":
                self.files[split] = self.out.stream(name)
            else:
                self.files[split] = file = ParquetFile(self.out.path(name), self.columns)
                self.out.callback(file.close)
        return self.files[split]

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        out, lengths = self.out, _summary(self.lengths)
        out.stats["row_bytes"] = lengths
        rows = {split: out.rows[file.name] for split, file in self.files.items()}
        # `datasets` fails on a split without rows.
        paths = [{"split": s, "path": file.name} for s, file in self.files.items() if rows[s]]
        header = {
            "configs": [{"config_name": "default", "data_files": paths}],
            "dataset_info": {"features": _features(self.columns)},
        }
        origins = sorted(out.ledger.origins.items())
        card = _CARD.format(
            header=yaml.safe_dump(header, sort_keys=False),
            title=self.title,
            usage=self.usage,
            splits="\n".join(f"| {split} | {count:,} |" for split, count in rows.items()),
            per_token=BYTES_PER_TOKEN,
            origins=", ".join(f"{count:,} {origin}" for origin, count in origins) or "none",
            **lengths,
        )
        out.path(CARD).write_bytes(card.encode())


def _features(columns: Columns) -> list[dict[str, Any]]:
    def feature(kind: Any) -> dict[str, Any]:
        if isinstance(kind, str):
            return {"dtype": kind}
        return {"list": kind[0] if isinstance(kind[0], str) else _features(kind[0])}

    return [{"name": name, **feature(kind)} for name, kind in columns.items()]


def _summary(lengths: Counter[int]) -> dict[str, int]:
    sizes = sorted(lengths)
    below = list(accumulate(lengths[size] for size in sizes))

    def quantile(share: float) -> int:
        return next((s for s, n in zip(sizes, below, strict=True) if n >= share * below[-1]), 0)

    long = sum(n for size, n in lengths.items() if size > TRL_MAX_LENGTH * BYTES_PER_TOKEN)
    return {
        "median": quantile(0.5),
        "p95": quantile(0.95),
        "max": quantile(1),
        "rows_over_1024_tokens": long,
    }
