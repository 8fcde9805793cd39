"""Storing what the readers found."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import msgspec
import psycopg
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import connection
from django.db.models import Exists, OuterRef
from django.utils import timezone

from annotations.backlog import index_later
from annotations.models import Kind, Origin, Purpose, Reimport, Rules, Status, Trace, bodies
from annotations.models.traces import TASK_PREVIEW
from annotations.redacting.records import redact_parsed, redact_trace
from annotations.redacting.redactor import Redactor
from annotations.redacting.spans import CannotRedact
from annotations.revisions import REFERENCE, NewRevision, get_source, record_many
from annotations.schemes import Config, StoredAnswer
from annotations.traces.columns import columns_of
from annotations.work.cursor import rewind_to
from annotations.work.gate import notice_change
from jobs.models import Job
from tenants.bulk import insert_rows, reserve_ids
from tenants.fields import printable
from tenants.prepared import or_404, run
from traceformats import trace as formats
from traceformats.trace import Labels, Parsed, Problem
from traceformats.values import without

MAX_ID = 500
BAD_ID = f"An id must have 1 to {MAX_ID} characters, and no NUL character."
_NOTHING, _BLANK = Redactor(), formats.Step()


@dataclass
class Stored:
    created: int = 0
    unchanged: int = 0
    steps: int = 0
    problems: list[Problem] = field(default_factory=list)
    accepted: list[Parsed] = field(default_factory=list)  # the created and the unchanged
    differing: list[int] = field(default_factory=list)  # stored earlier, with other content
    redacted: Counter[str] = field(default_factory=Counter)  # in the created, by kind


@dataclass(slots=True)
class Packed:
    item: Parsed
    task_key: int  # from before redaction, so that a change of its rules splits no task
    body: bytes = b""  # compressed
    digest: str = ""
    columns: dict[str, Any] = field(default_factory=dict)
    redactor: Redactor = _NOTHING
    redacted: Counter[str] | None = None
    problem: str = ""  # why it must not be stored

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process gets the trace's names and as many steps. The rest is in the body."""
        trace = self.item.trace
        names: dict[str, Any] = names_of(trace)
        outline = formats.Trace(id=trace.id, steps=[_BLANK] * len(trace.steps), **names)
        item = msgspec.structs.replace(self.item, trace=outline)
        # They go on to Postgres as JSON, which saves building them anew.
        columns = self.columns | {
            name: msgspec.Raw(msgspec.json.encode(self.columns[name]))
            for name in ("facets", "more_facets")
        }
        rest = self.redactor, self.redacted, self.problem
        return Packed, (item, self.task_key, self.body, self.digest, columns, *rest)


def pack(config: Config, found: Iterable[Parsed], redactor: Redactor = _NOTHING) -> list[Packed]:
    """The part of storing that needs no database, so that it can run beside the rest."""
    packed = [Packed(item, task_key_of(item.trace.task_id, item.trace.task)) for item in found]
    _fill(config, packed, redactor)
    for one in packed:
        if not (one.item.trace.task_id or one.item.trace.task):  # such traces share no task
            one.task_key = task_key_of("", one.digest)
    return packed


def _fill(config: Config, batch: list[Packed], redactor: Redactor) -> None:
    compress = bodies.compressor()
    for packed in batch:
        packed.body = compress(_encode(config, packed, redactor))


def _encode(config: Config, packed: Packed, redactor: Redactor) -> bytes:
    item, packed.redactor = packed.item, redactor
    if redactor:
        try:
            packed.redacted = redact_parsed(redactor, item) + (packed.redacted or Counter())
        except CannotRedact as error:
            packed.problem = str(error)
    trace = item.trace
    if item.reference and not config.step_scheme:
        trace.metadata = trace.metadata | {REFERENCE: msgspec.to_builtins(item.reference)}
    encoded = bodies.encode(trace)
    packed.digest, packed.columns = digest_of(encoded), columns_of(trace)
    return encoded


def digest_of(body: bytes) -> str:
    return hashlib.sha256(body).hexdigest()[:32]


def store_traces(rules: Rules, found: Sequence[Parsed], job: Job | None = None) -> Stored:
    return store_packed(rules, pack(rules.config, found, rules.redactor), job)


