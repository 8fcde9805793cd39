from django.contrib.postgres.fields import ArrayField
from django.db import models

from annotations.models.traces import Trace
from tenants.models import Membership, Project, TenantModel


class Round(TenantModel):
    """A calibration round: a few traces that the same people all label. Their answers are votes."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="rounds", db_index=False)
    name = models.CharField(max_length=100)
    member_ids = ArrayField(models.BigIntegerField())
    created_by = models.ForeignKey(Membership, models.PROTECT, related_name="+", db_index=False)
    created_at = models.DateTimeField(auto_now_add=True)
    closed_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_round_name")]

    def __str__(self) -> str:
        return self.name


class RoundTrace(TenantModel):
    round = models.ForeignKey(Round, models.CASCADE, related_name="places", db_index=False)
    trace = models.ForeignKey(Trace, models.CASCADE, related_name="round_places")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["round", "trace"], name="once_in_a_round")]
