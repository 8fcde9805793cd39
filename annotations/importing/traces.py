"""The job that imports traces: it streams the upload and stores a batch at a time."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import asdict, dataclass
from itertools import islice
from typing import Any, TypeVar

from annotations.importing.answers import from_export, store_answers
from annotations.importing.batches import (
    Counts,
    batched,
    redactor_of,
    refresh_statistics,
    with_upload,
    without_values,
)
from annotations.importing.misread import Misread, under_other_ids
from annotations.importing.saved_mapping import save_mapping
from annotations.importing.trace_status import restore_status
from annotations.importing.undo import remove_traces
from annotations.importing.upload_reader import UploadReader
from annotations.importing.uploads import Upload
from annotations.models import Rules
from annotations.redacting.redactor import Redactor
from annotations.rules import rules_of
from annotations.schemes import Config
from annotations.search.background import wake_indexer
from annotations.traces.replacing import remove_unworked, replace_differing
from annotations.traces.store import Packed, pack, store_packed
from jobs.ahead import made_ahead
from jobs.models import Job
from jobs.runner import Run
from tenants.errors import Conflict, Refused
from tenants.models import Project
from tenants.rls import tenant
from traceformats.limits import MB
from traceformats.mapping.mapper import Mapper
from traceformats.reading import Refusal
from traceformats.trace import Parsed, Problem

T = TypeVar("T")

_WORTH_A_SECOND_CORE = MB // 4  # as it was uploaded, and perhaps packed
_COUNTED = (
    *("created", "unchanged", "rejected", "steps"),
    *("problems", "warnings", "replaced", "redacted"),
)
_UNDER_OTHER_IDS = (
    "An earlier import read this file differently. Its traces, such as %s, are still in the"
    " project. Replace them, unless someone has worked on them."
)


def run(run: Run) -> dict[str, Any]:
    return with_upload(run, _import)


@dataclass
class _Batch:
    packed: list[Packed]
    problems: list[Problem]
    share: float


def _read(
    reader: UploadReader, config: Config, redactor: Redactor, passed_over: int
) -> Generator[_Batch | UploadReader, None, None]:
    """The batches, and last the reader, which then knows what the files held."""
    try:
        for batch in batched(islice(reader, passed_over, None), _size):
            packed = pack(config, _only(Parsed, batch), redactor)
            yield _Batch(packed, _only(Problem, batch), reader.share)
    except Refusal as refusal:  # Its kinds take other arguments, and cannot be pickled.
        raise Refusal(str(refusal)) from None
    yield reader


def _import(run: Run, project: Project, upload: Upload) -> dict[str, Any]:
    counts = Counts.of(run)
    with tenant(project.org_id):
        rules = rules_of(project)
        reader = reader_for(run.job.params, upload, rules.config)
        found = _read(reader, rules.config, rules.redactor, counts.read)
    if sum(file.size for file in upload.files) > _WORTH_A_SECOND_CORE:
        found = made_ahead(found)
    try:
        with closing(found):
            while isinstance(batch := next(found), _Batch):
                with tenant(project.org_id):
                    store_batch(run.job, rules_of(project), batch.packed, batch.problems, counts)
                    counts.save(run, batch.share)
    except Refusal as refusal:
        raise Refused(f"{refusal} {_take_back(run, counts)}") from None
    reader = batch
    misread = _deal_with_misread(run, upload, counts)
    refresh_statistics(counts.created)
    with tenant(project.org_id):
        run.progress(1)
        wake_indexer(project)
    return conclude(run.job, reader, counts, misread, redactor_of(project))


def reader_for(params: dict[str, Any], upload: Upload, config: Config) -> UploadReader:
    usual = params.get("usual", config.read_options)
    return UploadReader(
        upload, params["format"], Mapper(params["options"], params.get("saved"), usual)
    )


def conclude(
    job: Job, reader: UploadReader, counts: Counts, misread: Misread, redactor: Redactor
) -> dict[str, Any]:
    """Keeps a mapping that worked, and returns the import's result."""
    assert job.project
    if reader.mapper.given and (counts.created or counts.unchanged):
        with tenant(job.org_id):
            save_mapping(job.project, reader.mapper.given)
    for skipped in without_values(redactor, reader.skipped):
        counts.warn(skipped)
    files = reader.files(counts.problems, counts.warnings)
    return counts.result(*_COUNTED) | {
        "format": ", ".join(reader.formats),
        "files": [file | {"error": redactor.message(file["error"])} for file in files],
        "used_saved_mapping": reader.used_saved_mapping,
        "misread": asdict(misread),
    }


def _size(item: Parsed | Problem) -> int:
    return item.size if isinstance(item, Parsed) else 0


def _only(kind: type[T], batch: list[Parsed | Problem]) -> list[T]:
    return [item for item in batch if isinstance(item, kind)]


def store_batch(
    job: Job, rules: Rules, found: list[Packed], problems: list[Problem], counts: Counts
) -> None:
    if job.params.get("replace"):
        stored, replaced = replace_differing(rules, found, job)
        counts.replaced += replaced
    else:
        stored = store_packed(rules, found, job)
    counts.read += len(found) + len(problems)
    counts.created += stored.created
    counts.unchanged += stored.unchanged
    counts.steps += stored.steps
    counts.differing += stored.differing
    counts.add_redacted(stored.redacted)
    counts.reject(without_values(rules.redactor, problems) + stored.problems)
    for item in stored.accepted:
        for message in item.warnings:
            counts.warn(Problem(file=item.file, line=item.line, message=message))
    answers = [from_export(item, said) for item in stored.accepted for said in item.annotations]
    counts.reject(store_answers(rules, answers, job.created_by).problems)
    restore_status(rules, stored.accepted, job)


def _deal_with_misread(run: Run, upload: Upload, counts: Counts) -> Misread:
    job, misread, differing = run.job, Misread(), set(counts.differing)
    has_traces = counts.created or counts.unchanged or differing
    others = under_other_ids(job, upload, differing) if has_traces else []
    if differing or others:
        with tenant(job.org_id):
            if job.params.get("replace"):
                counts.replaced += remove_unworked(job, others)
                counts.save(run, 1)
            misread.add([*differing, *others])
    if left := [trace["id"] for trace in misread.traces if trace["pk"] not in differing]:
        counts.warn(Problem(line=1, message=_UNDER_OTHER_IDS % ", ".join(left[:5])))
    return misread


def _take_back(run: Run, counts: Counts) -> str:
    """A file that is refused halfway leaves nothing behind, unless it has replaced traces."""
    if counts.replaced:
        return "The traces before that place were kept, because they replaced older ones."
    try:
        with tenant(run.job.org_id):
            run.progress(0, {})
            remove_traces(run.job)
    except Conflict:
        return "The traces before that place were kept, because some already have labels."
    return "Nothing was imported."