def store_packed(rules: Rules, found: Sequence[Packed], job: Job | None) -> Stored:
    """Add a batch of traces with their references. A known id must have the same content."""
    # Two imports into one project take turns, so that neither misses the other's ids.
    rules.overlap, rules.overlap_share, rules.redact, rules.redact_patterns, removed = or_404(
        run(
            "SELECT overlap, overlap_share, redact, redact_patterns, removed_values"
            " FROM annotations_rules WHERE project_id = %s FOR NO KEY UPDATE",
            [rules.project_id],
        )
    )
    rules.removed_values = removed and msgspec.json.decode(removed)
    if redactor := rules.redactor:  # The rules may have changed since the traces were read.
        outdated = [packed for packed in found if packed.redactor != redactor]
        for packed in outdated:
            packed.item.trace = bodies.unpack(packed.body)
        _fill(rules.config, outdated, redactor)
    known = _digests(rules, filter(is_valid_id, (packed.item.trace.id for packed in found)))
    stored = Stored()
    new: list[Packed] = []
    differing: list[Parsed] = []
    for packed in found:
        item, trace, digest = packed.item, packed.item.trace, packed.digest
        if not is_valid_id(trace.id):
            stored.problems.append(Problem(file=item.file, line=item.line, message=BAD_ID))
        elif packed.problem:
            stored.problems.append(Problem(file=item.file, line=item.line, message=packed.problem))
        elif trace.id not in known:
            known[trace.id] = digest
            new.append(packed)
            stored.accepted.append(item)
            stored.created += 1
            stored.steps += len(trace.steps)
            if packed.redacted:
                stored.redacted += packed.redacted
        elif known[trace.id] == digest or _is_stored(rules, bodies.unpack(packed.body)):
            stored.accepted.append(item)
            stored.unchanged += not item.repeated
        else:
            differing.append(item)
    if new:
        _insert(rules, new, job)
    if job and len(stored.accepted) > len(new):
        _note_reimport(job, [item.trace.id for item in stored.accepted])
    if differing:
        _reject_differing(rules, differing, job, stored)
    return stored


def _digests(rules: Rules, ids: Iterable[str]) -> dict[str, str]:
    """Of those that the project has.

    The planner takes a new project for empty, and would as soon read all of its traces. Only the
    index of ids has them in order.
    """
    sql = """SELECT external_id, digest FROM annotations_trace WHERE project_id = %s
             AND external_id = ANY(array(SELECT json_array_elements_text(%s))) ORDER BY 1"""
    run("SET LOCAL enable_sort = off", [])
    found = run(sql, [rules.project_id, msgspec.json.encode(list(ids)).decode()])
    run("SET LOCAL enable_sort = DEFAULT", [])
    return dict(found)


def _reject_differing(rules: Rules, items: list[Parsed], job: Job | None, stored: Stored) -> None:
    ids = [item.trace.id for item in items]
    rows = Trace.objects.filter(project_id=rules.project_id, external_id__in=ids)
    if job:
        again = Reimport.objects.filter(job=job, trace=OuterRef("pk"))
        rows = rows.filter(~Exists(again)).exclude(imported_by=job)
    earlier = dict(rows.values_list("external_id", "pk"))
    stored.differing += earlier.values()
    for item in items:
        if item.trace.id in earlier:
            message = (
                f"The project already has a trace with the id {item.trace.id!r} and other content."
                " If this is another trace, give it a new id. If the stored one was misread or"
                " is out of date, a trace import can replace it until someone works on it."
            )
        else:
            message = (
                f"The id {item.trace.id!r} comes earlier in this upload, with other content. Give"
                " each trace its own id, or choose another field as the id (id_key)."
            )
        stored.problems.append(Problem(file=item.file, line=item.line, message=message))


def _note_reimport(job: Job, ids: list[str]) -> None:
    earlier = Trace.objects.filter(project=job.project, external_id__in=ids)
    pks = earlier.exclude(imported_by=job).values_list("pk", flat=True)
    Reimport.objects.bulk_create(
        [Reimport(trace_id=pk, job=job) for pk in pks], ignore_conflicts=True
    )


def content_of(config: Config, labels: Labels, trace: formats.Trace) -> StoredAnswer:
    """The stored shapes of a file's labels. An outcome alone says nothing about the steps."""
    content = config.from_labels(labels, trace)
    if config.step_scheme and not labels.scores:
        content.pop(config.step_scheme.name, None)
    return content


