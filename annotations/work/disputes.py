"""Disputes, and the decisions that overruled a labeler."""

from collections.abc import Iterable
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils.translation import gettext as _

from annotations.audiences import reason_for_labeler
from annotations.models import (
    Annotation,
    Assignment,
    Kind,
    Origin,
    Purpose,
    Revision,
    Status,
    Trace,
)
from annotations.visibility import get_trace
from tenants.models import Membership, Project
from tenants.roles import Role


def without_own_work(member: Membership, traces: QuerySet[Trace]) -> QuerySet[Trace]:
    """A reviewer never rules on a trace that was served to them. A lead may have to."""
    if member.role != Role.REVIEWER:
        return traces
    held = Assignment.objects.filter(trace=OuterRef("pk"), member=member)
    # Labels imported under their address have no member until they first ask for work.
    theirs = Q(source__member=member) | Q(source__name__iexact=member.user.email)
    voted = Annotation.objects.filter(theirs, trace=OuterRef("pk"), kind=Kind.HUMAN)
    return traces.filter(~Exists(held), ~Exists(voted))


def may_rule_on(member: Membership, trace: Trace) -> bool:
    others = without_own_work(member, Trace.objects.filter(pk=trace.pk))
    return member.role != Role.REVIEWER or others.exists()


def refuse_own_work(member: Membership, trace: Trace) -> None:
    if not may_rule_on(member, trace):
        raise PermissionDenied(_("You cannot decide a trace that was given to you to label."))


def get_trace_to_decide(member: Membership, project: Project, pk: int) -> Trace:
    trace = get_trace(member, project, pk)
    refuse_own_work(member, trace)
    return trace


def disputes_for(member: Membership, project: Project) -> QuerySet[Trace]:
    disputed = Trace.objects.filter(project=project, status=Status.DISPUTED, purpose=Purpose.WORK)
    return without_own_work(member, disputed)


def decision_on(trace: Trace) -> Revision | None:
    """The decision in force, also while a flag keeps it from being the final label."""
    decided = trace.annotations.filter(kind=Kind.ADJUDICATION, counts=True).order_by("current_id")
    found = decided.select_related("source", "current__version").last()
    if found:
        found.current.annotation = found
    return found.current if found else None


def overruled(member: Membership, project: Project) -> QuerySet[Annotation]:
    """This person's votes from which the adjudication in force differs."""
    edited = Q(current__has_edits=True) | Q(trace__final__has_edits=True)
    differs = (
        ~Q(current__labels=F("trace__final__labels"))
        | ~Q(current__outcome=F("trace__final__outcome"))
        | edited & ~Q(current__content=F("trace__final__content"))
    )
    votes = Annotation.objects.filter(
        source__project=project,
        source__member=member,
        kind=Kind.HUMAN,
        counts=True,
        trace__origin=Origin.ADJUDICATED,
    ).select_related("trace__final__version", "current__version")
    # Postgres can compare answers of one version. Across versions, names may have changed.
    one_version = Q(current__version_id=F("trace__final__version_id"))
    across = [vote.pk for vote in votes.filter(~one_version).iterator(100) if _differs(vote)]
    return votes.filter(one_version & differs | Q(pk__in=across))


def _differs(vote: Annotation) -> bool:
    """From the decision, in what both of them were asked."""
    decision = vote.trace.final
    assert decision
    version = max(vote.current.version, decision.version, key=lambda one: one.number)
    own, decided = version.read(vote.current), version.read(decision)
    pairs = ((own.labels, decided.labels), (own.outcome, decided.outcome))
    return any(one and other and one != other for one, other in pairs) or (
        own.config.edits(own.content) != own.config.edits(decided.content)
    )


def with_reasons(member: Membership, votes: Iterable[Annotation]) -> list[Any]:
    """Overruled votes, each with the `reason` of the decision as far as they may read it."""
    found: list[Any] = list(votes)
    for vote in found:
        vote.reason = reason_for_labeler(member, vote.trace.final)
    return found
