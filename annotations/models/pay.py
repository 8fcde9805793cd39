"""What work is paid, and what has been settled for good."""

from decimal import Decimal

from django.db import models
from django.utils.formats import date_format
from django.utils.translation import gettext as _

from annotations.models.traces import Trace
from tenants.constraints import Immutable
from tenants.fields import JSONText
from tenants.models import Membership, Project, TenantModel


def _piece_rate() -> "models.DecimalField[Decimal | int, Decimal]":
    return models.DecimalField(max_digits=12, decimal_places=4, default=0, db_default=0)


class Rate(TenantModel):
    """The pay from a day on, so that a raise leaves earlier timesheets as they were."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    # None: everyone who has no rate of their own.
    member = models.ForeignKey(Membership, models.PROTECT, null=True, related_name="+")
    since = models.DateField()
    hourly = models.DecimalField(max_digits=12, decimal_places=2)
    per_trace = _piece_rate()
    per_step = _piece_rate()
    currency = models.CharField(max_length=3)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["project", "member", "since"], nulls_distinct=False, name="one_rate"
            )
        ]


class PayPeriod(TenantModel):
    """Closed days of an organization. Each period begins where the one before it ends."""

    first = models.DateField()
    last = models.DateField()
    ends_at = models.DateTimeField()  # which a later change of the time zone does not move
    closed_by = models.ForeignKey(Membership, models.PROTECT, related_name="+")
    closed_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["org", "last"], name="one_pay_period"),
            Immutable(name="pay_period_immutable"),
        ]


class OutlivesProject(TenantModel):
    """A person's pay on a day. It names its project without depending on it."""

    member = models.ForeignKey(Membership, models.PROTECT, related_name="+")
    project_pk = models.BigIntegerField()
    project_slug = models.SlugField(db_index=False)
    day = models.DateField()
    currency = models.CharField(max_length=3, blank=True)

    class Meta:
        abstract = True


class PayDay(OutlivesProject):
    """A day's work with the rate that it had when its period was closed or its project erased."""

    seconds = models.FloatField()
    traces = models.PositiveIntegerField()
    steps = models.PositiveIntegerField()
    practice_traces = models.PositiveIntegerField()
    rate_since = models.DateField(null=True)  # None, as `hourly` is, if there was no rate
    hourly = models.DecimalField(max_digits=12, decimal_places=2, null=True)
    per_trace = _piece_rate()
    per_step = _piece_rate()

    class Meta:
        constraints = [Immutable(name="pay_day_immutable")]
        indexes = [models.Index(fields=["org", "day"], name="pay_days")]


class Correction(OutlivesProject):
    """An amount to add or take away: by hand, or since a closed period's rates were changed."""

    amount = models.DecimalField(max_digits=16, decimal_places=2)
    reason = models.CharField(max_length=200, blank=True)  # the person reads it
    # Set if a change of rates made it.
    corrects = models.ForeignKey(PayPeriod, models.PROTECT, null=True, related_name="+")

    @property
    def explanation(self) -> str:
        if self.corrects is None:
            return self.reason
        days = (date_format(day, "j M Y") for day in (self.corrects.first, self.corrects.last))
        return _("The rates for %s to %s were changed after those days were closed.") % tuple(days)

    class Meta:
        constraints = [Immutable(name="correction_immutable")]
        indexes = [models.Index(fields=["org", "day"], name="corrections")]


class ReviewTime(TenantModel):
    """The paid time that one person has spent on reviewing and deciding one trace."""

    trace = models.ForeignKey(Trace, models.CASCADE, related_name="+", db_index=False)
    member = models.ForeignKey(Membership, models.PROTECT, related_name="+")
    seconds = models.FloatField()
    last_active_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["trace", "member"], name="one_review_time")]


class CountedWork(TenantModel):
    """A large project's work by batch, as a job last added it up: see `pay.sums`."""

    project = models.OneToOneField(Project, models.CASCADE, related_name="+")
    counted_at = models.DateTimeField()
    sums = JSONText()
