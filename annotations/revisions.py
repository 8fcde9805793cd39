"""Writing annotations. The caller holds the traces' locks, and settles them afterwards."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import msgspec
from django.utils import timezone

from annotations.backlog import index_later
from annotations.models import Annotation, Kind, Revision, SchemeVersion, Source
from annotations.schemes import AnswerError, Config, StoredAnswer
from annotations.schemes.stored import notes_in
from tenants.bulk import insert_rows, reserve_all, reserve_ids
from tenants.errors import Invalid
from tenants.fields import printable
from tenants.models import Membership, Project
from tenants.prepared import AMONG, Select, run, run_among
from tenants.rls import current_org
from traceformats.trace import Trace

REFERENCE = "reference"  # the name of the source that holds a trace's ground truth


@dataclass
class NewRevision:
    trace_pk: int
    content: StoredAnswer  # from `derive` or `Config.from_labels`
    counts: bool = True  # for a new annotation; a revision leaves it as it is
    reason: str = ""
    suggestion_shown: bool = False
    at: datetime | None = None  # when it was given, if not now


@dataclass
class Recorded:
    annotation_pk: int
    revision_pk: int
    changed: bool
    created: bool = False  # the source had no annotation on this trace before


def derive(config: Config, answers: Any, trace: Trace, *, partial: bool = False) -> StoredAnswer:
    """Check what someone decided and work out the rest, or raise `Invalid`."""
    try:
        return config.derive(answers, trace, partial=partial)
    except AnswerError as error:
        raise Invalid(error.errors) from None


_named = Select(Source, "(t.project_id, t.kind, t.name) = (%(project)s, %(kind)s, %(name)s)")


def get_source(project: Project, kind: str, name: str) -> Source:
    if found := _named(project=project.pk, kind=str(kind), name=name):
        return found[0]
    return Source.objects.get_or_create(project=project, kind=kind, name=name)[0]


def source_of(member: Membership, project: Project, kind: str) -> Source:
    """A member's own source. Labels imported under their address are theirs too."""
    source = Source.objects.filter(project=project, kind=kind, member=member).first()
    return (
        source
        or Source.objects.update_or_create(
            project=project, kind=kind, name=member.user.email, defaults={"member": member}
        )[0]
    )


_GIVEN = """content, reason, suggestion_shown, labels, scores, polarities, first_error, outcome,
    has_edits, created_at"""
_FIRST = f"""
    WITH new AS (
      INSERT INTO annotations_annotation
        (org_id, trace_id, source_id, kind, counts, created_at, current_id)
      VALUES (%(org)s, %(trace)s, %(source)s, %(kind)s, %(counts)s, %(now)s,
              nextval(pg_get_serial_sequence('annotations_revision', 'id')))
      ON CONFLICT (trace_id, source_id) DO NOTHING RETURNING id, current_id)
    INSERT INTO annotations_revision (id, annotation_id, org_id, version_id, author_id, {_GIVEN})
    SELECT new.current_id, new.id, %(org)s, %(version)s, %(author)s::bigint, {_GIVEN}
    FROM new, json_populate_record(NULL::annotations_revision, %(row)s::json)
    RETURNING annotation_id, id"""


def record(
    source: Source, version: SchemeVersion, answer: NewRevision, author: Membership | None = None
) -> Recorded:
    """As `record_many`. A source's first answer on a trace takes one statement."""
    now = timezone.now()
    row = _revision_row(version.history.config, answer, Recorded(0, 0, changed=True), now)
    values = {
        "org": current_org(),
        "trace": answer.trace_pk,
        "source": source.pk,
        "kind": str(source.kind),
        "counts": answer.counts,
        "now": now,
        "version": version.pk,
        "author": author.pk if author else None,
        "row": msgspec.json.encode(row).decode(),
    }
    for annotation_pk, revision_pk in run(_FIRST, values):
        if _is_searched(source) and _has_text(answer.content, answer.reason):
            index_later(source.project_id, [answer.trace_pk])
        return Recorded(annotation_pk, revision_pk, changed=True, created=True)
    return record_many(source, version, [answer], author)[0]


def _current(source_pk: int, trace_pks: list[int]) -> list[tuple[Any, ...]]:
    rows = run_among(
        f"""SELECT a.trace_id, a.id, r.id, r.version_id, r.content, r.reason
            FROM annotations_annotation a JOIN annotations_revision r ON r.id = a.current_id
            WHERE a.trace_id = {AMONG} AND a.source_id = %(source)s""",
        trace_pks,
        source=source_pk,
    )
    return [(*pks, json.loads(content), json.loads(reason)) for *pks, content, reason in rows]


