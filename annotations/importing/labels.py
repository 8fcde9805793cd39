"""The job that imports labels: AgentProcessBench's label lines, or an `annotations` export."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import IO, Any

from django.conf import settings

from annotations.importing.answers import LabelLine, from_export, store_answers
from annotations.importing.batches import (
    Counts,
    batched,
    refresh_statistics,
    with_upload,
    without_values,
)
from annotations.importing.uploads import Upload
from annotations.models import Kind, Trace
from annotations.rules import rules_of
from annotations.traces.sizes import body_sizes, within_budget
from annotations.traces.store import store_traces
from jobs.runner import Run
from tenants.models import Project
from tenants.rls import tenant
from traceformats.archives import members
from traceformats.jsonstream import Record, read_records
from traceformats.limits import BadRecord, Refusal
from traceformats.readers import annotations as export
from traceformats.readers.agentprocessbench import record_id
from traceformats.source import Options, RecordContext
from traceformats.trace import Parsed, Problem
from traceformats.values import mapping, text

_NO_LABELS = (
    "A label line has record_id and step_labels, as AgentProcessBench writes them,"
    " or id and annotations, as in an annotations export."
)


def run(run: Run) -> dict[str, Any]:
    return with_upload(run, _import)


def _records(content: IO[bytes], name: str) -> Iterator[Record | Problem]:
    for member in members(content, name, settings.IMPORT_LIMITS):
        if not (member.in_zip and member.name.endswith(("manifest.json", ".md"))):
            yield from export.with_schemes(read_records(member.file, settings.IMPORT_LIMITS))


def _count_sources(content: IO[bytes], name: str) -> int:
    """Reads the whole file first, so that one which must be refused stores nothing."""
    sources, has_labels = set(), False
    for record in _records(content, name):
        value = mapping(record.value) if isinstance(record, Record) else {}
        has_labels = has_labels or "step_labels" in value or "annotations" in value
        if value.get("source") and value.get("kind") != Kind.CONSENSUS:
            sources.add((text(value, "kind"), text(value, "source")))
    if not has_labels:
        raise Refusal(f"{name} holds no labels. {_NO_LABELS}")
    return len(sources)


def _import(run: Run, project: Project, upload: Upload) -> dict[str, Any]:
    file, counts, share = upload.files[0], Counts.of(run), run.job.progress
    with file.open() as content:
        # One name cannot stand for several sources without losing some of their labels.
        keeps_sources = _count_sources(content, file.name) > 1
        records = islice(_records(content, file.name), counts.read, None)
        for batch in batched(records, lambda item: item.size if isinstance(item, Record) else 0):
            start, first, end = share, counts.read, content.tell() / file.size
            for part in _by_trace_size(project, batch):
                with tenant(project.org_id):
                    _store(run, project, part, keeps_sources, counts)
                    share = start + (end - start) * (counts.read - first) / len(batch)
                    counts.save(run, share)
    refresh_statistics(counts.created)
    return counts.result("created", "unchanged", "rejected", "problems")


def _by_trace_size(
    project: Project, batch: list[Record | Problem]
) -> Iterator[list[Record | Problem]]:
    """A line is checked against its whole trace, which can be a thousand times larger."""
    ids = {id for id in map(_trace_id, batch) if "\0" not in id}
    with tenant(project.org_id):
        traces = Trace.objects.filter(project=project, external_id__in=ids)
        pks = dict(traces.values_list("external_id", "pk"))
        sizes = body_sizes(pks.values())
    return within_budget(batch, lambda item: sizes.get(pks.get(_trace_id(item), 0), 0))


def _trace_id(item: Record | Problem) -> str:
    value = mapping(item.value) if isinstance(item, Record) else {}
    if "step_labels" in value:
        return record_id(value)
    return text(mapping(value.get("trace")) or value, "id")


def _store(
    run: Run, project: Project, batch: list[Record | Problem], keeps_sources: bool, counts: Counts
) -> None:
    rules = rules_of(project)
    problems = [item for item in batch if isinstance(item, Problem)]
    lines, traces = [], []
    for record in batch:
        if isinstance(record, Record):
            try:
                trace, said = _read(record, run.job.params, keeps_sources)
            except BadRecord as error:
                problems.append(Problem(line=record.line, message=str(error)))
            else:
                lines += said
                traces += [trace] if trace else []
    problems = without_values(rules.redactor, problems)
    if traces:  # an export brings its traces along, and its labels must be for those very steps
        refused = store_traces(rules, traces, run.job).problems
        problems += refused
        places = {problem.line for problem in refused}
        ids = {(item.line, item.trace.id) for item in traces if item.line in places}
        lines = [line for line in lines if (line.number, line.trace_id) not in ids]
    outcome = store_answers(rules, lines, run.job.created_by)
    counts.read += len(batch)
    counts.created += outcome.created
    counts.unchanged += outcome.unchanged
    counts.reject(problems + outcome.problems)


def _read(
    record: Record, params: dict[str, Any], keeps_sources: bool
) -> tuple[Parsed | None, list[LabelLine]]:
    value, source, kind = mapping(record.value), params["source"], params["kind"]
    if "step_labels" in value:
        if not source:
            raise Refusal("These label lines do not say who gave them: give a source and a kind.")
        return None, [LabelLine(record.line, record_id(value), source, kind, value)]
    if "annotations" not in value:
        raise BadRecord(_NO_LABELS)
    around = RecordContext("", record.line, Options(), settings.IMPORT_LIMITS)
    parsed = around.parsed(record, *export.FORMAT.read(value, around))
    lines = [from_export(parsed, said) for said in parsed.annotations]
    if not keeps_sources:
        lines = [_renamed(line, source, kind) for line in lines]
    return parsed if parsed.trace.steps else None, lines


def _renamed(line: LabelLine, source: str, kind: str) -> LabelLine:
    if line.kind == Kind.CONSENSUS:
        return line
    if line.kind == Kind.MODEL and kind == Kind.HUMAN:
        raise BadRecord("A model gave these labels, so they cannot be imported as a person's.")
    return replace(line, source=source or line.source, kind=kind or line.kind)
