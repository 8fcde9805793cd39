"""Running the judges that a rule names on its traces, within a budget for each day."""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet, Sum
from django.utils import timezone

from annotations.rules import rules_of
from jobs.models import State
from judges.models import Judge, JudgeRun, Reply
from judges.services import start_run
from live.models import Arrival, ArrivalRule
from tenants.errors import Refused
from tenants.models import Project

TRACES_PER_RUN = 500
BETWEEN_RUNS, AFTER_TROUBLE = timedelta(minutes=1), timedelta(minutes=30)


def judge_arrivals() -> None:
    """For the current tenant. What a day's budget leaves out is judged on a later day."""
    rules = ArrivalRule.objects.filter(project__archived_at=None).exclude(judges=[])
    for rule in rules.select_related("project__org").order_by("position"):
        for judge in judges_of(rule):
            if (budget := _budget_now(rule, judge)) and (pks := _unjudged(rule, judge)):
                try:
                    with transaction.atomic():
                        start_run(
                            None, rules_of(rule.project), judge, token_budget=budget, only=pks
                        )
                except Refused:  # It is running, or cannot run as it is set up. Its page says why.
                    continue


def judges_of(rule: ArrivalRule) -> QuerySet[Judge]:
    named = Judge.objects.filter(project=rule.project_id, source__name__in=rule.judges)
    return named.select_related("source")


def _midnight(project: Project) -> datetime:
    now = timezone.localtime(timezone=project.org.zone)
    return now.replace(hour=0, minute=0, second=0, microsecond=0)


def _runs_today(rule: ArrivalRule, judge: Judge) -> QuerySet[JudgeRun]:
    return judge.runs.filter(job__created_by=None, created_at__gte=_midnight(rule.project))


def spent_today(rule: ArrivalRule, judge: Judge) -> int:
    """By the runs of all rules, and not those that a person started."""
    return int(_runs_today(rule, judge).aggregate(tokens=Sum("tokens", default=0))["tokens"])


def _budget_now(rule: ArrivalRule, judge: Judge) -> int:
    left = max((rule.daily_tokens or 0) - spent_today(rule, judge), 0)
    last = _runs_today(rule, judge).select_related("job").order_by("pk").last()
    if last is None:
        return left
    was_too_little = (last.job.result or {}).get("out_of_budget")
    if was_too_little and left <= (last.token_budget or 0) - last.tokens:
        return 0
    pause = AFTER_TROUBLE if last.job.state in (State.FAILED, State.CANCELLED) else BETWEEN_RUNS
    return left if last.created_at + pause <= timezone.now() else 0


def _unjudged(rule: ArrivalRule, judge: Judge) -> list[int]:
    """The newest first, so that a backlog does not hold up today's traces."""
    asked = Exists(
        Reply.objects.filter(run__judge=judge, run__trial=False, trace=OuterRef("trace"))
    )
    arrivals = Arrival.objects.filter(~asked, rule=rule, trace__isnull=False).order_by("-pk")
    return sorted(set(arrivals.values_list("trace", flat=True)[:TRACES_PER_RUN]))
