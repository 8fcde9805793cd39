from django.db.models import QuerySet
from django.shortcuts import get_object_or_404

from annotations.models import Assignment
from tenants.models import Membership, Project


def assignments_of(member: Membership | int, project: Project | int) -> QuerySet[Assignment]:
    """Those that the queue has served. Earlier, they would bypass its test, cap and gold."""
    return Assignment.objects.filter(project=project, member=member, last_active_at__isnull=False)


def get_assignment(member: Membership, project: Project, pk: int) -> Assignment:
    related = ("trace__body", "version", "annotation__current")
    return get_object_or_404(assignments_of(member, project).select_related(*related), pk=pk)
