"""Reads about reward models. All of their doors admit only leads."""

from dataclasses import dataclass

from django.db.models import Case, F, JSONField, Q, QuerySet, When
from django.db.models.functions import Cast
from django.shortcuts import get_object_or_404

from annotations.models import RewardModel, Rules, StepScores
from jobs.models import Job
from tenants.models import Project


def models_of(project: Project) -> QuerySet[RewardModel]:
    return RewardModel.objects.filter(project=project)


def get_model(project: Project, pk: int) -> RewardModel:
    return get_object_or_404(models_of(project), pk=pk)


def jobs_of(model: RewardModel, *kinds: str) -> QuerySet[Job]:
    """The newest first."""
    jobs = Job.objects.filter(project_id=model.project_id, kind__in=kinds)
    # Other kinds' parameters may hold text that JSONB refuses.
    jobs = jobs.alias(given=Case(When(kind__in=kinds, then=Cast("params", JSONField()))))
    return jobs.filter(Q(given__contains={"reward_model": model.pk})).order_by("-pk")


def doubts_of(model: RewardModel) -> QuerySet[StepScores]:
    """Final labels that the model contradicts, and that nobody has changed or kept since."""
    standing = model.scores.filter(doubted=F("trace__final")).select_related("trace", "doubted")
    return standing.filter(Q(upheld=None) | ~Q(upheld=F("doubted")))


@dataclass
class DoubtedStep:
    step: int
    label: str | None
    label_name: str | None  # as labelers see it
    score: float | None


def doubted_steps(rules: Rules, scores: StepScores) -> list[DoubtedStep]:
    assert scores.doubted
    labels, scheme = rules.read(scores.doubted).labels, rules.config.step_scheme
    names = {label.value: label.display for label in scheme.labels} if scheme else {}
    values = [(step, labels[step] if labels else None) for step in scores.doubted_steps]
    return [
        DoubtedStep(step, label, names.get(label or "", label), scores.values[step])
        for step, label in values
    ]
