"""A downloaded `annotations` export as a snapshot. Nothing here needs Django."""

import base64
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, cast

import msgspec
from msgspec.structs import replace

from annotations.schemes import OUTCOME_SCORES, StoredAnswer
from annotations.schemes.base import sign
from exports.formats.annotations import LABELED, UNLABELED
from exports.writing.cases import ExportedLabels, ExportedTrace, Mark
from exports.writing.format import MANIFEST, Snapshot
from exports.writing.options import Options
from traceformats.steptext import as_text
from traceformats.trace import Trace

Place = tuple[Path, int]  # a file, and where a line of it starts


class Unreadable(ValueError):
    pass


class _Edit(msgspec.Struct):
    step_index: int | None
    field: str
    edited_text: str


class _Shape(msgspec.Struct):
    """What the writers rely on in an answer."""

    mode: str = ""
    labels: list[Any] = []
    label: Any = None
    step_details: dict[str, dict[str, Any]] = {}
    edits: list[_Edit] = []


class _Line(msgspec.Struct):
    id: str
    trace: Trace
    source: str | None
    kind: str | None
    annotations: dict[str, dict[str, Any]] | None
    current_annotations: dict[str, dict[str, Any]] | None = None
    final: bool = False
    counts: bool = True
    reason: str = ""
    suggestion_shown: bool = False
    labeled_at: datetime | None = None
    scheme_version: int | None = None
    verdict: ExportedLabels | None = None
    status: str = "open"
    purpose: str = "work"
    scheme: str | None = None
    images: dict[str, str] = {}


_DECODER = msgspec.json.Decoder(_Line)
_BOM = "\ufeff".encode()


@dataclass(slots=True)
class _Found:
    task: int
    size: int
    places: list[Place] = field(default_factory=list)


def read_download(path: Path, options: Options, *, by_task: bool) -> Snapshot:
    """`path` is the export's folder, or its annotations file. Raises `Unreadable`.

    A first pass notes where each trace's lines are, so that no trace has to stay in memory.
    """
    files = [path / LABELED, path / UNLABELED] if path.is_dir() else [path]
    if not files[0].exists():
        raise Unreadable(f"{path} has no {LABELED}. Download an `annotations` export into it.")
    traces: dict[str, _Found] = {}
    tasks: dict[int, int] = {}
    left_out: dict[str, set[str]] = {"gold": set(), "excluded": set(), "filtered": set()}
    excluded = set(options.exclude_tasks)
    schemes = {}
    for place, size, line in (item for file in files if file.exists() for item in _scan(file)):
        trace = line.trace
        if line.scheme and line.scheme_version:
            schemes[line.scheme_version] = line.scheme
        key = hash((trace.task_id, "" if trace.task_id else trace.task or trace.id))
        task = tasks.setdefault(key, len(tasks))
        if line.purpose != "work" and not options.gold:
            left_out["gold"].add(line.id)
        elif (trace.task_id or trace.task) in excluded:
            left_out["excluded"].add(line.id)
        elif not _matches(trace, options):
            left_out["filtered"].add(line.id)
        else:
            traces.setdefault(line.id, _Found(task, size)).places.append(place)
    found = sorted(traces.values(), key=lambda one: one.task if by_task else 0)
    counts = {reason: len(ids) for reason, ids in left_out.items()}
    return Snapshot(map(_case, found), schemes, _adjudicates_edits(files[0]), counts)


def _scan(file: Path) -> Iterator[tuple[Place, int, _Line]]:
    with file.open("rb") as lines:
        start = 0
        for number, text in enumerate(lines, 1):
            if text.removeprefix(_BOM).strip():
                try:
                    yield (file, start), len(text), _decode(text)
                except (ValueError, msgspec.DecodeError) as error:
                    raise Unreadable(
                        f"Line {number} of {file} is not a line of an `annotations` export, "
                        f"which is JSON Lines in UTF-8: {error}"
                    ) from None
            start += len(text)


def _decode(text: bytes) -> _Line:
    line = _DECODER.decode(text.removeprefix(_BOM))
    answer = line.current_annotations or line.annotations or {}
    shapes = msgspec.convert(list(answer.values()), list[_Shape])
    verdict = line.verdict = line.verdict or _verdict(shapes)
    steps = range(len(line.trace.steps))
    sizes = {len(verdict.labels), len(verdict.scores), len(verdict.polarities)}
    edited = {edit.step_index for shape in shapes for edit in shape.edits}
    if not steps or sizes not in ({0}, {len(steps)}) or edited - {None, *steps}:
        raise ValueError("its labels do not fit its steps")
    return line


def _verdict(shapes: list[_Shape]) -> ExportedLabels:
    """For a line that someone wrote without one."""
    labels = next((shape.labels for shape in shapes if shape.mode), [])
    scores = msgspec.convert(labels, list[float | None])
    polarities: list[int | None] = [None if score is None else sign(score) for score in scores]
    outcomes = (str(shape.label) for shape in shapes)
    return ExportedLabels(
        labels=[None] * len(scores),
        scores=scores,
        polarities=polarities,
        first_error=polarities.index(-1) if -1 in polarities else None,
        outcome=next((outcome for outcome in outcomes if outcome in OUTCOME_SCORES), None),
    )


def _matches(trace: Trace, options: Options) -> bool:
    lists = (
        (trace.id, options.trace_id),
        (trace.task_id, options.task_id),
        (trace.agent_model, options.agent_model),
    )
    return all(not wanted or value in wanted for value, wanted in lists) and all(
        as_text(trace.metadata.get(key)) == value for key, value in options.metadata.items()
    )


def _adjudicates_edits(file: Path) -> bool:
    try:
        return bool(msgspec.json.decode(file.with_name(MANIFEST).read_bytes())["adjudicate_edits"])
    except (FileNotFoundError, msgspec.DecodeError, KeyError, TypeError):
        return False


def _line(place: Place) -> _Line:
    with place[0].open("rb") as file:
        file.seek(place[1])
        return _decode(file.readline())


def _body(place: Place) -> bytes:
    return msgspec.json.encode(_line(place).trace)


def _images(place: Place, hashes: list[str]) -> dict[str, bytes]:
    return {sha256: base64.b64decode(data) for sha256, data in _line(place).images.items()}


def _case(found: _Found) -> ExportedTrace:
    # Each line repeats the trace, which is dropped at once.
    lines = [replace(_line(place), trace=Trace(id="")) for place in found.places]
    first = found.places[0]
    marks = [
        Mark(
            line.source or "",
            line.kind,
            cast(StoredAnswer, line.current_annotations or line.annotations or {}),
            line.verdict or ExportedLabels(),
            line.counts,
            line.final,
            line.reason,
            line.suggestion_shown,
            line.labeled_at,
            line.scheme_version,
            as_given=cast(StoredAnswer, line.annotations) if line.current_annotations else None,
        )
        for line in lines
        if line.kind
    ]
    read, images = partial(_body, first), partial(_images, first)
    return ExportedTrace(
        lines[0].id,
        found.task,
        read,
        images,
        marks,
        lines[0].status,
        lines[0].purpose,
        size=found.size,
    )
