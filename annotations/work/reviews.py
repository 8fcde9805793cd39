"""Reviewing a sample of the votes: accept, correct, or send back."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db import models
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.shortcuts import get_object_or_404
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
from annotations.redacting.records import redact_answer
from annotations.revisions import NewRevision, derive, record_aside, source_of
from annotations.schemes.steps import no_such_step, step_index
from annotations.work import decisions, leases, reviewing, stages
from annotations.work.disputes import decision_on, without_own_work
from annotations.work.editions import next_edition
from annotations.work.eligibility import why_barred
from annotations.work.labelers import lock_labeler
from annotations.work.settle import lock_traces, settle
from tenants import audit, inbox
from tenants.errors import Conflict, Invalid, Stale
from tenants.models import Membership, Project
from tenants.prepared import or_404, save
from tenants.selectors import projects_of

_VOTE = ("assignment__annotation__source", "assignment__annotation__current")
# The review of a voided vote waits again if the voiding is undone.
VOIDED = Q(decision=Decision.PENDING, assignment__annotation__voiding__isnull=False)


def reviews_for(member: Membership, project: Project) -> QuerySet[Review]:
    work = Trace.objects.filter(pk=OuterRef("assignment__trace"), purpose=Purpose.WORK)
    return (
        Review.objects.filter(Exists(without_own_work(member, work)), project=project)
        .exclude(Q(member=member) | VOIDED)
        .select_related("assignment__trace", "revision", "reviewer__user", *_VOTE)
    )


def get_review(member: Membership, project: Project, pk: int) -> Review:
    if Review.objects.filter(project=project, pk=pk, member=member).exists():
        raise PermissionDenied(_("You cannot review your own work."))
    if Review.objects.filter(VOIDED, project=project, pk=pk).exists():
        raise Conflict(_("A lead has voided this answer, so it needs no review."))
    return get_object_or_404(reviews_for(member, project), pk=pk)


def vote_of(review: Review) -> Annotation:
    assert review.assignment.annotation  # only submitted work is reviewed
    return review.assignment.annotation


def _leases(rules: Rules, pk: int | None = None) -> reviewing.Leases:
    found = reviewing.leases_in(rules)
    return found.exclude(review=None) if pk is None else found.filter(review_id=pk)


def next_review(
    rules: Rules, member: Membership, after: int = 0, active_seconds: float = 0
) -> Review | None:
    """The oldest that nobody else has open. `after` passes over some, and gives them back."""
    reviewing.admit(rules, member)
    reviewing.pay_time(rules, member, _leases(rules), active_seconds)
    pending = reviews_for(member, rules.project).filter(decision=Decision.PENDING)
    if after:
        pending.filter(reviewer=member, pk__lte=after).update(reviewer=None)
        leases.end_reviewer_leases(_leases(rules).filter(member=member, review_id__lte=after))
    taken = leases.live_reviewer_leases().filter(review=OuterRef("pk")).exclude(member=member)
    free = pending.filter(~Exists(taken), pk__gt=after).order_by("pk")
    while review := free.select_for_update(of=["self"], no_key=True, skip_locked=True).first():
        if _take(rules, member, review):
            return review
    return None


def _take(rules: Rules, member: Membership, review: Review) -> bool:
    """With the review locked. Someone's lease may have been committed just before the lock."""
    place = (review.assignment.trace_id, review.pk)
    if review.decision != Decision.PENDING or leases.held_by_another(member, *place):
        return False
    review.reviewer = member
    review.save(update_fields=["reviewer"])
    leases.start_reviewer_lease(rules, member, *place)
    return True


def _lock(rules: Rules, member: Membership, pk: int) -> Review:
    found = reviews_for(member, rules.project).select_for_update(of=["self"], no_key=True)
    return get_object_or_404(found, pk=pk)


def hold(rules: Rules, member: Membership, pk: int, active_seconds: float = 0) -> None:
    """Keep `next_review` from handing it to others. It bars nobody: the first decision stands."""
    get_review(member, rules.project, pk)
    with reviewing.ruling(rules, member, _leases(rules, pk), active_seconds):
        review = _lock(rules, member, pk)
        reviewing.pay_time(rules, member, _leases(rules, pk), active_seconds)
        if not _take(rules, member, review):
            raise Conflict(_("Another reviewer has this open, or has already reviewed it."))


class IfDecided(models.TextChoices):
    """What a reviewer chose, having seen that the trace already has a decision."""

    KEEP = "keep"
    REPLACE = "replace"


@dataclass
class ReviewInput:
    comment: str = ""
    step_comments: dict[str, str] | None = None
    revision: int | None = None  # the vote that they read, which its labeler may have changed
    scheme_version: int | None = None  # the configuration whose names their labels use
    if_decided: str | None = None
    based_on: int | None = None  # the revision of the decision that they saw
    active_seconds: float = 0


