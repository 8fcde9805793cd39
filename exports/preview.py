"""What an export would hold, from a trial on its first traces."""

import csv
from collections import Counter
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec
from django.db.models import Count, Exists, OuterRef

from annotations.models import Annotation, Rules, Trace
from exports.formats import FORMATS
from exports.models import Entry
from exports.snapshot_reader import SnapshotReader
from exports.snapshots import entry_rows, left_out, removed_rows, setting_of
from exports.writing.format import write
from exports.writing.options import EVERYTHING, Options, Training

SAMPLE, ROWS = 300, 3


@dataclass
class ExportPreview:
    file: str
    rows: list[Any]
    stats: dict[str, Any]
    not_tried: int  # labeled traces beyond the sample, which `stats` does not cover


def preview(rules: Rules, format: str, options: Options) -> ExportPreview:
    if isinstance(options, Training):
        options = options.model_copy(update={"container": "jsonl"})
    traces = Trace.objects.filter(project_id=rules.project_id).annotate(reason=left_out(options))
    counts = Counter(dict(traces.values_list("reason").annotate(Count("pk"))))
    wanted, candidates = counts.pop("", 0), traces.filter(reason="")
    if options.labels != EVERYTHING:
        candidates = candidates.filter(Exists(Annotation.objects.filter(trace=OuterRef("pk"))))
        counts["unlabeled"] = wanted - candidates.count()
    entries = [
        Entry(**{name.removeprefix("entry_"): value for name, value in row.items()})
        for row in entry_rows(candidates, format, options)[:SAMPLE]
    ]
    thaw = SnapshotReader(rules.project, options, setting_of(rules, options))
    thaw.left_out.update(counts)
    if options.since:
        thaw.removed += removed_rows(options.since, options).values_list(
            "entry_external_id", flat=True
        )
    with TemporaryDirectory(prefix="preview-") as folder:
        written = write(format, FORMATS[format], options, thaw.snapshot([entries]), Path(folder))
        files = [file for file in written.files if file["name"].endswith((".jsonl", ".csv"))]
        name = max(files, key=lambda file: bool(file["rows"]))["name"]
        rows = _first_rows(Path(folder) / name)
    return ExportPreview(name, rows, written.stats, wanted - counts["unlabeled"] - len(entries))


def _first_rows(path: Path) -> list[Any]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = csv.DictReader(file) if path.suffix == ".csv" else map(msgspec.json.decode, file)
        return list(islice(rows, ROWS))
