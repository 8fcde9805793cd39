"""Disputes, and the decisions that overruled a labeler."""

from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from annotations.models import Annotation, Assignment, Kind, Origin, Purpose, Status, Trace
from annotations.models.labels import Hearing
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


def disputes_for(member: Membership, project: Project) -> QuerySet[Trace]:
    disputed = Trace.objects.filter(project=project, status=Status.DISPUTED, purpose=Purpose.WORK)
    return without_own_work(member, disputed)


def live_hearings() -> QuerySet[Hearing]:
    return Hearing.objects.filter(expires_at__gt=timezone.now(), member__is_active=True)


def overruled(member: Membership, project: Project) -> QuerySet[Annotation]:
    """This person's votes from which the adjudication in force differs."""
    edited = Q(current__has_edits=True) | Q(trace__final__has_edits=True)
    differs = (
        ~Q(current__labels=F("trace__final__labels"))
        | ~Q(current__outcome=F("trace__final__outcome"))
        | edited & ~Q(current__content=F("trace__final__content"))
    )
    return Annotation.objects.filter(
        differs,
        source__project=project,
        source__member=member,
        kind=Kind.HUMAN,
        counts=True,
        trace__origin=Origin.ADJUDICATED,
    ).select_related("trace__final__version", "current__version")
