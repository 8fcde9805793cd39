"""Reviewing a sample of the votes: accept, correct, or send back."""

from datetime import timedelta
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.utils.translation import gettext as _

from annotations.models import (
    Annotation,
    Assignment,
    Decision,
    Kind,
    Labeler,
    Purpose,
    Review,
    Rules,
    Stage,
    Trace,
)
from annotations.revisions import derive
from annotations.schemes.steps import no_such_step, step_index
from annotations.work.clock import elapsed_at_most, log_work
from annotations.work.decisions import adjudicate
from annotations.work.disputes import without_own_work
from annotations.work.labelers import lock_labeler
from annotations.work.settle import lock_traces, settle
from tenants import audit
from tenants.errors import Conflict, Invalid
from tenants.models import Membership, Project
from tenants.roles import LABEL
from tenants.selectors import projects_of

_VOTE = ("assignment__annotation__source", "assignment__annotation__current")


def reviews_for(member: Membership, project: Project) -> QuerySet[Review]:
    work = Trace.objects.filter(pk=OuterRef("assignment__trace"), purpose=Purpose.WORK)
    return (
        Review.objects.filter(Exists(without_own_work(member, work)), project=project)
        .exclude(member=member)
        .select_related("assignment__trace", "revision", "reviewer__user", *_VOTE)
    )


def get_review(member: Membership, project: Project, pk: int) -> Review:
    if Review.objects.filter(project=project, pk=pk, member=member).exists():
        raise PermissionDenied(_("You cannot review your own work."))
    return get_object_or_404(reviews_for(member, project), pk=pk)


def vote_of(review: Review) -> Annotation:
    assert review.assignment.annotation  # only submitted work is reviewed
    return review.assignment.annotation


def _free_for(rules: Rules, member: Membership) -> Q:
    stale = timezone.now() - timedelta(seconds=rules.lease_seconds)
    return Q(reviewer=None) | Q(reviewer=member) | Q(taken_at__lte=stale)


def next_review(rules: Rules, member: Membership, after: int = 0) -> Review | None:
    """The oldest that nobody else has open. `after` passes over some, and gives them back."""
    pending = reviews_for(member, rules.project).filter(decision=Decision.PENDING)
    if after:
        pending.filter(reviewer=member, pk__lte=after).update(reviewer=None, taken_at=None)
    free = pending.filter(_free_for(rules, member), pk__gt=after).order_by("pk")
    review = free.select_for_update(of=["self"], no_key=True, skip_locked=True).first()
    if review:
        review.reviewer, review.taken_at = member, timezone.now()
        review.save(update_fields=["reviewer", "taken_at"])
    return review


def hold(rules: Rules, member: Membership, pk: int, active_seconds: float = 0) -> None:
    """Keep `next_review` from handing it to others. It bars nobody: the first decision stands."""
    review = get_review(member, rules.project, pk)
    free = Review.objects.filter(_free_for(rules, member), pk=pk, decision=Decision.PENDING)
    if not free.update(reviewer=member, taken_at=timezone.now()):
        raise Conflict(_("Another reviewer has this open, or has decided it."))
    _credit(review, member, active_seconds)


def _credit(review: Review, member: Membership, claimed: float) -> None:
    if review.reviewer_id == member.pk and (seconds := elapsed_at_most(claimed, review.taken_at)):
        log_work(review.project_id, member.pk, seconds)


def _decide(
    rules: Rules,
    member: Membership,
    pk: int,
    decision: Decision,
    *,
    comment: str = "",
    step_comments: dict[str, str] | None = None,
    revision: int | None = None,
    active_seconds: float = 0,
) -> tuple[Review, Labeler, Trace]:
    """`revision` is the one that the reviewer read, in case the labeler has changed it since."""
    seen = get_review(member, rules.project, pk)
    labeler = lock_labeler(rules.project, seen.member)
    traces = lock_traces(rules.project_id, [seen.assignment.trace_id])
    review = get_review(member, rules.project, pk)
    if review.decision != Decision.PENDING:
        raise Conflict(_("This work has been reviewed already."))
    review.revision = vote_of(review).current
    if revision not in (None, review.revision_id):
        raise Conflict(_("The labeler has changed this answer. Load it again."))
    total = traces[0].total_steps
    for key in step_comments or {}:
        if step_index(key, total) is None:
            raise Invalid({f"step_comments.{key}": no_such_step(total)})
    _credit(review, member, active_seconds)
    review.decision, review.reviewer, review.decided_at = decision, member, timezone.now()
    review.comment = comment
    review.step_comments = {
        key: text for key, text in (step_comments or {}).items() if text.strip()
    }
    review.save()
    audit.record(member, f"review.{decision}", rules.project, trace=traces[0].external_id)
    return review, labeler, traces[0]


def accept(rules: Rules, member: Membership, pk: int, **details: Any) -> Review:
    """The vote stands, and its labeler can no longer change it."""
    return _decide(rules, member, pk, Decision.ACCEPTED, **details)[0]


def correct(rules: Rules, member: Membership, pk: int, annotations: Any, **details: Any) -> Review:
    """The correction is the trace's adjudication. The vote stays as its labeler gave it."""
    review, _labeler, trace = _decide(rules, member, pk, Decision.CORRECTED, **details)
    if derive(rules.config, annotations, trace.content) == vote_of(review).current.content:
        raise Invalid({"annotations": _("This is the labeler's answer. Change it, or accept it.")})
    adjudicate(rules, member, trace.pk, annotations, review.summary)
    review.correction = trace.annotations.get(kind=Kind.ADJUDICATION, counts=True).current
    review.save(update_fields=["correction"])
    return review


def send_back(rules: Rules, member: Membership, pk: int, **details: Any) -> Review:
    """The vote is withdrawn until it returns, so work known to be wrong is never delivered."""
    review, labeler, trace = _decide(rules, member, pk, Decision.SENT_BACK, **details)
    if not (review.comment.strip() or review.step_comments):
        raise Invalid({"comment": _("Say what to change, here or on a step.")})
    author, assignment = review.member, review.assignment
    is_here = author.is_active and projects_of(author).filter(pk=rules.project_id).exists()
    can_redo = is_here and author.role in LABEL and not labeler.paused
    assignment.stage = Stage.RETURNED if can_redo else Stage.EXPIRED
    assignment.finished_at = None
    assignment.save(update_fields=["stage", "finished_at"])
    Annotation.objects.filter(pk=vote_of(review).pk).update(counts=False)
    settle(rules, [trace])
    return review


def request_reviews(by: Membership, rules: Rules, member: Membership, count: int) -> int:
    """Add someone's latest unreviewed votes to the sample, as after a poor run of gold."""
    lock_labeler(rules.project, member)
    latest = Assignment.objects.filter(
        ~Exists(Review.objects.filter(assignment=OuterRef("pk"))),
        project=rules.project,
        member=member,
        stage=Stage.SUBMITTED,
        annotation__counts=True,
        trace__purpose=Purpose.WORK,
    ).order_by("-pk")
    made = Review.objects.bulk_create(
        Review(project=rules.project, member=member, assignment_id=pk)
        for pk in latest.values_list("pk", flat=True)[:count]
    )
    audit.record(by, "review.requested", rules.project, labeler=member.user.email, count=len(made))
    return len(made)
