"""The rule `clients_see`: what is left for a client who may see only released work.

Traces, counts and batches are narrowed here. An export or a report is built from released work if
its job is `released_only`, and such a client finds no other.
"""

from collections.abc import Iterable

from django.db.models import QuerySet

from annotations.models import Batch, BatchState, ClientsSee, Purpose, Rules, Trace
from annotations.models.traces import RELEASED, UNSEALED
from tenants.models import Membership, Project
from tenants.roles import Role


def _is_restricted(project: Project) -> bool:
    return Rules.objects.filter(project=project, clients_see=ClientsSee.RELEASED).exists()


def sees_released_only(member: Membership | None, project: Project) -> bool:
    return member is not None and member.role == Role.CLIENT and _is_restricted(project)


def released_batches(project: Project) -> QuerySet[Batch]:
    return Batch.objects.filter(project=project, state__in=RELEASED)


def released_traces(project: Project) -> QuerySet[Trace]:
    work = Trace.objects.filter(project=project, purpose=Purpose.WORK)
    return work.filter(batch__in=released_batches(project))


def batches_for(member: Membership | None, project: Project) -> QuerySet[Batch]:
    """A batch that was rejected or withdrawn stays listed, without its traces."""
    batches = Batch.objects.filter(project=project)
    return (
        batches.exclude(state=BatchState.OPEN) if sees_released_only(member, project) else batches
    )


def builds_from_released(member: Membership, project: Project, batch_pk: int | None) -> bool:
    """Whether an export or a report is made of released work alone, so that clients may open it."""
    is_meant = (
        member.role == Role.CLIENT or released_batches(project).filter(pk=batch_pk or 0).exists()
    )
    return is_meant and _is_restricted(project)


def reads_guidelines(member: Membership, project: Project) -> bool:
    """They are written for staff, and reach the client once the project delivers by release."""
    if member.role != Role.CLIENT or _is_restricted(project):
        return True
    return project.batches.exclude(state=BatchState.OPEN).exists()


def lock_unsealed(batch_pks: Iterable[int | None]) -> set[int]:
    """Those that traces may join or leave. None of them is released until the transaction ends."""
    batches = Batch.objects.filter(pk__in=set(batch_pks), state__in=UNSEALED).order_by("pk")
    return set(batches.select_for_update(no_key=True).values_list("pk", flat=True))
