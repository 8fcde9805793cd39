"""What one report may read, and under which names."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from django.db.models import Count, F, QuerySet
from django.db.models.fields.json import KeyTextTransform
from django.utils import timezone
from django.utils.translation import gettext as _

from analytics.stats.cases import (
    NO_VALUE,
    OTHER,
    Evidence,
    Marks,
    RatedTrace,
    categories_in,
    largest_groups,
)
from annotations.models import Annotation, Assignment, Kind, Origin, Purpose, Source, Trace
from annotations.models.quality import Decision, Review
from annotations.released import released_traces
from annotations.rules import rules_of
from annotations.schemes import History, StoredAnswer
from annotations.search.narrowing import narrow
from jobs.runner import Run
from tenants.bulk import key_batches
from tenants.errors import Invalid
from tenants.models import Project
from tenants.rls import tenant
from traceformats.limits import MB

BATCH = 2000  # traces
BATCH_BYTES = 16 * MB
# In memory, for each step: an annotation's columns, and a whole answer.
_MARK_BYTES, _ANSWER_BYTES = 100, 500
_MOST_PER_TRACE = 20  # however many people a project has, few of them label the same trace
COLUMNS = {"agent_model": "agent_model", "task_id": "task_id", "batch": "batch__name"}
PEOPLE = (Kind.HUMAN, Kind.ADJUDICATION)
_MARKS = ("version_id", "labels", "scores", "polarities", "outcome")


def work_in(project: Project, released_only: bool = False) -> QuerySet[Trace]:
    """Gold, practice and test traces measure people, and are in no figure about the data."""
    if released_only:
        return released_traces(project)
    return Trace.objects.filter(project=project, purpose=Purpose.WORK)


def named_sources(project: Project, *, names: bool) -> dict[str, Source]:
    """By name or by pseudonym. Where two kinds share one, the later kind is added to it."""
    sources = Source.objects.filter(project=project).exclude(kind=Kind.CONSENSUS)
    found: dict[str, Source] = {}
    for source in sorted(sources, key=lambda s: (Kind.values.index(s.kind), s.pk)):
        name = source.name if names else source.pseudonym
        found[f"{name} ({source.kind})" if name in found else name] = source
    return found


def pick_sources(known: dict[str, Source], wanted: Sequence[str], option: str) -> list[Source]:
    for name in wanted:
        if name not in known:
            raise Invalid({option: _("This project has no source “%s”.") % name})
    return [known[name] for name in dict.fromkeys(wanted)]


@dataclass
class Scope:
    """Runs outside any transaction, and opens a short one for each read."""

    run: Run
    project: Project
    options: dict[str, Any]
    names: dict[int, str]  # by source
    chosen: list[int]  # the sources that the options name
    evidence: Evidence = field(default_factory=Evidence)

    @cached_property
    def rules(self) -> Any:
        with self.reading():
            return rules_of(self.project)

    @cached_property
    def history(self) -> History:
        with self.reading():
            history: History = self.rules.version.history
        return history

    def reading(self) -> Any:
        return tenant(self.project.org_id)

    @cached_property
    def _searched(self) -> QuerySet[Trace]:
        traces, by = work_in(self.project, self.run.job.released_only), self.run.job.created_by
        if "search" not in self.options:
            return traces
        assert by
        with self.reading():
            return narrow(by, self.project, traces, self.options["search"], paged=True)

    @property
    def traces(self) -> QuerySet[Trace]:
        traces = self._searched.all()
        return traces.filter(batch_id=self.options["batch"]) if "batch" in self.options else traces

    def sources(self, default_kind: str) -> dict[int, str]:
        """Those that were asked for, or else all of one kind that labeled these traces."""
        if self.chosen:
            return {pk: self.names[pk] for pk in self.chosen}
        with self.reading():
            return {
                pk: self.names[pk]
                for pk in Source.objects.filter(pk__in=self.names, kind=default_kind)
                .order_by("pk")
                .values_list("pk", flat=True)
                if self.traces.filter(annotations__source_id=pk).exists()
            }

    def cases(
        self,
        sources: dict[int, str],
        *,
        group_by: str | None = None,
        categories: bool = False,
        their_categories: bool = False,
        effort: bool = False,
    ) -> Iterator[RatedTrace]:
        """`categories` are the final label's, and `their_categories` those of the sources.

        `effort` adds time, reviews, and work that is no vote.
        """
        traces = self.traces.annotate(group=_group(group_by or "agent_model"))
        with self.reading():
            sizes = Counter(dict(traces.values_list("group").annotate(Count("pk"))))
        sizes[NO_VALUE] += sizes.pop(None, 0) + sizes.pop("", 0)
        named = largest_groups(+sizes)
        columns = ["pk", "total_steps", "task_key", "group", "origin"]
        columns += [f"final__{name}" for name in (*_MARKS, *(["content"] if categories else []))]
        done = 0
        for pks in self._batches(len(sources), categories + their_categories * len(sources)):
            with self.reading():
                span = traces.filter(pk__range=(pks[0], pks[-1]))
                rows = list(span.order_by("pk").values_list(*columns))
                marks = _marks(
                    self.history, [row[0] for row in rows], sources, effort, their_categories
                )
            for pk, steps, task, group, origin, *final in rows:
                group = (group or NO_VALUE) if (group or NO_VALUE) in named else OTHER
                adjudicated = origin == Origin.ADJUDICATED
                said = _read(self.history, "", *final) if final[0] else None
                reference = origin == Origin.REFERENCE
                yield RatedTrace(pk, steps, task, group, said, adjudicated, marks[pk], reference)
            done += len(pks)
            self.run.progress(0.9 * done / max(sizes.total(), done))

    def _batches(self, sources: int, answers: int) -> Iterator[list[int]]:
        per_step = _MARK_BYTES * (min(sources, _MOST_PER_TRACE) + 1) + _ANSWER_BYTES * answers
        weight = F("total_steps") * per_step
        return key_batches(self.project.org_id, self.traces, weight, BATCH, BATCH_BYTES)


def _group(name: str) -> Any:
    if name in COLUMNS:
        return F(COLUMNS[name])
    return _Facet(name, "facets")


class _Facet(KeyTextTransform):
    """Django reads a key made of digits as a place in an array."""

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        column, params = compiler.compile(self.lhs)
        return f"({column} ->> %s::text)", (*params, self.key_name)


def _read(
    history: History,
    source: str,
    version_pk: int,
    labels: list[str | None],
    scores: list[float | None],
    polarities: list[int | None],
    outcome: str,
    content: StoredAnswer | None = None,
) -> Marks:
    carrier = history.carrier(version_pk)
    categories = categories_in(carrier.answer(content)) if content else ()
    return Marks(source, *carrier.ratings(labels, scores, polarities), outcome, categories)


def _marks(
    history: History, pks: list[int], sources: dict[int, str], effort: bool, categories: bool
) -> dict[int, list[Marks]]:
    found: dict[int, list[Marks]] = defaultdict(list)
    if not pks or not sources:
        return found
    annotations = Annotation.objects.filter(trace_id__in=pks, source_id__in=sources)
    seconds: dict[int | None, float] = {}
    accepted: set[int | None] = set()
    if effort:
        assignments = Assignment.objects.filter(trace_id__in=pks)
        seconds = dict(assignments.values_list("annotation_id", "active_seconds"))
        reviews = Review.objects.filter(assignment__trace_id__in=pks, decision=Decision.ACCEPTED)
        accepted = set(reviews.values_list("revision_id", flat=True))
    else:
        annotations = annotations.filter(counts=True)
    zone = timezone.get_current_timezone()
    for pk, trace, source, revision, counts, made, shown, *said in annotations.values_list(
        *("pk", "trace_id", "source_id", "current_id", "counts", "created_at"),
        *(f"current__{name}" for name in ("suggestion_shown", *_MARKS)),
        *(["current__content"] if categories else []),
    ):
        marks = _read(history, sources[source], *said)
        marks.day, marks.suggested, marks.counts = made.astimezone(zone).date(), shown, counts
        marks.seconds, marks.accepted = seconds.get(pk, 0), revision in accepted
        found[trace].append(marks)
    return found
