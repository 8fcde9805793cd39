"""Narrowing traces by words and phrases, through the index."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import Any

from django.db import connection
from django.db.models import BooleanField, F, Func, QuerySet
from django.utils.translation import gettext as _

from annotations.audiences import reads_reasons
from annotations.models import Trace
from annotations.search.index import Hashes
from annotations.search.line import Term, problem
from annotations.search.viewer import Viewer
from annotations.search.words import words_in

MAX_WORDS = 100
_SAMPLE, _COMMON = 200, 5

# OFFSET 0 keeps it a check of one trace at a time, which stops as soon as a page is full.
_CHECK = """EXISTS (
    SELECT FROM annotations_wordset s LEFT JOIN annotations_wordorder o USING (trace_id)
    WHERE s.trace_id = {{pk}} AND {} OFFSET 0)"""
_LOOKUP = "{pk} = ANY((SELECT traces_with_words(%s::integer[]))::bigint[])"
# IS TRUE keeps it from becoming a join: the matches are fetched once, into a hash table.
_AMONG = "({pk} IN (SELECT unnest(traces_with_words(%s::integer[])))) IS TRUE"
_AT_ONE_END = f"""EXISTS (
    SELECT FROM (SELECT id FROM annotations_trace WHERE project_id = %(project)s
                 ORDER BY id {{}} LIMIT {_SAMPLE}) t
    WHERE (SELECT hashes @> %(words)s::integer[] FROM annotations_wordset WHERE trace_id = t.id)
    OFFSET {_COMMON - 1})"""


class Reads(Enum):
    """How the caller reads the matches. It changes the speed, and never the result."""

    ALL = auto()
    PAGE = auto()  # a few at a time
    EACH = auto()  # in a subquery that is asked about each trace


class _Sql(Func):
    """A condition on `{pk}`, the trace's key."""

    def __init__(self, sql: str, params: Sequence[Any]) -> None:
        super().__init__(F("pk"), output_field=BooleanField())
        self.sql, self.params = sql, params

    def as_sql(self, compiler: Any, connection: Any, *args: Any, **kwargs: Any) -> Any:
        column, _ = compiler.compile(self.source_expressions[0])
        return self.sql.format(pk=column), list(self.params)


def words_of(term: Term) -> list[str]:
    words = words_in(term.values[0])
    if not words:
        raise problem(_("%s has no letter or digit to search for.") % term.written)
    if term.values[0].endswith("*") and not term.quoted:
        raise problem(_("Wildcards are not supported in %s. Write the whole word.") % term.written)
    return words


def with_words(
    viewer: Viewer, traces: QuerySet[Trace], terms: Sequence[Term], reads: Reads
) -> QuerySet[Trace]:
    """A trace that is not indexed yet matches nothing, not even an exclusion."""
    hashes, notes = Hashes(viewer.rules), reads_reasons(viewer.member)
    phrases = [(term.negated, [hashes[word] for word in words_of(term)]) for term in terms]
    if sum(len(phrase) for _, phrase in phrases) > MAX_WORDS:
        raise problem(_("A search has at most %d words.") % MAX_WORDS)
    needed = [word for negated, phrase in phrases if not negated for word in phrase]
    if needed and not (reads is Reads.PAGE and _is_common(viewer, needed)):
        traces = traces.filter(_Sql(_AMONG if reads is Reads.EACH else _LOOKUP, [needed]))
        phrases = [(no, phrase) for no, phrase in phrases if no or phrase[1:] or not notes]
    if not phrases:
        return traces
    checks = [("NOT " * negated, *_has(phrase, notes)) for negated, phrase in phrases]
    sql = " AND ".join(f"{no}({check})" for no, check, _ in checks)
    return traces.filter(_Sql(_CHECK.format(sql), [p for *_, params in checks for p in params]))


def _has(phrase: list[int], notes: bool) -> tuple[str, list[Any]]:
    if not phrase[1:]:
        return f"%s = ANY(s.hashes{'' if notes else '[:o.text_words]'})", phrase
    signs = " || ".join(["chr(least(array_position(s.hashes, %s), 1114111))"] * len(phrase))
    text = "o.text || o.notes" if notes else "o.text"
    return f"s.hashes @> %s::integer[] AND strpos({text}, {signs}) > 0", [phrase, *phrase]


def _is_common(viewer: Viewer, words: list[int]) -> bool:
    """Whether a page fills sooner by walking the traces than by fetching every match."""
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT {_AT_ONE_END.format('ASC')} AND {_AT_ONE_END.format('DESC')}",
            {"project": viewer.project.pk, "words": words},
        )
        return bool(cursor.fetchone()[0])
