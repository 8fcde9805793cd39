"""Reading a snapshot's entries as the cases that formats write."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, cast
from zoneinfo import ZoneInfo

import msgspec
import zstandard
from django.core.files.storage import default_storage
from django.utils.translation import gettext as _

from annotations.models import Kind, SchemeVersion, Source
from annotations.schemes.history import Ratings
from annotations.traces.sizes import body_sizes, within_budget
from exports.models import Entry
from exports.writing.cases import Earlier, ExportedLabels, ExportedTrace, Mark
from exports.writing.changes import REMOVED
from exports.writing.format import Snapshot
from exports.writing.options import EVERYTHING, Options
from jobs.ahead import read_ahead
from tenants.bulk import read_by_keys
from tenants.errors import Conflict
from tenants.models import Project
from tenants.rls import tenant
from traceformats.trace import Trace
from traceformats.updates import Updates, updated

_MARK_BYTES_PER_STEP = 500  # in memory, for each annotation

Reworded = set[tuple[int, int]]  # a revision, and a version under which it read differently

# Subqueries and not joins, so that the plans stay good on tables without statistics.
_TRACES = """
    SELECT id, external_id, task_key, (SELECT data FROM annotations_tracebody WHERE trace_id = t.id)
    FROM annotations_trace t WHERE id = ANY(%s::bigint[])
"""
_STEPS = "SELECT id, total_steps FROM annotations_trace WHERE id = ANY(%s::bigint[])"
_REVISIONS = """
    SELECT r.id, source_id, content, reason, suggestion_shown, created_at, version_id,
        nullif(outcome, ''), labels, scores, polarities
    FROM annotations_revision r,
        LATERAL (SELECT source_id FROM annotations_annotation WHERE id = annotation_id OFFSET 0) a
    WHERE r.id = ANY(%s::bigint[]) AND (source_id = ANY(%s::bigint[]) OR r.id = ANY(%s::bigint[]))
