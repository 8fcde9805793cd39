"""What an export would hold, from a trial on its first traces."""

import csv
import threading
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec
from django.db.models import Count, Exists, OuterRef, QuerySet

from annotations.models import Annotation, Rules
from annotations.progress import progress_by_batch, progress_of
from exports.formats import FORMATS
from exports.models import Entry
from exports.selectors import reads_released_only
from exports.snapshot_reader import SnapshotReader
from exports.snapshots import (
    covered,
    entry_rows,
    left_out,
    removed_rows,
    searched,
    setting_of,
    traces_to_read,
)
from exports.wording import shortened
from exports.writing.cases import ExportedTrace
from exports.writing.format import try_out
from exports.writing.notices import warnings_of
from exports.writing.options import EVERYTHING, Options
from tenants.models import Membership
from traceformats.limits import MB

SAMPLE, ROWS, MOST_COUNTED = 300, 3, 20_000
# A trial ends at the first of these: bytes read, bytes written, and seconds of CPU.
MAX_READ, MAX_WRITTEN, MAX_SECONDS = 8 * MB, 8 * MB, 0.3
MAX_ROW = MB // 4  # a longer row is shown with its texts and lists shortened

# Threads gain nothing by trying formats side by side, and each would hold a trace in memory.
_ONE_AT_A_TIME = threading.Lock()


@dataclass
class ExportPreview:
    file: str
    rows: list[Any]
    stats: dict[str, Any]
    not_tried: int  # traces beyond the sample, which `stats` does not cover
    stopped_early: bool = False  # within a trace, so `stats` lacks some of its rows
    rows_shortened: bool = False
    warnings: list[str] = field(default_factory=list)


class _Budget:
    def __init__(self, folder: Path) -> None:
        self.folder, self.deadline = folder, time.thread_time() + MAX_SECONDS
        self.traces = 0

    def is_spent(self) -> bool:
        written = sum(file.stat().st_size for file in self.folder.iterdir())
        return written >= MAX_WRITTEN or time.thread_time() >= self.deadline

    def limit(self, cases: Iterable[ExportedTrace]) -> Iterator[ExportedTrace]:
        read = 0
        for case in cases:
            self.traces += 1
            yield case
            read += case.size
            if read >= MAX_READ or self.is_spent():
                return


def preview(
    rules: Rules, format: str, options: Options, by: Membership | None = None
) -> ExportPreview:
    found = searched(by, rules.project, options)
    released_only = by is not None and reads_released_only(by, rules.project, options)
    readable = traces_to_read(rules.project, options, released_only)
    progress = progress_of(rules.project, by)
    if released_only and options.batch and not options.since:
        progress = progress_by_batch(rules.project, by)[options.batch]
    traces = readable.annotate(reason=left_out(options, found, covered(rules.project, options)))
    traces, not_counted = _part_to_count(traces, options, progress.counts.total())
    counts = Counter(dict(traces.values_list("reason").annotate(Count("pk"))))
    wanted, candidates = counts.pop("", 0), _candidates(traces, options)
    if options.labels != EVERYTHING:
        counts["unlabeled"] = wanted - candidates.count()
    entries = [
        Entry(**{name.removeprefix("entry_"): value for name, value in row.items()})
        for row in entry_rows(candidates, format, options)[:SAMPLE]
    ]
    thaw = SnapshotReader(rules.project, options, setting_of(rules, options))
    thaw.left_out.update(counts)
    if options.since:
        thaw.removed += removed_rows(options.since, options, readable).values_list(
            "entry_external_id", flat=True
        )
    with _ONE_AT_A_TIME, TemporaryDirectory(prefix="preview-") as name:
        folder, snapshot = Path(name), thaw.snapshot([entries])
        budget = _Budget(folder)
        snapshot.cases = budget.limit(snapshot.cases)
        tried = try_out(FORMATS[format], options, snapshot, folder, budget.is_spent)
        files = [file for file in tried.rows if file.endswith((".jsonl", ".csv", ".parquet"))]
        main = max(files, key=lambda file: bool(tried.rows[file]))
        rows = list(islice(_rows(folder / main), ROWS))
    not_tried = wanted - counts["unlabeled"] - budget.traces + not_counted
    # That the first traces give no rows says nothing about the rest.
    is_known = tried.stats["exported"] or not not_tried
    return ExportPreview(
        main,
        [row for row, _is_cut in rows],
        tried.stats,
        not_tried,
        stopped_early=not tried.whole,
        rows_shortened=any(is_cut for _row, is_cut in rows),
        warnings=warnings_of(tried.stats) if is_known else [],
    )


def _candidates(traces: QuerySet[Any], options: Options) -> QuerySet[Any]:
    wanted = traces.filter(reason="")
    if options.labels == EVERYTHING:
        return wanted
    return wanted.filter(Exists(Annotation.objects.filter(trace=OuterRef("pk"))))


def _part_to_count(
    traces: QuerySet[Any], options: Options, total: int
) -> tuple[QuerySet[Any], int]:
    """Of a large project, a stretch that starts with a trace to export, and how many it omits."""
    if total <= MOST_COUNTED:
        return traces, 0
    first = _candidates(traces, options).order_by("pk").values_list("pk", flat=True).first()
    stretch = traces.filter(pk__gte=first or 0).order_by("pk").values("pk")[:MOST_COUNTED]
    return traces.filter(pk__in=stretch), total - stretch.count()


def _rows(path: Path) -> Iterator[tuple[Any, bool]]:
    """Each with whether it was shortened. A trial writes Parquet's rows as JSON Lines."""
    if path.suffix == ".csv":
        with path.open(encoding="utf-8-sig", newline="") as table:
            yield from ((row, False) for row in csv.DictReader(table))
        return
    with path.open("rb") as lines:
        for line in lines:
            row = msgspec.json.decode(line)
            yield (shortened(row), True) if len(line) > MAX_ROW else (row, False)
