"""Turning the traces that a client has rejected into rework."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from django.conf import settings
from django.db.models import F
from django.utils.module_loading import import_string

from annotations.models import (
    Annotation,
    Assignment,
    Decision,
    Kind,
    Purpose,
    Review,
    Rules,
    Stage,
    Trace,
)
from annotations.work import leases, reviewing, stages
from annotations.work.eligibility import why_barred
from annotations.work.labelers import lock_labeler
from annotations.work.settle import lock_traces, settle
from tenants.selectors import people_in, projects_of


class Objection(NamedTuple):
    comment: str
    step_comments: dict[str, str]  # by step index


def objection_to(assignment: Assignment) -> Objection | None:
    """What the client said against an earlier label, for whoever labels the trace as work.

    On gold or a test it would give the answer away.
    """
    if assignment.purpose != Purpose.WORK or not assignment.trace.was_rejected:
        return None
    found: Objection | None = import_string(settings.STANDING_OBJECTION)(assignment.trace)
    return found


def send_back_rejected(rules: Rules, objections: Mapping[int, Objection]) -> Counter[int]:
    """Withdraws each trace's votes and its decision, and returns each vote to its labeler.

    The seat of someone who cannot redo their work, or of an imported vote, goes to the queue.
    Returns how many traces each member got back.
    """
    votes = Assignment.objects.filter(
        trace__in=objections, purpose=Purpose.WORK, stage=Stage.SUBMITTED, annotation__counts=True
    )
    able = set()
    for member in people_in(rules.org_id).filter(pk__in=votes.values("member")).order_by("pk"):
        labeler = lock_labeler(rules.project, member)
        if projects_of(member).filter(pk=rules.project_id) and not why_barred(member, labeler):
            able.add(member.pk)
    traces = lock_traces(rules.project_id, objections)
    returned = list(votes.annotate(vote=F("annotation__current")).only("trace", "member"))
    rows = Assignment.objects.filter(pk__in=[assignment.pk for assignment in returned])

    waiting = Review.objects.filter(assignment__in=rows, decision=Decision.PENDING)
    pending = {review.assignment_id: review for review in waiting.select_for_update(no_key=True)}
    leases.end_reviewer_leases(reviewing.leases_in(rules).filter(review__in=pending.values()))
    for assignment in returned:
        review = pending.get(assignment.pk) or Review(
            project_id=rules.project_id, assignment_id=assignment.pk, member_id=assignment.member_id
        )
        stages.decide(review, Decision.SENT_BACK)
        review.reviewer, review.from_client, review.revision_id = None, True, assignment.vote
        review.comment, review.step_comments = objections[assignment.trace_id]
        review.save()

    # A page that still shows the submitted answer is out of date.
    newer = {"edition": F("edition") + 1, "writer": ""}
    stages.apply_to_all(rows.filter(member__in=able), stages.SEND_BACK, **newer)
    stages.apply_to_all(rows, stages.REOPEN, **newer)
    said = Annotation.objects.filter(trace__in=traces, kind__in=(Kind.HUMAN, Kind.ADJUDICATION))
    said.update(counts=False)
    Trace.objects.filter(pk__in=[trace.pk for trace in traces]).update(was_rejected=True)
    settle(rules, traces)
    return Counter(one.member_id for one in returned if one.member_id in able)
