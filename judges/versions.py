"""A judge's prompt versions, and which traces each has answered."""

from typing import Any

from django.db.models import BigIntegerField, Exists, Max, OuterRef, Q, QuerySet, Sum
from django.db.models.functions import Abs, Mod
from django.db.models.lookups import LessThan
from django.http import Http404

from annotations.models import Annotation, Rules, Trace
from judges.models import Judge, JudgeRun, Reply
from judges.replies import ReplyStatus
from judges.selectors import project_prompt

HELD_OUT_TENTHS = 3
LABELED_TRACES = 200  # that a version is tested on
MOST_VERSIONS = 100  # that are listed
# A task's key is a hash, so a task stays on its side whatever is imported or labeled later.
HELD_OUT = LessThan(Abs(Mod("task_key", 10, output_field=BigIntegerField())), HELD_OUT_TENTHS)


def is_held_out(trace: Trace) -> bool:
    return abs(trace.task_key) % 10 < HELD_OUT_TENTHS


def prompt_of(rules: Rules, judge: Judge) -> str:
    return judge.prompt or project_prompt(rules)


def current_version(rules: Rules, judge: Judge) -> int | None:
    """The number of the judge's present settings, if they have ever run."""
    same = judge.runs.filter(prompt=prompt_of(rules, judge), model=judge.model)
    numbers = same.filter(version=rules.version).values_list("prompt_version", flat=True)
    return numbers.order_by("pk").last()


def next_version(judge: Judge) -> int:
    return (judge.runs.aggregate(number=Max("prompt_version"))["number"] or 0) + 1


def last_run_of(judge: Judge, number: int) -> JudgeRun:
    run = judge.runs.filter(prompt_version=number).select_related("version").order_by("pk").last()
    if run is None:
        raise Http404
    return run


def versions_of(rules: Rules, judge: Judge) -> list[dict[str, Any]]:
    """The newest first."""
    totals = judge.runs.values("prompt_version").annotate(last=Max("pk"), spent=Sum("tokens"))
    rows = list(totals.order_by("-prompt_version")[:MOST_VERSIONS])
    runs = judge.runs.select_related("version").in_bulk([row["last"] for row in rows])
    current = current_version(rules, judge)
    return [
        {
            "number": run.prompt_version,
            "is_current": run.prompt_version == current,
            "model": run.model,
            "prompt": run.prompt,
            "scheme_version": run.version.number,
            "tokens": int(row["spent"]),
            "last_run_at": run.created_at,
        }
        for row in rows
        for run in [runs[row["last"]]]
    ]


def replies_of(judge: Judge, number: int | None) -> QuerySet[Reply]:
    runs = judge.runs.filter(Q(trial=False) | Q(labeled=True), prompt_version=number or 0)
    return Reply.objects.filter(run__in=runs)


def answers_of(judge: Judge, number: int | None) -> QuerySet[Reply]:
    return replies_of(judge, number).filter(status=ReplyStatus.ANSWERED, answer__isnull=False)


def on_this_trace(replies: QuerySet[Reply]) -> Exists:
    return Exists(replies.filter(trace=OuterRef("pk")))


def has_labels_of(judge: Judge, number: int | None) -> Exists:
    """Whether the judge's stored labels of a trace are this version's."""
    stored = Annotation.objects.filter(
        source=judge.source_id, trace=OuterRef("trace"), current=OuterRef("revision_pk")
    )
    return on_this_trace(replies_of(judge, number).filter(Exists(stored)))


def labeled_sample(traces: QuerySet[Trace]) -> list[int]:
    """The same traces for every version, for as long as no more are labeled."""
    labeled = traces.filter(final__isnull=False).order_by("draw", "pk")
    return list(labeled.values_list("pk", flat=True)[:LABELED_TRACES])
