"""The job that imports a file of scores: a line for each trace, with `id` and `step_scores`."""

from collections.abc import Iterator
from itertools import islice
from typing import IO, Any

from django.conf import settings

from annotations.importing.batches import Counts, batched, with_upload
from annotations.importing.uploads import Upload
from annotations.models import RewardModel, Trace
from jobs.runner import Run
from scoring.store import Scores, model_of, store_scores
from tenants.fields import printable
from tenants.models import Project
from tenants.rls import tenant
from traceformats.archives import members
from traceformats.jsonstream import Record, read_records
from traceformats.limits import BadRecord, Refusal
from traceformats.trace import Problem

LARGEST = 1e30
_SHAPE = 'A line of scores looks like {"id": "trace-1", "step_scores": [0.9, 0.2, null]}.'


def run(run: Run) -> dict[str, Any]:
    return with_upload(run, _import)


def _records(content: IO[bytes], name: str) -> Iterator[Record | Problem]:
    for member in members(content, name, settings.IMPORT_LIMITS):
        yield from read_records(member.file, settings.IMPORT_LIMITS)


def _has_scores(item: Record | Problem) -> bool:
    return isinstance(item, Record) and isinstance(item.value, dict) and "step_scores" in item.value


def _import(run: Run, project: Project, upload: Upload) -> dict[str, Any]:
    file, counts, model = upload.files[0], Counts.of(run), model_of(run)
    with file.open() as content:
        # The whole file is read first, so that one which must be refused stores nothing.
        if not sum(map(_has_scores, _records(content, file.name))):
            raise Refusal(f"{file.name} holds no scores. {_SHAPE}")
        records = islice(_records(content, file.name), counts.read, None)
        for batch in batched(records, lambda item: item.size if isinstance(item, Record) else 0):
            with tenant(project.org_id):
                _store(model, batch, counts)
                counts.save(run, content.tell() / file.size)
    return counts.result("created", "unchanged", "rejected", "problems", "warnings")


def read_line(value: Any) -> tuple[str, Scores]:
    if not isinstance(value, dict) or not isinstance(scores := value.get("step_scores"), list):
        raise BadRecord(f"It has no list named step_scores. {_SHAPE}")
    if type(id := value.get("id")) not in (str, int):
        raise BadRecord(f"It has no id. {_SHAPE}")
    for place, score in enumerate(scores, 1):
        if score is not None and not (type(score) in (int, float) and abs(score) <= LARGEST):
            raise BadRecord(f"The score of step {place} is not a number or null: {score!r:.40}.")
    return str(id), [None if score is None else float(score) for score in scores]


def _store(model: RewardModel, batch: list[Record | Problem], counts: Counts) -> None:
    problems, lines = [item for item in batch if isinstance(item, Problem)], []
    for record in batch:
        if isinstance(record, Record):
            try:
                lines.append((record, *read_line(record.value)))
            except BadRecord as error:
                problems.append(Problem(line=record.line, message=str(error)))
    ids = [id for _record, id, _scores in lines if "\0" not in id]
    traces = Trace.objects.filter(project_id=model.project_id, external_id__in=ids)
    known = {id: rest for id, *rest in traces.values_list("external_id", "pk", "total_steps")}
    by_trace: dict[int, Scores] = {}
    for record, id, scores in lines:
        pk, steps = known.get(id, (0, 0))
        if not pk or len(scores) != steps:
            problems.append(Problem(line=record.line, message=_mismatch(id, pk, steps, scores)))
            continue
        if pk in by_trace:  # a later line replaces an earlier one, within a batch as across them
            _count(counts, store_scores(model, by_trace))
            by_trace = {}
        by_trace[pk] = scores
        for warning in record.warnings:
            counts.warn(Problem(line=record.line, message=warning))
    _count(counts, store_scores(model, by_trace))
    counts.read += len(batch)
    counts.reject(problems)


def _count(counts: Counts, stored: tuple[int, int]) -> None:
    counts.created += stored[0]
    counts.unchanged += stored[1]


def _mismatch(id: str, pk: int, steps: int, scores: Scores) -> str:
    name = printable(id[:200])
    if not pk:
        return f"This project has no trace “{name}”."
    return (
        f"The trace “{name}” has {steps} steps, and this line has {len(scores)} scores."
        " Give a number or null for each step."
    )
