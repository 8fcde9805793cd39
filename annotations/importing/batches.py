"""What the two import jobs share: batches, counts that survive a retry, and the upload's life."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Self, TypeVar

import msgspec
from django.contrib.postgres.fields import ArrayField
from django.db import connection
from django.db.models import BinaryField, JSONField, TextField
from django.http import Http404

from annotations.importing.uploads import Upload, get_upload, try_to_discard
from annotations.models import Annotation, Revision, Trace, TraceBody
from annotations.redacting.redactor import Redactor
from annotations.rules import rules_of
from jobs.runner import Run
from tenants.disk import require_room
from tenants.errors import Refused
from tenants.models import Project
from tenants.rls import tenant
from traceformats.limits import MB, Refusal
from traceformats.trace import Problem

T = TypeVar("T")
Result = dict[str, Any]

MOST_LISTED = 1000
_BATCH_RECORDS, _BATCH_BYTES = 500, 4 * MB
_WORTH_ANALYZING = 1000
_LARGE = (ArrayField, BinaryField, JSONField, TextField)


@dataclass
class Counts:
    """A job's checkpoint. `read` is how many records a second attempt passes over."""

    read: int = 0
    created: int = 0
    unchanged: int = 0
    rejected: int = 0
    steps: int = 0
    replaced: int = 0
    differing: list[int] = field(default_factory=list)  # traces with a known id and other content
    problems: list[dict[str, Any]] = field(default_factory=list)
    warnings: list[dict[str, Any]] = field(default_factory=list)
    redacted: dict[str, int] = field(default_factory=dict)

    @classmethod
    def of(cls, run: Run) -> Self:
        return cls(**run.job.checkpoint or {})

    def reject(self, problems: Iterable[Problem]) -> None:
        for problem in sorted(problems, key=lambda problem: (problem.file, problem.line)):
            self.rejected += 1
            _note(self.problems, problem)

    def warn(self, warning: Problem) -> None:
        _note(self.warnings, warning)

    def add_redacted(self, found: Counter[str]) -> None:
        self.redacted = dict(found + Counter(self.redacted))

    def save(self, run: Run, share: float) -> None:
        require_room()
        run.progress(share, dict(vars(self)))

    def result(self, *keys: str) -> dict[str, Any]:
        return {key: getattr(self, key) for key in keys}


def without_values(redactor: Redactor, problems: list[Problem]) -> list[Problem]:
    """A problem may quote its record."""
    if not redactor:
        return problems
    return [msgspec.structs.replace(p, message=redactor.message(p.message)) for p in problems]


def redactor_of(project: Project) -> Redactor:
    with tenant(project.org_id):
        return rules_of(project).redactor


def _note(notes: list[dict[str, Any]], problem: Problem) -> None:
    if len(notes) < MOST_LISTED:
        place = {"file": problem.file} if problem.file else {}
        notes.append(place | {"line": problem.line, "message": problem.message})


def batched(items: Iterable[T], size_of: Callable[[T], int]) -> Iterator[list[T]]:
    """Batches that are bounded in bytes too, since one record can be a thousand times another."""
    batch: list[T] = []
    size = 0
    for item in items:
        batch.append(item)
        size += size_of(item)
        if len(batch) >= _BATCH_RECORDS or size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def with_upload(run: Run, work: Callable[[Run, Project, Upload], Result]) -> Result:
    project, key = run.job.project, run.job.params["upload"]
    assert project
    result = (run.job.checkpoint or {}).get("result")
    if result is None:
        result = _work_through(run, project, key, work)
        # Should the worker die after this, the next attempt needs no files.
        run.progress(1, (run.job.checkpoint or {}) | {"result": result})
    # Replacing misread traces needs the files again, but they hold what was redacted.
    if not result.get("misread", {}).get("replaceable") or redactor_of(project):
        try_to_discard(project, key)
    return result


def _work_through(
    run: Run, project: Project, key: str, work: Callable[[Run, Project, Upload], Result]
) -> Result:
    try:
        upload = get_upload(project, key)
    except Http404:
        raise Refused("The uploaded file is gone. Upload it again.") from None
    try:
        return work(run, project, upload)
    except (Refusal, Refused) as refusal:
        try_to_discard(project, key)
        raise Refused(redactor_of(project).message(str(refusal))) from None


def refresh_statistics(created: int) -> None:
    """After a burst of rows the planner still takes the tables for small, until it is told.

    Texts and lists take longest, and are left to Postgres's own round.
    """
    if created >= _WORTH_ANALYZING:
        with connection.cursor() as cursor:
            for model in (Trace, TraceBody, Annotation, Revision):
                small = (f.column for f in model._meta.fields if not isinstance(f, _LARGE))
                columns = ", ".join(f'"{column}"' for column in small)
                cursor.execute(f"ANALYZE (SKIP_LOCKED) {model._meta.db_table} ({columns})")
