"""A trainer's files: splits in JSON Lines or Parquet, and the card that declares their columns."""

import hashlib
from collections import Counter
from itertools import accumulate
from types import TracebackType
from typing import Any, Self

import yaml

from exports.writing.cases import Row
from exports.writing.ledger import TEST, TRAIN, VALIDATION
from exports.writing.options import Training
from exports.writing.output import Output, Stream, encode
from exports.writing.parquet import Columns, ParquetFile

CARD = "README.md"
# With pyarrow 27, one line of about a megabyte fails the whole file.
MAX_LINE = 990_000
LONG = "-long"  # ends the name of a split's file of longer rows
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
{long_rows}{cuts}
A row has {median:,} bytes at the median, {p95:,} at the 95th percentile and {max:,} at most.
At {per_token} bytes to a token, {rows_over_1024_tokens:,} rows exceed 1,024 tokens. TRL cuts or
drops those unless you raise `max_length`.

The labels by origin: {origins}. `model` and `panel` are models' labels, not people's.
`manifest.json` has the options, the checksums and what was left out.
"""
_LONG_ROWS = """
## Long rows

{count:,} rows are over 1 MB, which would fail a JSON Lines file. They are in {names}.
{loading}
"""
_ONLY_LONG = "No row is shorter, so `load_dataset(FOLDER)` reads the Parquet files."
_BOTH = """**`load_dataset(FOLDER)` reads only the JSON Lines files.** This loads every row:

```python
from datasets import concatenate_datasets, load_dataset

data = load_dataset(FOLDER)
for split in {splits}:
    rows = load_dataset("parquet", data_files=f"{{FOLDER}}/{{split}}-long.parquet", split="train")
    data[split] = concatenate_datasets([data[split], rows]) if split in data else rows
```

Export with `container: parquet` to get each split in one file."""
_CUTS = {
    "results_shortened": "{:,} tool results were shortened, at `[… N characters cut …]`.",
    "histories_shortened": "{:,} histories were shortened, at `[… N earlier steps cut …]`.",
    "rows_too_long": "{:,} rows were over 1 MB, and are left out.",
}


def provenance(row: Row) -> dict[str, str]:
    return {"trace_id": row.case.id, **row.provenance()}


class Dataset:
    """A row that is too long for JSON Lines goes to a Parquet file beside it."""

    def __init__(
        self, out: Output, options: Training, columns: Columns, title: str, usage: str
    ) -> None:
        self.out, self.options, self.columns = out, options, columns
        self.title, self.usage = title, usage
        self.lengths: Counter[int] = Counter()
        self.files: dict[str, Stream | ParquetFile] = {}  # by split, with `LONG` for long rows

    def __enter__(self) -> Self:
        self._file(TRAIN)
        return self

    def holds(self, size: int) -> bool:
        """Whether a row of this many bytes fits the chosen file type."""
        return size <= MAX_LINE or self.options.container != "jsonl"

    def drop_long(self, row: Row) -> None:
        self.out.counts["rows_too_long"] += 1
        self.out.ledger.leave(row.case, "too_long")

    def add(
        self, record: dict[str, Any], *rows: Row, keep_long: bool = True, forget: bool = False
    ) -> None:
        """With `forget`, the trace's memory is freed first, and the record's lists may be too."""
        split = self._split(rows[0])
        if forget:
            rows[0].case.forget()
        if split != TRAIN and (filled := [row for row in rows if row.mark.fills]):
            # A model is tested against people. Moving the row to `train` would leak its task.
            for row in filled:
                self.out.ledger.leave(row.case, "panel_in_test")
            return
        line = encode(record)
        size, fits = len(line), self.holds(len(line))
        if not (fits or keep_long):
            self.drop_long(rows[0])
            return
        self.out.counts["rows_in_parquet"] += not fits
        file = self._file(split if fits else split + LONG)
        if isinstance(file, Stream):
            file.encoded_line(line)
        else:
            del line  # it can be many megabytes, and Arrow makes copies of its own
            file.add(record, size, forget=forget)
            self.out.rows[file.name] += 1
        self.lengths[size] += 1
        self.out.ledger.use(*rows, side=split)

    def _split(self, row: Row) -> str:
        """By the task alone. A named dataset also remembers it, for when the shares change."""
        trace, options = row.trace, self.options
        task = f"{options.seed}:{trace.task_id or trace.task or trace.id}"
        draw = int.from_bytes(hashlib.sha256(task.encode()).digest()[:6]) / 2**48
        # From opposite ends, so that changing one share moves no task of the other.
        side = VALIDATION if draw >= 1 - options.validation else TRAIN
        side = TEST if draw < options.split else side
        sides = self.out.sides
        return side if sides is None else sides.setdefault(row.case.task_key, side)

    def _file(self, part: str) -> Stream | ParquetFile:
        if part not in self.files:
            container = "parquet" if part.endswith(LONG) else self.options.container
            name = f"{part}.{container}"
            if container == "jsonl" or self.out.trial:
                self.files[part] = self.out.stream(name)
            else:
                self.files[part] = file = ParquetFile(self.out.path(name), self.columns)
                self.out.callback(file.close)
        return self.files[part]

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        out, lengths = self.out, _summary(self.lengths)
        out.stats["row_bytes"] = lengths
        rows: Counter[str] = Counter()
        for part, file in self.files.items():
            rows[part.removesuffix(LONG)] += out.rows[file.name]
        # `datasets` fails on a split without rows, and reads one type of file from a folder.
        filled = {part: file.name for part, file in self.files.items() if out.rows[file.name]}
        long = {part: name for part, name in filled.items() if part.endswith(LONG)}
        short = {part: name for part, name in filled.items() if part not in long}
        paths = [{"split": p.removesuffix(LONG), "path": n} for p, n in (short or long).items()]
        long_rows = _LONG_ROWS.format(
            count=out.counts["rows_in_parquet"],
            names=", ".join(f"`{name}`" for name in long.values()),
            loading=(_BOTH if short else _ONLY_LONG).format(
                splits=[p.removesuffix(LONG) for p in long]
            ),
        )
        cuts = [text.format(out.counts[name]) for name, text in _CUTS.items() if out.counts[name]]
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
            long_rows=long_rows if long else "",
            cuts="".join(f"\n{cut}\n" for cut in cuts),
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
