"""The job that imports traces: it streams the upload and stores a batch at a time."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, TypeVar

from django.conf import settings

from annotations.importing.answers import from_export, store_answers
from annotations.importing.batches import (
    Counts,
    batched,
    read_ahead,
    refresh_statistics,
    with_upload,
)
from annotations.importing.trace_status import restore_status
from annotations.importing.undo import remove_traces
from annotations.importing.uploads import Upload
from annotations.models import Rules
from annotations.rules import rules_of
from annotations.traces.store import Packed, pack, store_packed
from jobs.runner import Run
from tenants.errors import Conflict, Refused
from tenants.models import Project
from tenants.rls import tenant
from traceformats.reading import Refusal, read_traces
from traceformats.trace import Parsed, Problem

T = TypeVar("T")


class UploadReader:
    """The records of all files of an upload, and how far they have been read."""

    def __init__(self, upload: Upload, format: str | None, options: dict[str, Any]) -> None:
        self._files, self._format, self._options = upload.files, format, options
        self.formats: dict[str, None] = {}
        self.skipped: list[Problem] = []
        self.share = 0.0

    def __iter__(self) -> Iterator[Parsed | Problem]:
        total, done = sum(file.size for file in self._files) or 1, 0
        refusals: list[Refusal] = []
        for file in self._files:
            name = file.name if len(self._files) > 1 else ""
            with file.open() as content:
                try:
                    reading = read_traces(
                        content,
                        file.name,
                        format=self._format,
                        options=self._options,
                        limits=settings.IMPORT_LIMITS,
                    )
                except Refusal as refusal:
                    refusals.append(refusal)
                    if len(refusals) == len(self._files):
                        raise refusals[0] from None
                    yield Problem(file=name, line=1, message=str(refusal))
                    continue
                for item in reading:
                    item.file = "/".join(filter(None, (name, item.file)))
                    self.share = max(self.share, (done + content.tell()) / total)
                    yield item
            self.formats |= dict.fromkeys(reading.formats)
            self.skipped += reading.skipped
            done += file.size


def run(run: Run) -> dict[str, Any]:
    return with_upload(run, _import)


def _import(run: Run, project: Project, upload: Upload) -> dict[str, Any]:
    reader = UploadReader(upload, run.job.params["format"], run.job.params["options"])
    counts = Counts.of(run)
    with tenant(project.org_id):
        config = rules_of(project).config
    batches = (
        (pack(config, _only(Parsed, batch)), _only(Problem, batch))
        for batch in batched(islice(reader, counts.read, None), _size)
    )
    try:
        for packed, problems in read_ahead(batches):
            with tenant(project.org_id):
                _store(run, rules_of(project), packed, problems, counts)
                counts.save(run, reader.share)
    except Refusal as refusal:
        raise Refused(f"{refusal} {_take_back(run)}") from None
    for skipped in reader.skipped:
        counts.warn(skipped)
    refresh_statistics(counts.created)
    found = counts.result("created", "unchanged", "rejected", "steps", "problems", "warnings")
    return {"format": ", ".join(reader.formats)} | found


def _size(item: Parsed | Problem) -> int:
    return item.size if isinstance(item, Parsed) else 0


def _only(kind: type[T], batch: list[Parsed | Problem]) -> list[T]:
    return [item for item in batch if isinstance(item, kind)]


def _store(
    run: Run, rules: Rules, found: list[Packed], problems: list[Problem], counts: Counts
) -> None:
    stored = store_packed(rules, found, run.job)
    counts.read += len(found) + len(problems)
    counts.created += stored.created
    counts.unchanged += stored.unchanged
    counts.steps += stored.steps
    counts.reject(problems + stored.problems)
    for item in stored.accepted:
        for message in item.warnings:
            counts.warn(Problem(file=item.file, line=item.line, message=message))
    answers = [from_export(item, said) for item in stored.accepted for said in item.annotations]
    counts.reject(store_answers(rules, answers, run.job.created_by).problems)
    restore_status(rules, stored.accepted, run.job)


def _take_back(run: Run) -> str:
    """A file that is refused halfway leaves nothing behind."""
    try:
        with tenant(run.job.org_id):
            run.progress(0, {})
            remove_traces(run.job)
    except Conflict:
        return "The traces before that place were kept, since some already have labels."
    return "Nothing was imported."
