"""Reading a snapshot's entries as the cases that formats write."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any
from zoneinfo import ZoneInfo

import msgspec
import psycopg
import zstandard
from django.core.files.storage import default_storage
from django.db import connection

from annotations.models import Kind, SchemeVersion, Source
from exports.models import Entry
from exports.writing.cases import ExportedLabels, ExportedTrace, Mark
from exports.writing.format import Snapshot
from exports.writing.options import EVERYTHING, Options
from tenants.models import Project
from tenants.rls import tenant

# Subqueries and not joins, so that the plans stay good on tables without statistics.
_TRACES = """
    SELECT id, external_id, task_key, (SELECT data FROM annotations_tracebody WHERE trace_id = t.id)
    FROM annotations_trace t WHERE id = ANY(%b::bigint[])
"""
_REVISIONS = """
    SELECT r.id, source_id, content, reason, suggestion_shown, created_at, version_id,
        labels, scores, polarities, first_error, nullif(outcome, '')
    FROM annotations_revision r,
        LATERAL (SELECT source_id FROM annotations_annotation WHERE id = annotation_id OFFSET 0) a
    WHERE r.id = ANY(%b::bigint[]) AND (source_id = ANY(%b::bigint[]) OR r.id = ANY(%b::bigint[]))
"""


class SnapshotReader:
    """Made inside the tenant. It reads each batch in a transaction of its own."""

    def __init__(self, project: Project, options: Options, setting: dict[str, Any]) -> None:
        self.project, self.setting = project, setting
        self.zone = ZoneInfo(setting["time_zone"])
        kinds = Source.objects.filter(project=project).values_list("pk", "kind")
        names = setting["sources"]
        self.sources = {pk: (names[str(pk)], kind) for pk, kind in kinds if str(pk) in names}
        # Models' labels can far outnumber the rest, and are read only when asked for.
        self.wanted = [
            pk
            for pk, (name, kind) in self.sources.items()
            if kind != Kind.MODEL or options.labels in (EVERYTHING, name)
        ]
        versions = SchemeVersion.objects.filter(
            project=project, number__lte=setting["scheme_version"]
        )
        self.numbers = {version.pk: version.number for version in versions}
        self.schemes = {version.number: version.text for version in versions}
        self.left_out: Counter[str] = Counter()
        self._decompress = zstandard.ZstdDecompressor().decompress

    def snapshot(self, batches: Iterable[Sequence[Entry]]) -> Snapshot:
        cases = (case for batch in batches for case in self._cases(batch))
        return Snapshot(cases, self.schemes, self.setting["adjudicate_edits"], self.left_out)

    def _cases(self, batch: Sequence[Entry]) -> Iterator[ExportedTrace]:
        self.left_out.update(entry.left_out for entry in batch if entry.left_out)
        entries = [entry for entry in batch if not entry.left_out]
        if not entries:
            return
        with tenant(self.project.org_id):
            traces = {pk: rest for pk, *rest in _fetch(_TRACES, [e.trace_pk for e in entries])}
            marks = self._marks(entries)
        for entry in entries:
            if entry.trace_pk not in traces:
                self.left_out["deleted"] += 1
                continue
            id, task_key, body = traces[entry.trace_pk]
            yield ExportedTrace(
                id,
                task_key,
                partial(self._decompress, body),
                self._images,
                list(_as_frozen(entry, marks)),
                entry.status,
                entry.purpose,
                known=entry.earlier_revision_pks is not None,
            )

    def _marks(self, entries: list[Entry]) -> dict[int, Mark]:
        """By revision."""
        pks = [abs(pk) for entry in entries for pk in entry.revision_pks]
        fills = [entry.fill_pk for entry in entries if entry.fill_pk]
        return {
            pk: Mark(
                *self.sources[source],
                msgspec.json.decode(content),
                ExportedLabels(*verdict),
                reason=msgspec.json.decode(reason),
                suggestion_shown=shown,
                labeled_at=time.astimezone(self.zone),
                scheme_version=self.numbers[version],
            )
            for pk, source, content, reason, shown, time, version, *verdict in _fetch(
                _REVISIONS, pks, self.wanted, fills
            )
        }

    def _images(self, hashes: list[str]) -> dict[str, bytes]:
        images = {}
        for sha256 in hashes:
            if default_storage.exists(path := self.project.path("images", sha256)):
                with default_storage.open(path) as file:
                    images[sha256] = file.read()
        return images


def _as_frozen(entry: Entry, marks: dict[int, Mark]) -> Iterator[Mark]:
    for signed in entry.revision_pks:
        if mark := marks.get(pk := abs(signed)):
            mark.counts, mark.final, mark.fills = (
                signed > 0,
                pk == entry.final_pk,
                pk == entry.fill_pk,
            )
            mark.known = signed in (entry.earlier_revision_pks or ())
            mark.was_final = pk == entry.earlier_final_pk
            yield mark


def _fetch(sql: str, *lists: list[int]) -> list[tuple[Any, ...]]:
    # psycopg's own cursor gets bodies as they are; Django's would have them spelt out in hex.
    with psycopg.Cursor(connection.connection) as cursor, connection.wrap_database_errors:
        return cursor.execute(sql, lists, binary=True, prepare=False).fetchall()