def record_many(
    source: Source,
    version: SchemeVersion,
    answers: Sequence[NewRevision],
    author: Membership | None = None,
    *,
    new_traces: bool = False,  # which have no answers yet, and are about to be indexed anyway
) -> list[Recorded]:
    """Store one answer per trace. One that equals the current revision changes nothing."""
    history = version.history
    current = [] if new_traces else _current(source.pk, [answer.trace_pk for answer in answers])
    existing = {
        trace_pk: (
            Recorded(pk, revision_pk, changed=False),
            (history.carrier(made_under).answer(content), reason),
        )
        for trace_pk, pk, revision_pk, made_under, content, reason in current
    }
    results = {trace_pk: recorded for trace_pk, (recorded, _) in existing.items()}
    first = [a for a in answers if a.trace_pk not in existing]
    own = history.carrier(version.pk)
    revised = [
        a
        for a in answers
        if a.trace_pk in existing and existing[a.trace_pk][1] != (own.answer(a.content), a.reason)
    ]
    if changed := first + revised:
        annotation_pks, revision_pks = reserve_all({Annotation: len(first), Revision: len(changed)})
        annotation_pks += [results[a.trace_pk].annotation_pk for a in revised]
        for answer, pk, revision_pk in zip(changed, annotation_pks, revision_pks, strict=True):
            is_first = answer.trace_pk not in existing
            results[answer.trace_pk] = Recorded(pk, revision_pk, changed=True, created=is_first)
        now = timezone.now()
        insert_rows(
            Annotation,
            [_annotation_row(a, results[a.trace_pk]) for a in first],
            source_id=source.pk,
            kind=str(source.kind),
            created_at=now,
        )
        insert_rows(
            Revision,
            [_revision_row(history.config, a, results[a.trace_pk], now) for a in changed],
            version_id=version.pk,
            author_id=author.pk if author else None,
        )
    if revised:
        moved = (results[a.trace_pk] for a in revised)
        Annotation.objects.bulk_update(
            [Annotation(pk=r.annotation_pk, current_id=r.revision_pk) for r in moved], ["current"]
        )
    if _is_searched(source) and not new_traces:
        noted = [a.trace_pk for a in changed if _has_text(a.content, a.reason)]
        noted += [a.trace_pk for a in revised if _has_text(*existing[a.trace_pk][1])]
        index_later(source.project_id, sorted(set(noted)))
    return [results[answer.trace_pk] for answer in answers]


def _is_searched(source: Source) -> bool:
    return source.kind not in (Kind.MODEL, Kind.CONSENSUS)


def _has_text(content: StoredAnswer, reason: str) -> bool:
    return bool(reason or notes_in(content))


def record_aside(
    annotation: Annotation, version: SchemeVersion, answer: NewRevision, author: Membership
) -> int:
    """What someone else would have answered. It never becomes the annotation's current revision."""
    recorded = Recorded(annotation.pk, reserve_ids(Revision, 1)[0], changed=True)
    row = _revision_row(version.config, answer, recorded, timezone.now())
    insert_rows(Revision, [row], version_id=version.pk, author_id=author.pk)
    return recorded.revision_pk


def _annotation_row(answer: NewRevision, recorded: Recorded) -> dict[str, Any]:
    return {
        "id": recorded.annotation_pk,
        "trace_id": answer.trace_pk,
        "current_id": recorded.revision_pk,
        "counts": answer.counts,
    }


def _revision_row(
    config: Config, answer: NewRevision, recorded: Recorded, now: datetime
) -> dict[str, Any]:
    verdict = config.verdict(answer.content)
    return {
        "id": recorded.revision_pk,
        "annotation_id": recorded.annotation_pk,
        "content": json.dumps(answer.content, separators=(",", ":")),
        "reason": json.dumps(answer.reason),
        "suggestion_shown": answer.suggestion_shown,
        "labels": [value and printable(value) for value in verdict.values],
        "scores": verdict.scores,
        "polarities": verdict.polarities,
        "first_error": verdict.first_error,
        "outcome": printable(verdict.outcome or ""),
        "has_edits": verdict.has_edits,
        "created_at": (answer.at or now).isoformat(),
    }
