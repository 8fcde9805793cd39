"""The job that moves to the front of the queue the traces that would teach a model most."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest
from typing import Any

import numpy as np
from django.db.models import ExpressionWrapper, F, IntegerField, Max, Min, QuerySet
from django.utils.translation import gettext_lazy as _

from analytics.stats.bootstrap import Array
from analytics.stats.scores import as_array, chances
from annotations.models import Annotation, Kind, Purpose, RewardModel, Status, Trace
from annotations.models.traces import MAX_PRIORITY
from annotations.rules import rules_of
from annotations.scores import gives_logits
from annotations.work.cursor import rewind_for
from annotations.work.settle import lock_traces
from jobs.runner import Run
from judges.models import PANEL
from scoring.store import chosen_traces, model_of
from tenants.bulk import sized_batches
from tenants.errors import Conflict
from tenants.models import Project
from tenants.rls import tenant

BATCH_STEPS = 50_000
REASONS = {
    "least_sure": _("The model is unsure"),
    "contradicts_reward": _("It contradicts the trace's reward"),
    "contradicts_judges": _("It contradicts the judges"),
}
TARGET_CHOOSES = _(
    "This project has an accuracy target, and the queue serves only the traces that it chooses. "
    "Remove the target first, or assign traces to people in the trace table."
)


def refuse_under_target(project: Project) -> None:
    if rules_of(project).gate:
        raise Conflict(str(TARGET_CHOOSES))


def unsureness(good: Array) -> float:
    """1 if every step is a coin toss, and 0 if the model is certain of each."""
    return float(np.nanmean(1 - np.abs(2 * good - 1)))


def gap_to_reward(good: Array, reward: float) -> float:
    """A trace is as good as its worst step. `reward` is scaled to run from 0 to 1."""
    worst = float(np.nanmin(good))
    return abs(reward - worst) if (reward - 0.5) * (worst - 0.5) < 0 else 0


def gap_to_judges(good: Array, polarities: Sequence[Sequence[int | None]]) -> float:
    """The mean distance to the judges' majority, counting the steps where they take sides apart."""
    said = np.array([as_array(one) for one in polarities if len(one) == len(good)])
    if not len(said):
        return 0
    answers = np.isfinite(said).sum(axis=0)
    judged = np.where(answers > 0, (said >= 0).sum(axis=0) / np.maximum(answers, 1), np.nan)
    apart = (judged - 0.5) * (good - 0.5) < 0
    return float(np.abs(judged - good)[apart].sum() / len(good))


def run(run: Run) -> dict[str, Any]:
    model, params = model_of(run), run.job.params
    waiting = chosen_traces(run, model).filter(
        purpose=Purpose.WORK, status=Status.OPEN, seats__gt=0, priority__lte=MAX_PRIORITY
    )
    tops: dict[str, list[tuple[float, int]]] = {reason: [] for reason in params["reasons"]}
    seen = 0
    for pk, gaps in _gaps(run, model, waiting):
        seen += 1
        for reason, top in tops.items():
            if gaps[reason] > 0:
                push = heapq.heappush if len(top) < params["count"] else heapq.heappushpop
                push(top, (gaps[reason], -pk))
    ranked = ([(-pk, why) for _gap, pk in sorted(top, reverse=True)] for why, top in tops.items())
    picked: dict[int, str] = {}
    for pk, reason in filter(None, chain.from_iterable(zip_longest(*ranked))):  # in turns
        if len(picked) < params["count"]:
            picked.setdefault(pk, reason)
    with tenant(model.org_id):
        run.progress(1)
        queued = _put_first(model, list(picked))
    return {
        "source": model.name,
        "waiting": seen,
        "queued": len(queued),
        "reasons": dict.fromkeys(tops, 0) | Counter(picked[trace.pk] for trace in queued),
        "traces": [{"pk": t.pk, "id": t.external_id, "reason": picked[t.pk]} for t in queued],
    }


def _gaps(
    run: Run, model: RewardModel, waiting: QuerySet[Trace]
) -> Iterator[tuple[int, dict[str, float]]]:
    rows = model.scores.filter(trace__in=waiting).exclude(lowest=None).select_related("trace")
    with tenant(model.org_id):
        logits, total = gives_logits(model), rows.count()
        everything = Trace.objects.filter(project_id=model.project_id)
        low, high = everything.aggregate(Min("reward"), Max("reward")).values()
    low, high = min(low or 0, 0), max(high or 0, 1)
    done = 0
    steps = ExpressionWrapper(F("trace__total_steps"), IntegerField())
    for batch in sized_batches(model.org_id, rows, steps, 500, BATCH_STEPS):
        with tenant(model.org_id):
            judged = _judges_on([row.trace_id for row in batch])
            run.progress((done := done + len(batch)) / max(total, done) * 0.95)
        for row in batch:
            good, reward = chances(as_array(row.values), logits), row.trace.reward
            against = 0 if reward is None else gap_to_reward(good, (reward - low) / (high - low))
            gaps = (unsureness(good), against, gap_to_judges(good, judged[row.trace_id]))
            yield row.trace_id, dict(zip(REASONS, gaps, strict=True))


def _judges_on(pks: list[int]) -> dict[int, list[list[int | None]]]:
    found = defaultdict(list)
    labels = Annotation.objects.filter(trace_id__in=pks, kind=Kind.MODEL).exclude(
        source__name=PANEL
    )
    for pk, polarities in labels.values_list("trace_id", "current__polarities"):
        found[pk].append(polarities)
    return found


def _put_first(model: RewardModel, pks: list[int]) -> list[Trace]:
    """Those that still wait get the highest ordinary priorities. A sample keeps its places."""
    refuse_under_target(model.project)
    locked = {
        trace.pk: trace
        for trace in lock_traces(model.project_id, pks)
        if trace.seats and trace.priority <= MAX_PRIORITY
    }
    queued = [locked[pk] for pk in pks if pk in locked]
    others = Trace.objects.filter(project_id=model.project_id, seats__gt=0, rank__gte=-MAX_PRIORITY)
    others = others.exclude(pk__in=locked)
    base = others.order_by("rank").values_list("priority", flat=True).first() or 0
    for place, trace in enumerate(queued):
        trace.priority = min(max(base, 0) + len(queued) - place, MAX_PRIORITY)
    Trace.objects.bulk_update(queued, ["priority"], batch_size=500)
    rewind_for(model.project_id, list(locked))
    return queued
