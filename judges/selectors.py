"""Reads about judges and triage. All of their doors admit only leads."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import Count, F, Q, QuerySet
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _

from annotations.guidelines.services import current_guidelines
from annotations.models import Kind, RewardModel, Rules, Source, Trace
from annotations.models.labels import PANELS
from annotations.rules import rules_of
from annotations.schemes import Config, StepScheme
from jobs.models import Job
from judges.models import Judge, JudgeRun, PanelScore
from judges.prompt import default_prompt
from judges.replies import ReplyStatus
from judges.sampling import part_of
from tenants.errors import Conflict
from tenants.models import Project


def step_scheme(config: Config) -> StepScheme:
    if config.step_scheme is None:
        raise Conflict(_("Judges label steps, and this project has no step labels."))
    return config.step_scheme


def project_prompt(rules: Rules) -> str:
    guidelines = current_guidelines(rules.project)
    text = guidelines.text if guidelines else ""
    return default_prompt(rules.config, step_scheme(rules.config), text)


def judges_of(project: Project) -> QuerySet[Judge]:
    return Judge.objects.filter(project=project).select_related("source")


def get_judge(project: Project, pk: int) -> Judge:
    return get_object_or_404(judges_of(project), pk=pk)


def locked_judge(project: Project, pk: int) -> Judge:
    """To change its settings, without undoing a change that is being saved."""
    return get_object_or_404(judges_of(project).select_for_update(of=["self"], no_key=True), pk=pk)


def runs_of(project: Project) -> QuerySet[JudgeRun]:
    runs = JudgeRun.objects.filter(project=project)
    return runs.select_related("job__org", "job__project", "judge__source", "version")


def get_run(project: Project, pk: int) -> JudgeRun:
    return get_object_or_404(runs_of(project), pk=pk)


def reply_counts(run: JudgeRun) -> dict[str, int]:
    if run.counts is None:
        return counted_replies(run)
    return {status.value: run.counts[status] for status in ReplyStatus}


def counted_replies(run: JudgeRun) -> dict[str, int]:
    counts = dict(run.replies.values_list("status").annotate(Count("pk")))
    return {status.value: counts.get(status, 0) for status in ReplyStatus}


def model_sources(project: Project) -> QuerySet[Source]:
    return Source.objects.filter(project=project, kind=Kind.MODEL).order_by("name")


def labeled_by(project: Project, source: Source) -> tuple[int, bool]:
    """How many traces have its labels, and whether that is exact."""
    said = Q(annotations__source=source, annotations__current__polarities__overlap=[-1, 0, 1])
    part = part_of(project, Trace.objects.filter(said))
    return part.scaled(part.size), part.is_all


def panel_members(project: Project) -> QuerySet[Source]:
    return model_sources(project).exclude(name__in=PANELS)


def panel_choices(project: Project) -> list[str]:
    """The names that `sources` may hold: judges, then reward models."""
    scorers = RewardModel.objects.filter(project=project).order_by("name")
    return list(dict.fromkeys(names_of(panel_members(project), scorers)))


def names_of(judges: Iterable[Source], scorers: Iterable[RewardModel]) -> list[str]:
    return [judge.name for judge in judges] + [scorer.name for scorer in scorers]


def members_named(project: Project, names: list[str]) -> tuple[list[Source], list[RewardModel]]:
    """With no names, every judge. A reward model may have been trained on the labels."""
    if not names:
        return list(panel_members(project)), []
    scorers = RewardModel.objects.filter(project=project, name__in=names).order_by("name")
    return list(panel_members(project).filter(name__in=names)), list(scorers)


def triage_jobs(project: Project) -> QuerySet[Job]:
    return Job.objects.filter(project=project, kind="triage").order_by("-pk")


def scores_of(project: Project) -> QuerySet[PanelScore]:
    return PanelScore.objects.filter(project=project).select_related("trace", "revision", "doubted")


def doubts_of(project: Project) -> QuerySet[PanelScore]:
    """Final labels that the panel contradicts, and that nobody has changed or kept since."""
    standing = scores_of(project).filter(doubted=F("trace__final"))
    return standing.filter(Q(upheld=None) | ~Q(upheld=F("doubted")))


@dataclass
class Doubt:
    step: int
    final: str | None
    panel: str | None
    confidence: float


def doubted_steps(score: PanelScore, rules: Rules | None = None) -> list[Doubt]:
    rules = rules or rules_of(score.trace.project)
    finals = rules.read(score.doubted).labels if score.doubted else []
    panel = rules.read(score.revision).labels
    return [
        Doubt(step, finals[step], panel[step], score.confidences[step])
        for step in score.doubted_steps
        if finals
    ]
