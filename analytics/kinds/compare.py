"""The report that compares groups of traces, with the judges corrected by a random sample."""

from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext

from analytics.kinds.compare_tables import tables
from analytics.scope import Scope
from analytics.stats.bootstrap import Result
from analytics.stats.compare import Comparison, Rollout
from analytics.stats.corrected import MIN_TASKS
from analytics.tables import group_name
from annotations.models import Kind, Sample, SamplePurpose, Source, Status, Trace
from annotations.models.labels import PANELS
from tenants.errors import Invalid, Refused
from tenants.models import Project

__all__ = ["OPTIONS", "SUMMARY", "TITLE", "build", "complete", "tables"]

TITLE = gettext_lazy("Compare agents")
SUMMARY = gettext_lazy("Is one agent better than another? People's labels correct the judges'.")
OPTIONS = ("group_by", "sample", "sources")


def samples_to_compare(project: Project) -> QuerySet[Sample]:
    return Sample.objects.filter(project=project, purpose=SamplePurpose.COMPARE).order_by("-pk")


def judges_to_compare(project: Project) -> QuerySet[Source]:
    """A panel has learned from the sample's labels, so the sample cannot correct it."""
    return Source.objects.filter(project=project, kind=Kind.MODEL).exclude(name__in=PANELS)


def complete(project: Project, options: dict[str, Any]) -> list[int]:
    """Checks the options, and fills in the newest sample. Returns the judges."""
    samples = samples_to_compare(project)
    if "sample" in options and not samples.filter(pk=options["sample"]).exists():
        raise Invalid({"sample": _("This project has no such sample for comparisons.")})
    if "sample" not in options and (newest := samples.first()):
        options["sample"] = newest.pk
    judges = dict(judges_to_compare(project).order_by("name").values_list("name", "pk"))
    for name in options.get("sources", ()):
        if name not in judges:
            text = _("“%s” is not one of this project's judges. A panel cannot be used here.")
            raise Invalid({"sources": text % name})
    return [judges[name] for name in dict.fromkeys(options.get("sources") or judges)]


def build(scope: Scope) -> Result:
    group_by, pk = scope.options.get("group_by", "agent_model"), scope.options.get("sample")
    with scope.reading():
        if not (sample := samples_to_compare(scope.project).filter(pk=pk or 0).first()) and pk:
            raise Refused(_("The sample has been deleted. Draw another, and build a new report."))
        population = set(sample.population) if sample else None
        places = dict(sample.drawn.values_list("trace_id", "position")) if sample else {}
        flagged = set(scope.traces.filter(status=Status.FLAGGED).values_list("pk", flat=True))
        judges = dict(Source.objects.filter(pk__in=scope.chosen).values_list("pk", "name"))
    rollouts, outside = [], 0
    for case in scope.cases(judges, group_by=group_by, categories=True, their_categories=True):
        if population is not None and case.key not in population:
            outside += 1
        elif case.key not in flagged:
            rollouts.append(Rollout.of(case))
            scope.evidence.add(case.key, "group", case.group)
    comparison = Comparison(rollouts, places)
    scope.evidence.set(comparison.waiting, "sample_waiting")
    result: Result = comparison.result() | {
        "group_by": group_by,
        "sources": sorted(judges.values()),
        "sample": pk,
        "tasks": comparison.shape[0],
        "drawn_tasks": sample.size if sample else 0,
        "sampled_tasks": int(comparison.sampled.sum()),
        "waiting_traces": len(comparison.waiting),
        "unjudged_traces": sum(all(j.errors is None for j in one.judges) for one in rollouts),
        "flagged_traces": len(flagged),
        "outside_traces": outside,
    }
    if len(result["groups"]) == 1:
        text = _("All traces are in one group, so nothing is compared. Group by another field.")
        result["warnings"] = [text]
    for number, pair in enumerate(result["differences"]):
        pair["conclusion"] = _conclusion(pair, result)
        with scope.reading():
            firsts = Trace.objects.only("task_id", "task").in_bulk(
                [t["traces"][0] for t in pair["worse"]]
            )
        for place, task in enumerate(pair["worse"]):
            trace = firsts.get(task["traces"][0])
            task["task"] = (trace.task_id or trace.task) if trace else ""
            scope.evidence.set(task["traces"], "worse", number, place)
    return result


def _conclusion(pair: Result, result: Result) -> str:
    rate, words = pair["error_rate"], {side: group_name(pair[side]) for side in ("base", "other")}
    if not result["sample"]:
        return _("Nothing can be concluded from judges alone. Draw a random sample of tasks.")
    if not rate:
        if result["waiting_traces"]:
            return _("Nothing can be concluded yet: people must finish labeling the sample.")
        text = _("Nothing can be concluded yet: each group needs %s sampled tasks. Draw more.")
        return text % MIN_TASKS
    if rate["low"] > 0 or rate["high"] < 0:
        if rate["value"] > 0:
            words = {"other": words["base"], "base": words["other"]}
        least, most = sorted(abs(rate[end]) * 100 for end in ("low", "high"))
        by = f"{least:.1f}" if least == most else f"{least:.1f} – {most:.1f}"
        text = _("%(other)s has fewer wrong steps than %(base)s, by %(by)s percentage points.")
        return text % (words | {"by": by})
    if not (more := pair["more_tasks"]):
        return _("%(other)s and %(base)s have the same share of wrong steps.") % words
    text = _("The sample cannot tell whether %(other)s or %(base)s has fewer wrong steps.") % words
    advice = ngettext(
        "If the difference stays as it is, about %s more labeled task would settle it.",
        "If the difference stays as it is, about %s more labeled tasks would settle it.",
        more,
    )
    return f"{text} {advice % f'{more:,}'}"