def _is_stored(rules: Rules, trace: formats.Trace) -> bool:
    """Whether the same trace is there, and only its digest differs.

    Its keys may have had another order, or its file's labels may not have been read at the time,
    or it came before the project began to redact.
    """
    unlabeled = msgspec.structs.replace(trace, metadata=without(trace.metadata, (REFERENCE,)))
    rows = Trace.objects.filter(project_id=rules.project_id, external_id=trace.id)
    found = rows.select_related("body")
    forms = [t for row in found for t in (bodies.unpack(row.body.data), row.content)]
    if redactor := rules.redactor:
        with suppress(CannotRedact):
            forms += [redact_trace(redactor, stored) for stored in forms]
    return any(stored in (trace, unlabeled) for stored in forms)


def is_valid_id(text: str) -> bool:
    return 0 < len(text) <= MAX_ID and "\0" not in text


def _insert(rules: Rules, new: list[Packed], job: Job | None) -> None:
    pks = reserve_ids(Trace, len(new))
    by_pk = dict(zip(pks, new, strict=True))
    # References go in first, which the deferred keys allow, so that no row is written twice.
    finals = _record_references(rules, {pk: packed.item for pk, packed in by_pk.items()})
    insert_rows(
        Trace,
        [_row(rules, pk, packed, finals.get(pk)) for pk, packed in by_pk.items()],
        project_id=rules.project_id,
        imported_by_id=job.pk if job else None,
        created_at=timezone.now(),
        priority=0,
        purpose=Purpose.WORK.value,
        status=Status.OPEN.value,
    )
    _insert_bodies(rules.org_id, pks, [packed.body for packed in new])
    for packed in new:
        _save_images(rules, packed.item.images)
    index_later(rules.project_id, pks)
    rewind_to(rules.project_id, priority=0, position=pks[0])
    notice_change(rules)


def _record_references(rules: Rules, items: dict[int, Parsed]) -> dict[int, int]:
    """The revision of each trace's reference: its final label, since nobody has voted yet."""
    config = rules.config
    answers = [
        NewRevision(pk, content)
        for pk, item in items.items()
        if item.reference and config.step_scheme
        if (content := content_of(config, item.reference, item.trace))
    ]
    if not answers:
        return {}
    source = get_source(rules.project, Kind.REFERENCE, REFERENCE)
    recorded = record_many(source, rules.version, answers, new_traces=True)
    return {a.trace_pk: r.revision_pk for a, r in zip(answers, recorded, strict=True)}


def _row(rules: Rules, pk: int, packed: Packed, final: int | None) -> dict[str, Any]:
    trace, digest = packed.item.trace, packed.digest
    draw = int(digest[:12], 16) / 16**12
    overlap = rules.overlap_for(draw)
    return {
        "id": pk,
        "external_id": trace.id,
        **names_of(trace),
        "task_key": packed.task_key,
        "total_steps": len(trace.steps),
        **packed.columns,
        "digest": digest,
        "draw": draw,
        "overlap": overlap,
        "seats": overlap,
        "final_id": final,
        "origin": Origin.REFERENCE.value if final else "",
    }


def names_of(trace: formats.Trace) -> dict[str, str]:
    return {
        "task": printable(trace.task[:TASK_PREVIEW]),
        "task_id": printable(trace.task_id),
        "agent_model": printable(trace.agent_model),
    }


def task_key_of(task_id: str, text: str = "") -> int:
    task = f"id:{task_id}" if task_id else f"text:{text}"
    return int.from_bytes(hashlib.sha256(task.encode()).digest()[:8], signed=True)


def _insert_bodies(org_id: int, pks: list[int], data: list[bytes]) -> None:
    # psycopg's own cursor sends the bytes as they are; Django's would spell them out in hex.
    with psycopg.Cursor(connection.connection) as cursor, connection.wrap_database_errors:
        cursor.execute(
            "INSERT INTO annotations_tracebody (org_id, trace_id, data)"
            " SELECT %s, * FROM unnest(%b::bigint[], %b::bytea[])",
            [org_id, pks, data],
        )


def _save_images(rules: Rules, images: dict[str, bytes]) -> None:
    for sha256, data in images.items():
        path = rules.project.path("images", sha256)
        if not default_storage.exists(path):
            default_storage.save(path, ContentFile(data))
