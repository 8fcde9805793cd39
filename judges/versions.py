"""A judge's prompt versions, and which traces each has answered."""

from collections.abc import Iterable
from typing import Any

from django.db.models import BigIntegerField, Exists, Max, OuterRef, Q, QuerySet, Sum
from django.db.models.functions import Abs, Mod
from django.db.models.lookups import LessThan
from django.http import Http404

from annotations.models import Annotation, Rules, SchemeVersion, Trace
from annotations.schemes import Config
from judges.models import Judge, JudgeRun, Reply
from judges.prompt import request_for
from judges.replies import ReplyStatus
from judges.sampling import at_most_some
from judges.selectors import project_prompt, step_scheme

HELD_OUT_TENTHS = 3
LABELED_TRACES = 200  # that a version is tested on
TRIAL_TRACES = 5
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
    used = SchemeVersion.objects.filter(pk__in=same.values("version"))
    alike = [version for version in used if asks_alike(version, rules.version)]
    return same.filter(version__in=alike).aggregate(last=Max("prompt_version"))["last"]


def asks_alike(used: SchemeVersion, present: SchemeVersion) -> bool:
    """Whether a judge can tell no difference, as after a new question or colour."""

    def asked(config: Config) -> object:
        scheme = step_scheme(config)
        return scheme.mode, request_for("", config, scheme, {}, range(1)).messages

    return present.config.step_scheme is not None and asked(used.config) == asked(present.config)


def versions_used(replies: Iterable[Reply]) -> dict[int, SchemeVersion]:
    """By run: the configuration whose names its answers have."""
    runs = JudgeRun.objects.filter(pk__in={reply.run_id for reply in replies})
    pks = dict(runs.values_list("pk", "version"))
    versions = SchemeVersion.objects.in_bulk(set(pks.values()))
    return {run: versions[pk] for run, pk in pks.items()}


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
    labeled = at_most_some(traces.filter(final__isnull=False)).order_by("draw", "pk")
    return list(labeled.values_list("pk", flat=True)[:LABELED_TRACES])


def trial_sample(traces: QuerySet[Trace]) -> list[int]:
    """The same traces each time, and first those with a final label that may be shown."""
    shown = labeled_sample(traces.exclude(HELD_OUT))[:TRIAL_TRACES]
    rest = at_most_some(traces.exclude(pk__in=shown)).alias(held_out=HELD_OUT)
    others = rest.order_by("held_out", "draw").values_list("pk", flat=True)
    return [*shown, *others[: TRIAL_TRACES - len(shown)]]
