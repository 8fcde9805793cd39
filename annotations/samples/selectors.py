from django.db.models import Count, Q, QuerySet
from django.shortcuts import get_object_or_404

from annotations.models import Sample
from tenants.models import Project


def samples_of(project: Project) -> QuerySet[Sample]:
    """Each with how many `traces` it has, and how many of them are `labeled`."""
    return Sample.objects.filter(project=project).annotate(
        traces=Count("drawn__trace"),
        labeled=Count("drawn__trace", filter=Q(drawn__trace__final__isnull=False)),
    )


def get_sample(project: Project, pk: int) -> Sample:
    return get_object_or_404(samples_of(project), pk=pk)
