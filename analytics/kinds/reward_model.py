"""The report that holds reward models' scores against the final labels."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
from django.db.models import Exists, OuterRef, QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from analytics.kinds.reward_model_tables import tables
from analytics.scope import Scope
from analytics.stats.bootstrap import Result
from analytics.stats.cases import NO_VALUE
from analytics.stats.reward_model import Comparison, ScoredTrace
from analytics.stats.scores import as_array
from analytics.training import check_export, is_gone, trained_tasks, training_exports
from annotations.models import Origin, RewardModel, StepScores, Trace
from annotations.models.reading import Reading
from annotations.schemes.stored import details_in
from annotations.scores import gives_logits
from tenants.bulk import sized_batches, stored_bytes
from tenants.errors import Invalid, Refused
from tenants.models import Membership, Project

__all__ = ["OPTIONS", "SUMMARY", "TITLE", "build", "check", "tables"]

TITLE = gettext_lazy("Reward model")
SUMMARY = gettext_lazy("How well do a reward model's scores tell good steps from wrong ones?")
OPTIONS = ("source", "sources", "exclude_export", "batch", "search")
MOST_MODELS, EXPORTS_CHECKED = 6, 5
BATCH_BYTES = 2_000_000


def _names(options: dict[str, Any]) -> list[str]:
    first = [options["source"]] if "source" in options else []
    return list(dict.fromkeys([*first, *options.get("sources", [])]))


def check(member: Membership, project: Project, options: dict[str, Any]) -> None:
    if not (names := _names(options)):
        raise Invalid({"source": _("Choose a reward model. If there is none, import its scores.")})
    if len(names) > MOST_MODELS:
        raise Invalid({"sources": _("Compare at most %s reward models at once.") % MOST_MODELS})
    known = RewardModel.objects.filter(project=project).values_list("name", flat=True)
    for name in set(names) - set(known):
        option = "source" if name == options.get("source") else "sources"
        raise Invalid({option: _("This project has no reward model “%s”.") % name})
    if export := options.get("exclude_export"):
        check_export(member, project, export)


def build(scope: Scope) -> Result:
    names, export = _names(scope.options), scope.options.get("exclude_export")
    with scope.reading():
        found = {m.name: m for m in RewardModel.objects.filter(project=scope.project)}
        if missing := [name for name in names if name not in found]:
            raise Refused(_("This project has no reward model “%s”.") % missing[0])
        models = [found[name] for name in names]
        logits = {model.name: gives_logits(model) for model in models}
        left_out = trained_tasks(scope.project, export) if export else set()
    ids, references = {}, set()
    traces = []
    for trace, scored in _read(scope, models, left_out):
        traces.append(scored)
        if scored.scores:
            ids[trace.pk] = trace.external_id
            references |= {trace.pk} if trace.origin == Origin.REFERENCE else set()
            scope.evidence.add(trace.pk, "final")
    result = Comparison(traces, logits).result()
    for checkpoint in result["checkpoints"].values():
        for miss in (miss for listed in checkpoint["misses"].values() for miss in listed):
            miss["id"] = ids[miss["pk"]]
    seen, warnings = _seen_in_training(scope, models, {t.task for t in traces if t.scores})
    return result | {
        "reference_traces": len(references),
        "exclude_export": export,
        "excluded_tasks": len({trace.task for trace in traces} & left_out),
        "trained_on_tasks": seen,
        "warnings": warnings,
    }


def _read(
    scope: Scope, models: list[RewardModel], left_out: set[int]
) -> Iterator[tuple[Trace, ScoredTrace]]:
    """The labeled traces with scores, and those of `left_out` for the baseline to learn from."""
    scores = StepScores.objects.filter(reward_model__in=models)
    traces: QuerySet[Trace] = scope.traces.filter(total_steps__gt=0).exclude(final=None)
    if not left_out:
        traces = traces.filter(Exists(scores.filter(trace=OuterRef("pk"))))
    with scope.reading():
        total, done = traces.count(), 0
    whole, weight = traces.select_related("final", "body"), stored_bytes("body__data")
    for batch in sized_batches(scope.project.org_id, whole, weight, 500, BATCH_BYTES):
        by_trace: dict[int, dict[str, Any]] = {trace.pk: {} for trace in batch}
        with scope.reading():
            rows = scores.filter(trace_id__in=by_trace)
            for pk, name, values in rows.values_list("trace_id", "reward_model__name", "values"):
                by_trace[pk][name] = as_array(values)
            scope.run.progress(0.9 * (done := done + len(batch)) / max(total, done))
        for trace in batch:
            if trace.task_key in left_out:
                yield trace, _scored(scope, trace, {})
            elif len(by_trace[trace.pk]) == len(models):
                yield trace, _scored(scope, trace, by_trace[trace.pk])


def _scored(scope: Scope, trace: Trace, scores: dict[str, Any]) -> ScoredTrace:
    assert trace.final
    final = Reading(trace.final, scope.history.carrier(trace.final.version_id))
    details = details_in(final.config.steps(final.content))
    return ScoredTrace(
        key=trace.pk,
        task=trace.task_key,
        agent=trace.agent_model or NO_VALUE,
        polarities=as_array(final.polarities or [None] * trace.total_steps),
        calls=np.array([bool(step.calls) for step in trace.content.steps]),
        scores=scores,
        outcome=final.outcome,
        categories={
            int(at): d["error_category"] for at, d in details.items() if d.get("error_category")
        },
    )


def _seen_in_training(
    scope: Scope, models: list[RewardModel], tasks: set[int]
) -> tuple[int, list[str]]:
    """The most tested tasks that a model is known to have trained on, and what to warn of."""
    known = _(
        "%(name)s was trained on %(seen)s of these %(tasks)s tasks, so its figures are too good. "
        "Build the report again, leaving out export %(export)s."
    )
    possible = _(
        "Export %(export)s holds %(seen)s of these %(tasks)s tasks for training. "
        "If %(name)s was trained on it, its figures are too good: leave that export out."
    )
    gone = _(
        "%(name)s was trained on export %(export)s, which no longer exists. "
        "If it held some of these tasks, the figures are too good."
    )

    def overlap(name: str, export: int) -> dict[str, Any]:
        seen = len(tasks & trained_tasks(scope.project, export))
        return {"name": name, "export": export, "seen": seen, "tasks": len(tasks)}

    with scope.reading():
        overlaps = [overlap(model.name, model.trained_on) for model in models if model.trained_on]
        warnings = [known % facts for facts in overlaps if facts["seen"]]
        warnings += [gone % facts for facts in overlaps if is_gone(scope.project, facts["export"])]
        unknown = ", ".join(model.name for model in models if not model.trained_on)
        if unknown and "exclude_export" not in scope.options and (by := scope.run.job.created_by):
            latest = training_exports(by, scope.project)[:EXPORTS_CHECKED]
            suspects = (overlap(unknown, export) for export, _title in latest)
            warnings += islice((possible % facts for facts in suspects if facts["seen"]), 1)
    return max((facts["seen"] for facts in overlaps), default=0), warnings
