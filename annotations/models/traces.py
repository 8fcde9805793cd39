"""A trace: small columns to filter and queue on, and one body that never changes."""

from functools import cached_property

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils.translation import gettext_lazy as _

from annotations.models.bodies import unpack
from jobs.models import Job
from tenants.constraints import ImmutableButForRemoval, Storage
from tenants.fields import JSONText
from tenants.models import Project, Team, TenantModel
from traceformats import trace as formats
from traceformats.updates import updated

TASK_PREVIEW = 300
MAX_PRIORITY = 1_000_000_000


class Status(models.TextChoices):
    OPEN = "open", _("Open")
    DISPUTED = "disputed", _("Disputed")
    FLAGGED = "flagged", _("Flagged")
    FINAL = "final", _("Final")


class Purpose(models.TextChoices):
    """Only work has seats and votes. The others measure or teach the labeler."""

    WORK = "work", _("Work")
    GOLD = "gold", _("Gold")
    PRACTICE = "practice", _("Practice")
    TEST = "test", _("Qualifying test")


class Flag(models.TextChoices):
    """Why a trace waits for a lead."""

    REPORTED = "reported", _("Reported as broken")
    SKIPPED = "skipped", _("Skipped by everyone")
    IMPORTED = "imported", _("Flagged before it was imported")


class Origin(models.TextChoices):
    """Where a final label came from."""

    ADJUDICATED = "adjudicated", _("Adjudicated")
    AGREED = "agreed", _("Agreed")
    REFERENCE = "reference", _("Reference")


class BatchState(models.TextChoices):
    OPEN = "open", _("Not released")
    RELEASED = "released", _("Released")
    WITHDRAWN = "withdrawn", _("Withdrawn")
    REJECTED = "rejected", _("Rejected")
    ACCEPTED = "accepted", _("Accepted")


RELEASED = (BatchState.RELEASED, BatchState.ACCEPTED)
# Traces can join and leave such a batch.
UNSEALED = (BatchState.OPEN, BatchState.WITHDRAWN, BatchState.REJECTED)


class Batch(TenantModel):
    project = models.ForeignKey(Project, models.CASCADE, related_name="batches", db_index=False)
    name = models.CharField(max_length=100)
    due = models.DateField(null=True, blank=True)
    state = models.CharField(
        max_length=16, choices=BatchState.choices, default=BatchState.OPEN, db_default="open"
    )
    finished_at = models.DateTimeField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_batch_name")]

    def __str__(self) -> str:
        return self.name


def _where_set(field: str) -> models.Index:
    condition = models.Q(**{f"{field}__isnull": False})
    return models.Index(fields=[field], condition=condition, name=f"trace_{field}")


class Trace(TenantModel):
    project = models.ForeignKey(Project, models.CASCADE, related_name="traces", db_index=False)
    external_id = models.TextField(db_collation="C")  # the customer's own id
    task = models.TextField()  # its first TASK_PREVIEW characters
    task_id = models.TextField()
    task_key = models.BigIntegerField()  # equal for the traces of one task
    agent_model = models.TextField()
    total_steps = models.PositiveIntegerField()
    facets = models.JSONField(default=dict)  # short metadata values as text, for filters
    more_facets = models.JSONField(db_default={})  # the other values, as lists by dotted path
    reward = models.FloatField(null=True)
    tools = ArrayField(models.TextField(), db_default=[])  # those that were called
    failed_calls = models.PositiveIntegerField(db_default=0)
    updates = JSONText(null=True)  # a reward or metadata that came after the import
    digest = models.CharField(max_length=32)
    draw = models.FloatField()  # in [0, 1), from the content: picks the traces of a share
    imported_by = models.ForeignKey(
        Job, models.SET_NULL, null=True, related_name="traces", db_index=False
    )
    created_at = models.DateTimeField(auto_now_add=True)

    batch = models.ForeignKey(
        Batch, models.SET_NULL, null=True, related_name="traces", db_index=False
    )
    team = models.ForeignKey(Team, models.SET_NULL, null=True, related_name="+", db_index=False)
    priority = models.IntegerField(default=0)
    # Ascending, so that one row comparison finds a place in the queue.
    rank = models.GeneratedField(
        expression=-models.F("priority"), output_field=models.IntegerField(), db_persist=True
    )
    purpose = models.CharField(max_length=16, choices=Purpose.choices, default=Purpose.WORK)
    purpose_set_at = models.DateTimeField(null=True)
    flag = models.TextField(choices=Flag.choices, db_default="")
    flag_note = models.TextField(db_default="")  # the words of whoever reported it
    least_overlap = models.PositiveSmallIntegerField(db_default=0)  # as a lead has raised it
    in_round = models.BooleanField(db_default=False)  # of calibration, while that is open
    was_rejected = models.BooleanField(db_default=False)  # by a client; saves looking for comments

    # Derived by `work.settle`, under the row's lock. A claim takes a seat.
    overlap = models.PositiveSmallIntegerField()
    seats = models.PositiveSmallIntegerField()
    votes = models.PositiveSmallIntegerField(db_default=0)
    status = models.CharField(max_length=16, choices=Status.choices, default=Status.OPEN)
    final = models.ForeignKey(
        "annotations.Revision", models.SET_NULL, null=True, related_name="+", db_index=False
    )
    origin = models.CharField(max_length=16, choices=Origin.choices, db_default="")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "external_id"], name="one_trace_id")
        ]
        indexes = [
            models.Index(fields=["project", "id"], name="trace_table"),
            models.Index(
                fields=["project", "status", "id"],
                condition=~models.Q(status=Status.OPEN),
                name="trace_status",
            ),
            models.Index(
                fields=["project", "rank", "id"], condition=models.Q(seats__gt=0), name="free_seats"
            ),
            models.Index(
                fields=["project", "purpose", "id"],
                condition=~models.Q(purpose=Purpose.WORK),
                name="trace_purpose",
            ),
            models.Index(
                fields=["project", "reward", "id"],
                condition=models.Q(reward__isnull=False),
                name="trace_reward",
            ),
            models.Index(fields=["project", "task_key"], name="trace_task"),
            *map(_where_set, ("final", "batch", "team", "imported_by")),
        ]

    @property
    def is_at_front(self) -> bool:
        """A sample or a target chose it: see `work.front`."""
        return self.priority > MAX_PRIORITY

    @property
    def flag_text(self) -> str:
        return self.flag and (self.flag_note or self.get_flag_display())

    @cached_property
    def content(self) -> formats.Trace:
        """The whole trace. Use `select_related("body")` when reading many."""
        # The body points back at its trace. That circle would keep both, and all of this text,
        # until the collector comes, which counts objects and not bytes.
        self.body._state.fields_cache.pop("trace", None)
        return updated(unpack(self.body.data), self.updates)


class TraceBody(TenantModel):
    can_be_pointed_at = False

    trace = models.OneToOneField(Trace, models.CASCADE, primary_key=True, related_name="body")
    data = models.BinaryField()

    class Meta:
        constraints = [
            ImmutableButForRemoval(name="trace_body_immutable", columns="data"),
            Storage(name="trace_body_is_compressed", column="data", way="EXTERNAL"),
        ]


class Reimport(TenantModel):
    """A later import that also held a trace, which therefore stays if the first one is undone."""

    trace = models.ForeignKey(Trace, models.CASCADE, related_name="+", db_index=False)
    job = models.ForeignKey(Job, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["trace", "job"], name="one_reimport")]


class SavedFilter(TenantModel):
    """A named view of the trace table, shared by the project's leads."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    name = models.CharField(max_length=60)
    filters = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_filter_name")]