@contextmanager
def _deciding(
    rules: Rules, member: Membership, pk: int, decision: Decision, given: ReviewInput
) -> Iterator[tuple[Review, Labeler, Trace]]:
    """The body checks the rest before it writes anything."""
    seen = get_review(member, rules.project, pk)
    with reviewing.ruling(rules, member, _leases(rules, pk), given.active_seconds):
        labeler = lock_labeler(rules.project, seen.member)
        trace = or_404(lock_traces(rules.project_id, [seen.assignment.trace_id]))
        review = _lock(rules, member, pk)
        stages.decide(review, decision)
        review.revision, review.reviewer = vote_of(review).current, member
        if given.revision not in (None, review.revision_id):
            current = {
                "revision": review.revision_id,
                "annotations": rules.read(review.revision).content,
            }
            raise Stale(_("The labeler has changed this answer since you opened it."), current)
        if given.scheme_version not in (None, rules.version.number):
            text = _("A lead has changed the labels or questions since you opened this answer.")
            raise Stale(text, {"scheme_version": rules.version.number})
        comments = given.step_comments or {}
        for key in comments:
            if step_index(key, trace.total_steps) is None:
                raise Invalid({f"step_comments.{key}": no_such_step(trace.total_steps)})
        removed = rules.redactor.of_removed
        review.comment, comments = removed.redact(given.comment), removed.redact(comments)
        review.step_comments = {key: text for key, text in comments.items() if text.strip()}
        # Before the body, whose `settle` may take the last of all locks.
        reviewing.pay_time(rules, member, _leases(rules, pk), given.active_seconds)
        yield review, labeler, trace
        review.save()
        reviewing.finish(member, _leases(rules, pk))
        audit.record(member, f"review.{decision}", rules.project, trace=trace.external_id)


def _keeps_decision(rules: Rules, member: Membership, trace: Trace, given: ReviewInput) -> bool:
    """Whether the trace has a decision that stays. Nobody acts on a decided trace unawares."""
    decision = decision_on(trace)
    if decision is None:
        return False
    if given.if_decided is None or given.based_on not in (None, decision.pk):
        shown = decisions.describe(rules, member, decision)
        text = _(
            "%(name)s has already decided this trace, and that decision is its final label. "
            "Say whether to keep or to replace it."
        )
        raise Stale(text % {"name": shown["by"]}, {"decision": shown})
    return given.if_decided == IfDecided.KEEP


def _changed_labels(rules: Rules, review: Review, trace: Trace, answers: Any) -> NewRevision | None:
    content = derive(rules.config, redact_answer(rules.redactor.of_removed, answers), trace.content)
    voted = rules.read(vote_of(review).current).content
    is_same = all(content.get(s.name) == voted.get(s.name) for s in rules.config.schemes)
    return None if is_same else NewRevision(trace.pk, content)


def accept(rules: Rules, member: Membership, pk: int, **details: Any) -> Review:
    """The vote stands, and its labeler can no longer change it."""
    with _deciding(rules, member, pk, Decision.ACCEPTED, ReviewInput(**details)) as (
        review,
        *_rest,
    ):
        return review


def correct(rules: Rules, member: Membership, pk: int, annotations: Any, **details: Any) -> Review:
    """The correction becomes the trace's decision, unless an earlier one is kept.

    The vote stays as its labeler gave it.
    """
    given = ReviewInput(**details)
    with _deciding(rules, member, pk, Decision.CORRECTED, given) as (review, _labeler, trace):
        answer = _changed_labels(rules, review, trace, annotations)
        if answer is None:
            text = _("This is the labeler's answer. Change it, or accept it.")
            raise Invalid({"annotations": text})
        if _keeps_decision(rules, member, trace, given):
            review.correction_id = record_aside(vote_of(review), rules.version, answer, member)
        else:
            decisions.refuse_if_held(member, trace)
            answer.reason = review.summary
            source = source_of(member, rules.project, Kind.ADJUDICATION)
            review.correction_id = decisions.store(rules, member, trace, source, answer)
        return review


def send_back(
    rules: Rules, member: Membership, pk: int, annotations: Any = None, **details: Any
) -> Review:
    """The vote is withdrawn until it returns, so work known to be wrong is never delivered.

    `annotations` are the labels that the reviewer suggests instead.
    """
    given = ReviewInput(**details)
    with _deciding(rules, member, pk, Decision.SENT_BACK, given) as (review, labeler, trace):
        answer = None if annotations is None else _changed_labels(rules, review, trace, annotations)
        if not (review.comment.strip() or review.step_comments or answer):
            raise Invalid({"comment": _("Say what to change, here or on a step.")})
        if given.if_decided == IfDecided.REPLACE:
            text = _("Sending work back cannot replace a decision. Reopen the decision first.")
            raise Invalid({"if_decided": text})
        _keeps_decision(rules, member, trace, given)
        if answer:
            review.correction_id = record_aside(vote_of(review), rules.version, answer, member)
        author, assignment = review.member, review.assignment
        is_here = projects_of(author).filter(pk=rules.project_id).exists()
        can_redo = is_here and not why_barred(author, labeler)
        stages.apply(assignment, stages.SEND_BACK if can_redo else stages.REOPEN)
        next_edition(assignment)
        save(assignment)
        Annotation.objects.filter(pk=vote_of(review).pk).update(counts=False)
        if can_redo:
            url = inbox.address(rules.project, "assignment", assignment.pk)
            text = _("A reviewer sent a trace back to you.")
            inbox.notify([author], rules.project, "rework", text, url)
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
