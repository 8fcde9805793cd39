"""What a format is, and how one is run."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from exports.writing import translatable as _
from exports.writing.cases import ExportedTrace, Row
from exports.writing.changes import REMOVED, Withdrawal, compare
from exports.writing.choosing import LeftOut, choose
from exports.writing.options import EVERYTHING, FINAL, OptionError, Options
from exports.writing.output import File, Output

MANIFEST = "manifest.json"
# The headings of the export page.
TRAINERS, OWN_CODE, BENCHMARKS = _("Ready to train"), _("For your own code"), _("Benchmarks")


def always(options: Any) -> bool:
    return True


def never(options: Any) -> bool:
    return False


@dataclass(frozen=True)
class Format:
    """`write(rows, out, options)` tells `out.ledger` which rows it used.

    A trace of which it uses none is left out as `otherwise`, unless it gives a better reason.
    """

    group: str
    title: str
    summary: str
    write: Callable[[Iterator[Row], Output, Any], None]
    options: type[Options] = Options
    otherwise: str = "no_step_labels"
    # Whether, with these options, it is built from edits; and whether it compares a task's traces.
    takes_edits: Callable[[Any], bool] = never
    pairs_traces: Callable[[Any], bool] = never
    version: int = 1

    def read_options(self, given: dict[str, Any]) -> Options:
        # Certified labels are final ones, also for a format that otherwise holds every source.
        options = self.options.read({"labels": FINAL} | given if given.get("certified") else given)
        if options.labels == EVERYTHING != self.options().labels:
            raise OptionError({"labels": "Only the annotations format holds every source."})
        return options


@dataclass
class DatasetVersion:
    name: str
    number: int
    sides: dict[int, str]  # by task, from earlier versions. Writing adds the new tasks.


@dataclass
class Snapshot:
    """The cases come task by task where a format pairs traces."""

    cases: Iterable[ExportedTrace]
    schemes: dict[int, str]
    adjudicate_edits: bool = False
    # Traces that were never read, by reason. It is complete once the cases are used up.
    left_out: Mapping[str, int] = field(default_factory=dict)
    # The ids of traces that an earlier export held, and that this one cannot. Complete likewise.
    removed: Iterable[str] = ()
    version: DatasetVersion | None = None
    certificate: dict[str, Any] | None = None


@dataclass
class Written:
    files: list[File]
    stats: dict[str, Any]
    held: "array[int]" = field(default_factory=lambda: array("q"))  # see `ledger.HELD`


class _Enough(Exception):
    pass


def write(name: str, format: Format, options: Options, snapshot: Snapshot, folder: Path) -> Written:
    """Write the files and their manifest, which hold nothing of the time or place of the run."""
    out, named = Output(folder, snapshot.schemes), {}
    if version := snapshot.version:
        out.sides, out.ledger.takes_digests = version.sides, True
        named = {"dataset": version.name, "version": version.number}
    with out:
        format.write(_rows(format, options, snapshot, out), out, options)
    stats = _stats(out, snapshot)
    files = [out.describe(file) for file in out.rows]
    versions = sorted(out.ledger.versions | set(sorted(snapshot.schemes)[-1:]))
    manifest = {
        "format": name,
        "format_version": format.version,
        **named,
        "options": options.listed,
        "files": files,
        **stats,
        "adjudicate_edits": snapshot.adjudicate_edits,
        "scheme_versions": [{"number": n, "config": snapshot.schemes.get(n)} for n in versions],
    }
    out.document(MANIFEST, manifest | ({"withdrawn": out.withdrawn} if out.withdrawn else {}))
    return Written([*files, out.describe(MANIFEST)], stats, out.ledger.held)


@dataclass
class Tried:
    rows: dict[str, int]  # by file
    stats: dict[str, Any]
    whole: bool  # false if it stopped within a trace


def try_out(
    format: Format, options: Options, snapshot: Snapshot, folder: Path, enough: Callable[[], bool]
) -> Tried:
    """Like `write`, without a manifest. It stops within a trace once it has `enough`."""

    def check() -> None:
        if enough():
            raise _Enough

    out, whole = Output(folder, snapshot.schemes, trial=True), False
    out.ledger.on_further_row = check
    with suppress(_Enough), out:
        format.write(_rows(format, options, snapshot, out), out, options)
        whole = True
    return Tried(out.rows, _stats(out, snapshot), whole)


def _stats(out: Output, snapshot: Snapshot) -> dict[str, Any]:
    out.ledger.fates.update(snapshot.left_out)
    out.withdrawn += [
        Withdrawal(trace_id=id, source=None, reason=REMOVED) for id in snapshot.removed
    ]
    out.counts["withdrawals"] = len(out.withdrawn)
    if snapshot.certificate:
        out.stats["certificate"] = snapshot.certificate
    return out.ledger.summary() | out.stats | dict(sorted((+out.counts).items()))


def _rows(format: Format, options: Options, snapshot: Snapshot, out: Output) -> Iterator[Row]:
    edits, pairs = format.takes_edits(options), format.pairs_traces(options)
    chooser = partial(choose, edits=edits, adjudicate_edits=snapshot.adjudicate_edits)
    for case in snapshot.cases:
        try:
            rows = chooser(case, options)
        except LeftOut as reason:
            out.ledger.leave(case, str(reason))
            rows = []
        out.withdrawn += compare(case, rows, options, chooser)
        if not rows:
            continue
        new = [row for row in rows if row.is_new]
        otherwise = "unpaired" if pairs else format.otherwise
        out.ledger.leave(case, otherwise if new else "unchanged")
        # An unchanged trace can still be the other half of a new pair.
        yield from rows if pairs else new
