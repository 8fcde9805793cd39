import random

from django.db.models import QuerySet

from annotations.models import Kind, Labeler
from annotations.quality_settings import quality_of
from annotations.revisions import source_of
from tenants.models import Membership, Project
from tenants.prepared import prepared


@prepared
def _locked(project_pk: int, member_pk: int) -> QuerySet[Labeler]:
    locking = Labeler.objects.select_for_update(of=["self"], no_key=True)
    mine = locking.filter(project_id=project_pk, member_id=member_pk)
    return mine.select_related("source", "quality")


def lock_labeler(project: Project, member: Membership) -> Labeler:
    """The first lock of a person's request; traces come next, then their assignments."""
    if found := _locked(project.pk, member.pk):
        return found[0]
    at_first = {
        "source": source_of(member, project, Kind.HUMAN),
        "quality": quality_of(project),
        "gold_due": random.random(),  # so that even a first trace may be gold
    }
    Labeler.objects.get_or_create(project=project, member=member, defaults=at_first)
    return _locked(project.pk, member.pk)[0]
