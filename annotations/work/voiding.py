"""Voiding one person's votes, and restoring them. Nothing is deleted, and pay does not change."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet

from annotations.models import (
    Annotation,
    Assignment,
    Flag,
    Kind,
    Origin,
    Purpose,
    Rules,
    Source,
    Stage,
    Status,
    Trace,
    Voiding,
)
from annotations.models.traces import RELEASED
from annotations.models.voidings import Voter
from annotations.work import stages
from annotations.work.settle import settle
from tenants.models import Membership, Project


def sources_of(project: Project, voter: Voter) -> QuerySet[Source]:
    """Labels imported under their address have no member until they first ask for work."""
    if isinstance(voter, Source):
        theirs = Q(pk=voter.pk)
    else:
        theirs = Q(member=voter) | Q(member=None, name__iexact=voter.user.email)
    return Source.objects.filter(theirs, project=project, kind=Kind.HUMAN)


def _answers(project: Project, voter: Voter, since: datetime | None) -> QuerySet[Annotation]:
    """An answer has the date of its last change."""
    found = Annotation.objects.filter(source__in=sources_of(project, voter), voiding=None)
    return found.filter(current__created_at__gte=since) if since else found


def votes_of(project: Project, voter: Voter, since: datetime | None) -> QuerySet[Annotation]:
    return _answers(project, voter, since).filter(counts=True)


def to_void(voiding: Voiding) -> QuerySet[Annotation]:
    """Their votes, and their answers to gold, which would otherwise stand out to them as gold."""
    gold = Assignment.objects.filter(
        annotation=OuterRef("pk"), purpose=Purpose.GOLD, stage=Stage.SUBMITTED
    )
    return _answers(voiding.project, voiding.voter, voiding.since).filter(
        Q(counts=True) | Exists(gold), created_at__lte=voiding.created_at
    )


@dataclass
class Reach:
    """What voiding would touch now."""

    votes: int
    undecided: int  # traces that open again, unless enough other votes remain
    final_labels: int  # those of them whose final label rests on the votes
    decided: int  # traces whose decision stays
    set_aside: int  # traces that have since become gold, practice or test. Their answer stays.
    released: int  # the `final_labels` that are in a released or accepted batch


def reach_of(project: Project, voter: Voter, since: datetime | None) -> Reach:
    is_work, is_decided = Q(trace__purpose=Purpose.WORK), Q(trace__origin=Origin.ADJUDICATED)
    is_agreed = is_work & Q(trace__origin=Origin.AGREED)
    return Reach(
        **votes_of(project, voter, since).aggregate(
            votes=Count("pk"),
            undecided=Count("pk", filter=is_work & ~is_decided & Q(trace__flag="")),
            final_labels=Count("pk", filter=is_agreed),
            decided=Count("pk", filter=is_work & is_decided),
            set_aside=Count("pk", filter=~is_work),
            released=Count("pk", filter=is_agreed & Q(trace__batch__state__in=RELEASED)),
        )
    )


def void(rules: Rules, voiding: Voiding, traces: Sequence[Trace]) -> None:
    """On locked traces. Their seats go to other people; decisions and gold results stay."""
    answers = to_void(voiding).filter(trace__in=traces)
    voted = list(answers.filter(counts=True).values_list("trace_id", flat=True))
    answers.update(voiding=voiding, was_vote=F("counts"), counts=False)
    pks = set(voted)
    traces = [trace for trace in traces if trace.pk in pks]
    if voiding.member:
        _keep_away(rules, voiding.member, pks)
    settle(rules, traces)
    reopened = sum((t.purpose, t.status) == (Purpose.WORK, Status.OPEN) for t in traces)
    Voiding.objects.filter(pk=voiding.pk).update(
        voided=F("voided") + len(voted), reopened=F("reopened") + reopened
    )


def _keep_away(rules: Rules, member: Membership, trace_pks: set[int]) -> None:
    """An imported vote has no submitted assignment that would keep the queue from serving it."""
    theirs = Assignment.objects.filter(trace_id__in=trace_pks, member=member)
    stages.apply_to_all(theirs.filter(purpose=Purpose.WORK), stages.RELEASE)
    new = {"project": rules.project, "version": rules.version, "stage": stages.RELEASE.target}
    Assignment.objects.bulk_create(
        Assignment(trace_id=pk, member=member, **new)
        for pk in sorted(trace_pks - set(theirs.values_list("trace_id", flat=True)))
    )


def restore(
    rules: Rules, voiding: Voiding, traces: Sequence[Trace], rejected: Collection[int] = ()
) -> None:
    """On locked traces. Votes that others have given since stay too, so a dispute may follow.

    The client has `rejected` some traces since, which withdrew all of their earlier votes.
    """
    answers = voiding.annotations.filter(trace__in=traces)
    answers.filter(trace__in=rejected).update(was_vote=False)
    voted = list(answers.filter(was_vote=True).values_list("trace_id", flat=True))
    answers.update(voiding=None, counts=F("was_vote"), was_vote=False)
    pks = set(voted)
    traces = [trace for trace in traces if trace.pk in pks]
    for trace in traces:
        if trace.flag == Flag.SKIPPED:  # It comes back if a seat is still free.
            trace.flag = ""
    settle(rules, traces)
    Voiding.objects.filter(pk=voiding.pk).update(restored=F("restored") + len(voted))


def relabeled(voiding: Voiding) -> int:
    """On how many of its traces someone else has voted since."""
    later = Annotation.objects.filter(
        trace=OuterRef("trace"), kind=Kind.HUMAN, counts=True, created_at__gt=voiding.created_at
    )
    return voiding.annotations.filter(Exists(later), was_vote=True).count()
