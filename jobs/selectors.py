from django.db.models import Q, QuerySet
from django.shortcuts import get_object_or_404

from jobs.models import Job
from tenants.models import Membership
from tenants.roles import MANAGE, Role
from tenants.selectors import projects_of


def jobs_of(member: Membership) -> QuerySet[Job]:
    """Leads see all jobs of their projects; anyone else, only those that they started."""
    jobs = Job.objects.select_related("org", "project")
    mine = Q(created_by=member)
    in_reach = Q(project__in=projects_of(member))
    if member.role == Role.CLIENT:  # What they started under an earlier rule may say too much.
        jobs = jobs.exclude(project__rules__clients_see="released", released_only=False)
    if member.role not in MANAGE:
        return jobs.filter(in_reach & mine)
    if member.token and member.token.project_ids is not None:
        return jobs.filter(in_reach)
    return jobs.filter(in_reach | Q(project=None) & mine)


def get_job(member: Membership, pk: int) -> Job:
    return get_object_or_404(jobs_of(member), pk=pk)
