import random

from annotations.models import Kind, Labeler
from annotations.quality_settings import quality_of
from annotations.revisions import source_of
from tenants.models import Membership, Project
from tenants.prepared import Select

_locked = Select(
    Labeler,
    "t.project_id = %(project)s AND t.member_id = %(member)s FOR NO KEY UPDATE OF t",
    ["source", "quality"],
)


def lock_labeler(project: Project, member: Membership) -> Labeler:
    """The first lock of a person's request; traces come next, then their assignments."""
    if found := _locked(project=project.pk, member=member.pk):
        return found[0]
    at_first = {
        "source": source_of(member, project, Kind.HUMAN),
        "quality": quality_of(project),
        "gold_due": random.random(),  # so that even a first trace may be gold
    }
    Labeler.objects.get_or_create(project=project, member=member, defaults=at_first)
    return _locked(project=project.pk, member=member.pk)[0]
