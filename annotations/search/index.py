"""Writing the search index."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from struct import Struct

import psycopg
from django.db import connection
from django.db.models import BigIntegerField, F, Func
from django.utils.translation import gettext as _

from annotations.models import IndexBacklog, Rules, Trace
from annotations.progress import progress_of
from annotations.released import released_traces, sees_released_only
from annotations.rules import rules_of
from annotations.search.passages import Passage, notes_on, passages_of
from annotations.search.words import parts_of, words_in
from annotations.traces.columns import COLUMNS, columns_of
from annotations.work.settle import lock_traces
from tenants.bulk import array_of, cut, read_by_keys, stored_bytes, weighed
from tenants.errors import Conflict
from tenants.locks import take_lock
from tenants.models import Membership, Project
from tenants.prepared import run
from tenants.roles import MANAGE

TRACES_AT_ONCE = 50
BYTES_AT_ONCE = 1_000_000  # compressed
SMALL_BACKLOG = 50
_INTEGER = Struct("i")
_SURROGATES = range(0xD800, 0xE000)
_LAST_CHARACTER = 0x10FFFF

_STORE = """
    WITH kept AS (SELECT id, org_id FROM annotations_trace WHERE id = %(pk)s FOR KEY SHARE),
    sets AS (
      INSERT INTO annotations_wordset (trace_id, org_id, hashes)
      SELECT id, org_id, %(hashes)s::integer[] FROM kept
      ON CONFLICT (trace_id) DO UPDATE SET hashes = excluded.hashes
      WHERE annotations_wordset.hashes <> excluded.hashes)
    INSERT INTO annotations_wordorder (trace_id, org_id, text, notes, text_words)
    SELECT id, org_id, %(text)s, %(notes)s, %(text_words)s FROM kept
    ON CONFLICT (trace_id) DO UPDATE
    SET (text, notes, text_words) = (excluded.text, excluded.notes, excluded.text_words)"""


class Hashes(dict[str, int]):
    """Each word's hash in one project. None is 0, which stands for the end of a passage."""

    def __init__(self, rules: Rules) -> None:
        super().__init__({"": 0})
        self._keyed = hashlib.blake2s(key=rules.search_key.bytes, digest_size=_INTEGER.size)

    def __missing__(self, word: str) -> int:
        digest = self._keyed.copy()
        digest.update(word.encode())
        self[word] = found = _INTEGER.unpack(digest.digest())[0] or 1
        return int(found)


def reindex(project: Project, trace_pks: Sequence[int]) -> None:
    """Bring these traces' index entries and filter columns up to date, in this transaction."""
    _take_turn(project, wait=True)
    hashes = Hashes(rules_of(project))
    for start in range(0, len(trace_pks), TRACES_AT_ONCE):
        pks = trace_pks[start : start + TRACES_AT_ONCE]
        traces = list(Trace.objects.filter(project=project, pk__in=pks).select_related("body"))
        notes = notes_on(pks)
        entries = [
            {"pk": trace.pk} | _entry(hashes, passages_of(trace.content), notes[trace.pk])
            for trace in traces
        ]
        with psycopg.Cursor(connection.connection) as cursor, connection.wrap_database_errors:
            cursor.executemany(_STORE, entries)
        if outdated := [trace.pk for trace in traces if _copy_columns(trace)]:
            # Read again under the lock, since a reward may have arrived meanwhile.
            locked = [trace for trace in lock_traces(project.pk, outdated) if _copy_columns(trace)]
            Trace.objects.bulk_update(locked, COLUMNS)


def _copy_columns(trace: Trace) -> bool:
    columns = columns_of(trace.content)
    changed = any(getattr(trace, name) != value for name, value in columns.items())
    vars(trace).update(columns)
    return changed


def _entry(hashes: Hashes, text: Iterable[Passage], notes: Iterable[Passage]) -> dict[str, object]:
    (in_text, text_set), (in_notes, note_set) = _hashed(hashes, text), _hashed(hashes, notes)
    listed = list(dict.fromkeys(chain([0], text_set)))
    text_words = len(listed)
    listed = list(dict.fromkeys(chain(listed, note_set)))
    if len(listed) >= _SURROGATES.start:  # Postgres has no such characters, and counts from 1
        listed[_SURROGATES.start - 1 : _SURROGATES.start - 1] = [0] * len(_SURROGATES)
        text_words += len(_SURROGATES) * (text_words >= _SURROGATES.start)
    signs = dict.fromkeys(listed[_LAST_CHARACTER:], "\x01")
    signs |= zip(listed, map(chr, range(1, _LAST_CHARACTER + 1)), strict=False)
    signs[0] = "\x01"
    # The first passage is the task, which a prompt often holds word for word.
    task, end, rest = "".join(map(signs.__getitem__, in_text)).partition("\x01")
    return {
        "hashes": array_of(listed),
        "text": rest if task in rest else task + end + rest,
        "notes": "".join(map(signs.__getitem__, in_notes)),
        "text_words": text_words,
    }


