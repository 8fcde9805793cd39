from typing import Any

from django.contrib.postgres.fields import ArrayField
from django.db import models

from jobs.models import Job
from tenants.fields import JSONText
from tenants.models import Project, TenantModel


class Report(TenantModel):
    """Figures as they stood when its job ran. It shares that job's id, and its result."""

    job = models.OneToOneField(Job, models.CASCADE, primary_key=True, related_name="+")
    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    kind = models.CharField(max_length=16)
    options = JSONText()
    leads_only = models.BooleanField()  # it holds names or gold
    kept = models.BooleanField(default=False, db_default=False)  # of an accepted batch: it stays
    evidence = JSONText(default=dict)  # see `stats.cases.Evidence`

    @property
    def result(self) -> Any:
        return self.job.result


class Certificate(TenantModel):
    """What a target proved when it was last reached. It holds for exactly these revisions."""

    project = models.OneToOneField(Project, models.CASCADE, related_name="+")
    facts = JSONText()
    traces = ArrayField(models.BigIntegerField())
    # By trace. Negated for gold and the like, whose labels only served as evidence.
    revisions = ArrayField(models.BigIntegerField())
