"""What a lead sees: each person's status, and the traces that have a known answer."""

from dataclasses import dataclass

from django.db.models import Avg, Count, OuterRef, Prefetch, Q, QuerySet, Subquery
from django.shortcuts import get_object_or_404

from annotations.models import (
    Assignment,
    Decision,
    GoldResult,
    Labeler,
    Purpose,
    Review,
    Stage,
    Trace,
)
from annotations.models.queue import HOLDING, ONBOARDING
from annotations.work.known_answers import has_answer
from tenants.models import Membership, Project
from tenants.roles import LABEL
from tenants.selectors import members_of


@dataclass
class LabelerStatus:
    member: Membership
    labeler: Labeler  # unsaved for someone who has not begun
    gold_traces: int = 0
    gold_accuracy: float | None = None
    accepted: int = 0
    corrected: int = 0
    sent_back: int = 0
    holds: int = 0  # unfinished traces


def people_in(project: Project) -> QuerySet[Membership]:
    """Those who may label in it, and those who have."""
    let_in = members_of(project).filter(role__in=LABEL).values("pk")
    began = Labeler.objects.filter(project=project).values("member")
    return Membership.objects.filter(Q(pk__in=let_in) | Q(pk__in=began)).select_related("user")


def get_person(project: Project, pk: int) -> Membership:
    return get_object_or_404(people_in(project), pk=pk)


def statuses(project: Project, people: list[Membership]) -> list[LabelerStatus]:
    theirs = {"project": project, "member__in": people}
    labelers = {labeler.member_id: labeler for labeler in Labeler.objects.filter(**theirs)}
    rows = {
        person.pk: LabelerStatus(person, labelers.get(person.pk) or Labeler()) for person in people
    }
    gold = GoldResult.objects.filter(**theirs, purpose=Purpose.GOLD)
    for pk, count, mean in gold.values_list("member").annotate(Count("pk"), Avg("score")):
        rows[pk].gold_traces, rows[pk].gold_accuracy = count, mean
    decided = Review.objects.filter(**theirs).exclude(decision=Decision.PENDING)
    for pk, decision, count in decided.values_list("member", "decision").annotate(Count("pk")):
        setattr(rows[pk], decision, count)
    held = Assignment.objects.filter(**theirs, stage__in=HOLDING).exclude(purpose__in=ONBOARDING)
    for pk, count in held.values_list("member").annotate(Count("pk")):
        rows[pk].holds = count
    return list(rows.values())


def set_aside_in(project: Project, purpose: str = "") -> QuerySet[Trace]:
    """Gold, practice and test traces. One that nearly everyone fails may have a wrong answer."""
    traces = Trace.objects.filter(project=project).exclude(purpose=Purpose.WORK)
    results = GoldResult.objects.filter(assignment__trace=OuterRef("pk")).values(
        "assignment__trace"
    )
    flags = Prefetch("assignments", Assignment.objects.filter(stage=Stage.FLAGGED), "flags")
    return (
        (traces.filter(purpose=purpose) if purpose else traces)
        .select_related("explanation")
        .prefetch_related(flags)
        .annotate(
            has_answer=has_answer(),
            answers=Subquery(results.annotate(n=Count("pk")).values("n")),
            accuracy=Subquery(results.annotate(mean=Avg("score")).values("mean")),
        )
    )
