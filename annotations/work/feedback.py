"""What labelers are told about their own work. None of it says which traces were gold."""

from dataclasses import dataclass

from django.db.models import Avg, Count, Exists, OuterRef, Q, QuerySet, Sum
from django.utils import timezone

from annotations.audiences import reason_for_labeler
from annotations.models import (
    Assignment,
    Decision,
    Explanation,
    GoldResult,
    Labeler,
    Purpose,
    Qualification,
    Review,
    Revision,
    WorkTime,
)
from annotations.models.queue import WAITING
from tenants.models import Membership, Project
from tenants.selectors import projects_of


def review_of(assignment: Assignment) -> Review | None:
    """The latest decision on this work. It costs no query before the first submit."""
    if assignment.annotation_id is None:
        return None
    decided = assignment.reviews.exclude(decision=Decision.PENDING)
    return decided.select_related("correction__version").order_by("-pk").first()


@dataclass
class Lesson:
    score: float
    given: Revision
    expected: Revision
    explanation: str  # Markdown


def lesson_of(assignment: Assignment) -> Lesson | None:
    """The right answer to a practice trace, once the labeler has given theirs."""
    if assignment.purpose != Purpose.PRACTICE or assignment.annotation_id is None:
        return None
    results = GoldResult.objects.select_related("expected", "assignment__annotation__current")
    result = results.filter(assignment=assignment).first()
    if result is None or result.assignment.annotation is None:
        return None
    written = Explanation.objects.filter(trace_id=assignment.trace_id).first()
    text = (written and written.text) or reason_for_labeler(assignment.member, result.expected)
    return Lesson(result.score, result.assignment.annotation.current, result.expected, text)


def feedback_for(member: Membership, project: Project) -> QuerySet[Review]:
    """The reviews of their work that have something to tell them."""
    silent = Q(comment="", step_comments={}, correction=None)
    reviews = Review.objects.filter(project=project, member=member).exclude(silent)
    return reviews.select_related("assignment__trace", "correction")


def rework_of(member: Membership, project: Project | None = None) -> QuerySet[Review]:
    """Work that was sent back and still waits for them."""
    projects = [project] if project else projects_of(member).filter(archived_at=None)
    later = Review.objects.filter(assignment=OuterRef("assignment"), pk__gt=OuterRef("pk"))
    return (
        Review.objects.filter(project__in=projects, member=member, decision=Decision.SENT_BACK)
        .filter(~Exists(later), assignment__stage__in=WAITING)
        .select_related("project", "assignment__trace")
        .order_by("pk")
    )


@dataclass
class Figures:
    traces: int
    steps: int
    active_seconds: float
    gold_traces: int
    gold_accuracy: float | None
    accepted: int
    corrected: int
    sent_back: int
    paused: str
    qualification: str
    test_score: float | None


def own_figures(member: Membership, project: Project) -> Figures:
    """Gold counts up to last midnight: a figure that moved after a submit would give it away."""
    mine = {"project": project, "member": member}
    midnight = timezone.localtime(timezone=member.org.zone).replace(
        hour=0, minute=0, second=0, microsecond=0
    )
    gold = GoldResult.objects.filter(**mine, purpose=Purpose.GOLD, created_at__lt=midnight)
    work = WorkTime.objects.filter(**mine).aggregate(
        traces=Sum("traces", default=0),
        steps=Sum("steps", default=0),
        active_seconds=Sum("seconds", default=0),
    )
    decisions = dict(Review.objects.filter(**mine).values_list("decision").annotate(Count("pk")))
    labeler = Labeler.objects.filter(**mine).first()
    return Figures(
        **work,
        **gold.aggregate(gold_traces=Count("pk"), gold_accuracy=Avg("score")),
        accepted=decisions.get(Decision.ACCEPTED, 0),
        corrected=decisions.get(Decision.CORRECTED, 0),
        sent_back=decisions.get(Decision.SENT_BACK, 0),
        paused=labeler.paused if labeler else "",
        qualification=labeler.qualification if labeler else Qualification.UNTESTED,
        test_score=labeler.test_score if labeler else None,
    )
