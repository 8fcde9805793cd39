"""What has arrived, what still waits, and the rules for new traces."""

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils.translation import gettext_lazy as _

from annotations.models import Batch, Trace
from annotations.models.rules import between
from annotations.models.traces import MAX_PRIORITY
from tenants.fields import JSONText
from tenants.models import Membership, Project, TenantModel

WAITING = models.Q(received_bytes__gt=models.F("read_bytes"))


class ArrivalRule(TenantModel):
    """A new trace follows the first rule whose filter it matches."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    # The filter is read with this person's rights.
    saved_by = models.ForeignKey(Membership, models.PROTECT, related_name="+")
    position = models.PositiveIntegerField()
    search = models.TextField(_("Traces that match"), blank=True)
    keep_share = models.FloatField(default=1, validators=between(0, 1))
    judges = ArrayField(models.TextField(), default=list, blank=True)  # by name
    daily_tokens = models.BigIntegerField(
        _("Most tokens per judge and day"), null=True, blank=True, validators=between(1, 10**12)
    )
    batch = models.ForeignKey(Batch, models.SET_NULL, null=True, blank=True, related_name="+")
    priority = models.IntegerField(
        _("Priority"), null=True, blank=True, validators=between(-MAX_PRIORITY, MAX_PRIORITY)
    )
    problem = models.TextField(blank=True)  # why its filter could not be used the last time

    @property
    def keep_percent(self) -> str:
        return f"{100 * self.keep_share:g}%"


class Outcome(models.TextChoices):
    STORED = "stored", _("Stored")
    LATE = "late", _("Late spans")
    REJECTED = "rejected", _("Rejected")
    KNOWN = "known", _("Already in the project")
    NOT_KEPT = "not_kept", _("Not kept")


class Arrival(TenantModel):
    """The spans of one OpenTelemetry trace, or one record from the logger."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    key = models.CharField(max_length=64, db_collation="C")  # the trace id, or the record's hash
    is_record = models.BooleanField()

    # The receiver writes these, and the assembler only those below, so neither waits long.
    conversation = models.CharField(max_length=32, blank=True)  # a hash of its id
    received_bytes = models.BigIntegerField()
    last_at = models.DateTimeField()

    read_bytes = models.BigIntegerField(db_default=0)
    span_ids = ArrayField(models.TextField(), db_default=[])  # of those that were read
    late_spans = models.PositiveIntegerField(db_default=0)
    outcome = models.CharField(max_length=16, choices=Outcome.choices, db_default="")
    notes = JSONText(null=True)  # the reason for the outcome, or the readers' warnings
    external_id = models.TextField(db_default="")
    trace = models.ForeignKey(Trace, models.SET_NULL, null=True, related_name="+")
    rule = models.ForeignKey(ArrivalRule, models.SET_NULL, null=True, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="one_arrival")]
        indexes = [
            models.Index(fields=["project", "id"], name="arrivals"),
            models.Index(fields=["org", "last_at"], name="arrivals_by_age"),
            models.Index(fields=["project", "last_at"], condition=WAITING, name="arrivals_waiting"),
            models.Index(
                fields=["project", "conversation"],
                condition=~models.Q(conversation=""),
                name="arrival_turns",
            ),
        ]

    @property
    def is_waiting(self) -> bool:
        return self.received_bytes > self.read_bytes

    @property
    def state(self) -> str:
        return "waiting" if self.is_waiting else self.outcome


class Piece(TenantModel):
    """What one request held of an arrival: a packed `otlp.Sent`."""

    arrival = models.ForeignKey(Arrival, models.CASCADE, related_name="pieces")
    size = models.PositiveIntegerField()  # unpacked
    data = models.BinaryField()
