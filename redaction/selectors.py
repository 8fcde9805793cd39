from django.db.models import QuerySet

from annotations.models import Rules
from jobs.models import Job
from redaction.models import SecretReport
from tenants.models import Project


def reports_in(project: Project) -> QuerySet[SecretReport]:
    return SecretReport.objects.filter(project=project).select_related("trace", "reported_by__user")


def removals_in(rules: Rules) -> QuerySet[Job]:
    """The latest job of each removed value."""
    pks = [entry["job"] for entry in rules.removed_values or ()]
    return Job.objects.filter(pk__in=pks).select_related("org", "project", "created_by__user")
