"""Random draws of tasks or traces, kept so that anyone can check how they were made."""

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils.translation import gettext_lazy as _

from annotations.models.traces import Trace
from tenants.models import Membership, Project, TenantModel


class SamplePurpose(models.TextChoices):
    COMPARE = "compare", _("Comparison")
    TARGET_START = "target_start", _("Start of a target")
    TARGET_AUDIT = "target_audit", _("Audit of a target")
    ACCEPTANCE = "acceptance", _("Acceptance audit")


class Unit(models.TextChoices):
    TASK = "task", _("Tasks")  # each with all of its traces in the population
    TRACE = "trace", _("Traces")


class WithoutPopulation(models.Manager["Sample"]):
    def get_queryset(self) -> models.QuerySet["Sample"]:
        return super().get_queryset().defer("population")


class Sample(TenantModel):
    project = models.ForeignKey(Project, models.CASCADE, related_name="samples")
    purpose = models.CharField(max_length=16, choices=SamplePurpose.choices)
    unit = models.CharField(max_length=8, choices=Unit.choices)
    seed = models.BigIntegerField()
    search = models.TextField(blank=True)
    # The traces that could have been drawn. A filter such as `status:open` finds others later.
    population = ArrayField(models.BigIntegerField(), default=list)
    population_size = models.PositiveIntegerField(default=0)  # in units
    size = models.PositiveIntegerField(default=0)  # in units
    queued = models.BooleanField()
    created_by = models.ForeignKey(Membership, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    objects = WithoutPopulation()


class Drawn(TenantModel):
    """The row outlives its trace: removing a trace must not hide that it was drawn."""

    sample = models.ForeignKey(Sample, models.CASCADE, related_name="drawn", db_index=False)
    trace = models.ForeignKey(Trace, models.SET_NULL, null=True, related_name="drawn")
    # Its unit's place in the draw, from 0. The first places are a random sample too.
    position = models.PositiveIntegerField()
    chance = models.FloatField(null=True)  # of being drawn; None where all have the same

    class Meta:
        constraints = [models.UniqueConstraint(fields=["sample", "trace"], name="drawn_once")]


class TraceChange(TenantModel):
    """Traces changed behind a gate, so its keeper must look again. Appending waits for no lock."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
