from django.db.models import QuerySet

from annotations.models import Rules
from tenants.models import Project
from tenants.prepared import Select, or_404


def rules_in() -> QuerySet[Rules]:
    return Rules.objects.select_related("version", "project")


_rules = Select(Rules, "t.project_id = %(project)s", ["version"])


def rules_of(project: Project) -> Rules:
    rules = or_404(_rules(project=project.pk))
    rules.project = project
    return rules


def lock_rules(project: Project) -> None:
    """Changes of one project's settings take turns. Labeling goes on meanwhile."""
    Rules.objects.select_for_update(no_key=True).only("pk").get(project=project)


def locked_rules(project: Project) -> Rules:
    lock_rules(project)
    return rules_of(project)
