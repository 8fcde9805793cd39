"""The mapping that a project keeps for its next upload."""

from annotations.models import Rules, SavedMapping
from tenants.models import Project
from tenants.prepared import Select
from traceformats.mapping.mapper import Mapper
from traceformats.mapping.options import Names

_saved = Select(SavedMapping, "t.project_id = %(project)s")


def saved_mapping(project: Project) -> Names:
    saved = _saved(project=project.pk)
    return saved[0].options if saved else {}


def save_mapping(project: Project, options: Names) -> None:
    """Empty options remove it."""
    if options:
        SavedMapping.objects.update_or_create(project=project, defaults={"options": options})
    else:
        SavedMapping.objects.filter(project=project).delete()


def mapper_for(rules: Rules, options: Names, use_saved: bool = True) -> Mapper:
    saved = saved_mapping(rules.project) if use_saved else {}
    return Mapper(options, saved, rules.config.read_options)
