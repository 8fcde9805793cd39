"""Writing scores, and what the jobs of a reward model share."""

from collections.abc import Mapping, Sequence

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from annotations.models import RewardModel, StepScores, Trace
from annotations.search.narrowing import narrow
from annotations.work.settle import lock_traces
from jobs.runner import Run
from tenants.errors import Refused
from tenants.rls import tenant

Scores = Sequence[float | None]


def model_of(run: Run) -> RewardModel:
    with tenant(run.job.org_id):
        models = RewardModel.objects.select_related("project")
        if model := models.filter(pk=run.job.params["reward_model"]).first():
            return model
    raise Refused(_("The reward model was deleted."))


def chosen_traces(run: Run, model: RewardModel) -> QuerySet[Trace]:
    """Those that match the job's filter."""
    traces = Trace.objects.filter(project=model.project, total_steps__gt=0)
    with tenant(model.org_id):
        assert run.job.created_by
        return narrow(run.job.created_by, model.project, traces, run.job.params["search"])


def store_scores(model: RewardModel, by_trace: Mapping[int, Scores]) -> tuple[int, int]:
    """How many traces got new scores, and how many had these already."""
    present = [trace.pk for trace in lock_traces(model.project_id, by_trace)]
    stored = dict(model.scores.filter(trace_id__in=present).values_list("trace_id", "values"))
    rows = []
    for pk in present:
        if (values := list(by_trace[pk])) != stored.get(pk):
            given = [value for value in values if value is not None]
            ends = {"lowest": min(given, default=None), "highest": max(given, default=None)}
            rows.append(StepScores(reward_model=model, trace_id=pk, values=values, **ends))
    StepScores.objects.bulk_create(
        rows,
        update_conflicts=True,
        unique_fields=["reward_model", "trace"],
        update_fields=["values", "lowest", "highest", "doubted", "doubted_steps"],
    )
    return len(rows), len(present) - len(rows)