"""


@dataclass
class _Group:
    """Entries within a budget of bytes, with what the database holds about them."""

    entries: Sequence[Entry] = ()
    sizes: dict[int, int] = field(default_factory=dict)
    traces: Sequence[tuple[Any, ...]] = ()
    marks: dict[int, Mark] = field(default_factory=dict)
    reworded: Reworded = field(default_factory=set)
    left_out: Sequence[Entry] = ()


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
        self.history = max(versions, key=lambda version: version.number).history
        # Reasons are for staff, and a client can download any export that names nobody.
        self.with_reasons = options.names
        self.left_out: Counter[str] = Counter()
        self.removed: list[str] = []
        self._bodies: dict[int, bytes] = {}  # of the traces at hand, compressed
        self._decompress = zstandard.ZstdDecompressor().decompress

    def snapshot(self, batches: Iterable[Sequence[Entry]]) -> Snapshot:
        groups = read_ahead(group for batch in batches for group in self._groups(batch))
        cases = (case for group in groups for case in self._cases(group))
        return Snapshot(
            cases, self.schemes, self.setting["adjudicate_edits"], self.left_out, self.removed
        )

    def _groups(self, batch: Sequence[Entry]) -> Iterator[_Group]:
        """It may run in another thread, and so changes nothing."""
        if left_out := [entry for entry in batch if entry.left_out]:
            yield _Group(left_out=left_out)
        entries = [entry for entry in batch if not entry.left_out]
        if not entries:
            return
        with tenant(self.project.org_id):
            pks = [entry.trace_pk for entry in entries]
            sizes, steps = body_sizes(pks), dict(read_by_keys(_STEPS, pks))

        def weight(entry: Entry) -> int:
            marks = len(entry.revision_pks) + len(entry.earlier_revision_pks or ())
            per_mark = steps.get(entry.trace_pk, 0) * _MARK_BYTES_PER_STEP
            return sizes.get(entry.trace_pk, 0) + marks * per_mark

        for some in within_budget(entries, weight):
            with tenant(self.project.org_id):
                traces = read_by_keys(_TRACES, [entry.trace_pk for entry in some])
                marks, reworded = self._marks(some)
            yield _Group(some, sizes, traces, marks, reworded)

    def _cases(self, group: _Group) -> Iterator[ExportedTrace]:
        self.left_out.update(e.left_out for e in group.left_out if e.left_out != REMOVED)
        # A trace that became gold is listed as removed, which gives nothing away.
        gone = (e for e in group.left_out if e.left_out in ("gold", REMOVED) and e.earlier_status)
        self.removed += [entry.external_id for entry in gone if entry.external_id]
        traces = {pk: (id, task_key) for pk, id, task_key, _body in group.traces}
        self._bodies = {pk: body for pk, _id, _task_key, body in group.traces}
        for entry in group.entries:
            if entry.trace_pk not in traces:
                self.left_out["deleted"] += 1
                continue
            id, task_key = traces[entry.trace_pk]
            case = ExportedTrace(
                id,
                task_key,
                partial(self._content, entry.trace_pk, entry.updates),
                self._images,
                list(_as_frozen(entry, group.marks)),
                entry.status,
                entry.purpose,
                pk=entry.trace_pk,
                size=group.sizes[entry.trace_pk],
            )
            case.earlier = _earlier(entry, case, group.marks, group.reworded)
            yield case

    def _content(self, pk: int, updates: Updates | None) -> bytes:
        body = self._body(pk)
        if not updates:
            return body
        return msgspec.json.encode(updated(msgspec.json.decode(body, type=Trace), updates))

    def _body(self, pk: int) -> bytes:
        """Pairs come back to a task's earlier traces, which are too many to keep."""
        if pk in self._bodies:
            return self._decompress(self._bodies[pk])
        with tenant(self.project.org_id):
            found = read_by_keys(_TRACES, [pk])
        if not found:
            raise Conflict(_("A trace was deleted while the export ran. Build it again."))
        return self._decompress(found[0][-1])

    def _marks(self, entries: list[Entry]) -> tuple[dict[int, Mark], Reworded]:
        """By revision, and the revisions that read differently than in the `since` export."""
        pks = [abs(pk) for entry in entries for pk in entry.revision_pks]
        pks += [abs(pk) for entry in entries for pk in entry.earlier_revision_pks or ()]
        fills = [pk for e in entries for pk in (e.fill_pk, e.earlier_final_pk) if pk]
        older = {e.earlier_scheme_version for e in entries} - {self.setting["scheme_version"]}
        versions = {number: pk for pk, number in self.numbers.items() if number in older}
        carriers = {pk: self.history.carrier(pk) for pk in self.numbers}
        marks, reworded = {}, set()
        for pk, source, text, reason, shown, time, version, outcome, *columns in read_by_keys(
            _REVISIONS, pks, self.wanted, fills
        ):
            content = given = msgspec.json.decode(text)
            carrier, ratings = carriers[version], cast(Ratings, tuple(columns))
            if carrier.source is not carrier.target:
                content, ratings = carrier.answer(given), carrier.ratings(*columns)
            first_error = ratings[2].index(-1) if -1 in ratings[2] else None
            marks[pk] = Mark(
                *self.sources[source],
                content,
                ExportedLabels(*ratings, first_error, outcome),
                reason=msgspec.json.decode(reason) if self.with_reasons else "",
                suggestion_shown=shown,
                labeled_at=time.astimezone(self.zone),
                scheme_version=self.numbers[version],
                as_given=None if content is given or content == given else given,
            )
            for number, earlier in versions.items():
                then = self.history.carrier(version, earlier) if version <= earlier else carrier
                if (then.answer(given), then.ratings(*columns)) != (content, ratings):
                    reworded.add((pk, number))
        return marks, reworded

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
            mark.revision = pk
            yield mark


def _earlier(
    entry: Entry, case: ExportedTrace, marks: dict[int, Mark], reworded: Reworded
) -> Earlier | None:
    if entry.earlier_revision_pks is None:
        return None
    then = []
    for signed in entry.earlier_revision_pks:
        if found := marks.get(pk := abs(signed)):
            mark, chosen = copy(found), pk == entry.earlier_final_pk
            mark.counts, mark.fills = signed > 0, chosen and mark.kind == Kind.MODEL
            mark.final = chosen and not mark.fills
            # After a rename the same revision is a different row.
            mark.revision = -pk if (pk, entry.earlier_scheme_version) in reworded else pk
            then.append(mark)
    before = replace(case, marks=then, status=entry.earlier_status or case.status)
    return Earlier(before, entry.earlier_narrowing or {}, bool(entry.earlier_was_first))
