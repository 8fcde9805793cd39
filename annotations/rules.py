from django.db.models import QuerySet

from annotations.models import Rules
from tenants.models import Project
from tenants.prepared import or_404, prepared


def rules_in() -> QuerySet[Rules]:
    return Rules.objects.select_related("version", "project")


@prepared
def _rules(project_pk: int) -> QuerySet[Rules]:
    return Rules.objects.select_related("version").filter(project_id=project_pk)


def rules_of(project: Project) -> Rules:
    rules = or_404(_rules(project.pk))
    rules.project = project
    return rules
