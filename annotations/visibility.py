"""Which traces and annotations a person may see."""

from django.db.models import Exists, OuterRef, QuerySet
from django.shortcuts import get_object_or_404

from annotations.audiences import reads_reasons
from annotations.models import Annotation, Assignment, Kind, Purpose, Rules, Source, Trace
from annotations.released import released_traces, sees_released_only
from tenants.models import Membership, Project
from tenants.roles import MANAGE, Role


def traces_of(member: Membership, project: Project) -> QuerySet[Trace]:
    traces = Trace.objects.filter(project=project)
    if member.role in MANAGE:
        return traces
    if member.role == Role.LABELER:
        return traces.filter(assignments__member=member, assignments__last_active_at__isnull=False)
    if sees_released_only(member, project):
        return released_traces(project)
    traces = traces.filter(purpose=Purpose.WORK)
    if member.role == Role.REVIEWER:
        # A reviewer who labels must not tell gold from work, so neither is listed once served.
        served = Assignment.objects.filter(member=member, trace=OuterRef("pk"))
        return traces.exclude(Exists(served))
    return traces


def reachable(member: Membership, project: Project, pk: int) -> QuerySet[Trace]:
    """The trace, if they may list it or it was served to them."""
    if member.role == Role.REVIEWER and member.assignments.filter(trace_id=pk).exists():
        return Trace.objects.filter(project=project, pk=pk)
    return traces_of(member, project).filter(pk=pk)


def get_trace(member: Membership, project: Project, pk: int) -> Trace:
    return get_object_or_404(reachable(member, project, pk).select_related("body"))


def is_blind(member: Membership, trace: Trace) -> bool:
    """Whether others' labels, the status and the metadata are kept from this person."""
    if member.role == Role.REVIEWER:
        return trace.assignments.filter(member=member).exists()
    return member.role == Role.LABELER


def annotations_of(member: Membership, trace: Trace) -> list[Annotation]:
    """Those that they may see, without the reasons that were not written for them."""
    found = _visible_annotations(member, trace)
    if not reads_reasons(member):
        for annotation in found:
            annotation.current.reason = ""  # only here: a revision is never saved again
    return found


def _visible_annotations(member: Membership, trace: Trace) -> list[Annotation]:
    annotations = trace.annotations.select_related("source", "current__version").order_by("pk")
    if is_blind(member, trace):
        return list(annotations.filter(source__member=member, kind=Kind.HUMAN))
    if member.role == Role.CLIENT:
        return list(annotations.filter(current_id=trace.final_id)) if trace.final_id else []
    return [a for a in annotations if a.kind != Kind.CONSENSUS or a.current_id == trace.final_id]


def sees_names(member: Membership, rules: Rules) -> bool:
    return member.role in MANAGE or (member.role == Role.REVIEWER and not rules.anonymous)


def source_name(member: Membership, rules: Rules, source: Source) -> str:
    named = sees_names(member, rules) or source.member_id == member.pk
    return source.name if named else source.pseudonym