def _hashed(hashes: Hashes, passages: Iterable[Passage]) -> tuple[list[int], list[int]]:
    """The words in their order, and each of them once: the commonest get the shortest signs."""
    in_order: list[int] = []  # as strings, a long trace's words would take ten times its text
    counts: Counter[str] = Counter()
    for text in dict.fromkeys(passage.text for passage in passages):
        words = [*words_in(text), ""]
        counts.update(words)
        in_order += map(hashes.__getitem__, words)
    distinct = [word for word, _count in counts.most_common()]
    distinct += [part for word in distinct if "_" in word for part in parts_of(word)]
    return in_order, list(map(hashes.__getitem__, distinct))


def _take_turn(project: Project, *, wait: bool) -> bool:
    """One writer a project, so that an entry made from older text never lands last."""
    return take_lock(f"indexing:{project.pk}", wait=wait)


def index_next(project: Project, *, wait: bool = False) -> bool:
    """Index the oldest part of the backlog. False if there is none, or another writer is at it."""
    if not _take_turn(project, wait=wait):
        return False
    rows, sizes = _oldest(project)
    now = next(cut(sizes, len(sizes), BYTES_AT_ONCE), [])
    reindex(project, now)
    later = {pk for pk, _size in sizes[len(now) :]}
    finished = []
    for row in rows:
        if later.isdisjoint(row.traces):
            finished.append(row.pk)
        elif not later.issuperset(row.traces):
            row.traces = [pk for pk in row.traces if pk in later]
            row.save(update_fields=["traces"])
    IndexBacklog.objects.filter(pk__in=finished).delete()
    return bool(rows)


def _oldest(project: Project) -> tuple[list[IndexBacklog], list[tuple[int, int]]]:
    """The first rows of the backlog, and their traces with the size of each."""
    rows, pks = [], set()
    for row in IndexBacklog.objects.filter(project=project).order_by("pk")[:TRACES_AT_ONCE]:
        rows.append(row)
        pks.update(row.traces)
        if len(pks) >= TRACES_AT_ONCE:
            break
    return rows, weighed(Trace.objects.filter(pk__in=pks), stored_bytes("body__data"))


def waiting(project: Project) -> int:
    """How many traces the index is behind, at most."""
    sql = "SELECT sum(cardinality(traces)) FROM annotations_indexbacklog WHERE project_id = %s"
    return int(run(sql, [project.pk])[0][0] or 0)


def with_notes(trace_pks: list[int]) -> list[int]:
    """Those on which a search can find what people wrote."""
    sql = """SELECT trace_id FROM annotations_wordorder
             WHERE trace_id = ANY(%s::bigint[]) AND octet_length(notes) > 0"""
    return [pk for (pk,) in read_by_keys(sql, trace_pks)]


def index_if_few(project: Project) -> None:
    """Before a search, so that it finds a note that was written a moment ago."""
    if not 0 < waiting(project) <= SMALL_BACKLOG:
        return
    if sum(size for _pk, size in _oldest(project)[1]) <= BYTES_AT_ONCE:
        index_next(project)


def refuse_while_behind(project: Project) -> None:
    """Before a count that someone will act on, since more would match a moment later."""
    if waiting(project) > SMALL_BACKLOG:
        raise Conflict(_("The search index is behind, so more traces may match. Try again soon."))


def index_status(member: Membership, project: Project) -> dict[str, int]:
    progress = progress_of(project, member)
    total = progress.counts.total() if member.role in MANAGE else progress.total
    if sees_released_only(member, project):
        listed = Func(F("traces"), function="unnest", output_field=BigIntegerField())
        behind = IndexBacklog.objects.filter(project=project).values(trace=listed)
        left = released_traces(project).filter(pk__in=behind).count()
        return {"indexed": total - left, "total": total}
    return {"indexed": max(0, total - waiting(project)), "total": total}
