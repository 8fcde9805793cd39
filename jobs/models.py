from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from tenants.fields import JSONText
from tenants.models import Membership, Project, TenantModel


class State(models.TextChoices):
    QUEUED = "queued", _("Queued")
    RUNNING = "running", _("Running")
    SUCCEEDED = "succeeded", _("Succeeded")
    FAILED = "failed", _("Failed")
    CANCELLED = "cancelled", _("Cancelled")


UNFINISHED = (State.QUEUED, State.RUNNING)
HOLDS_A_SLOT = models.Q(state=State.RUNNING) | models.Q(stopping=True)


class Job(TenantModel):
    """Background work. This row is the truth; the broker only wakes a worker."""

    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="jobs")
    created_by = models.ForeignKey(Membership, models.PROTECT, null=True, related_name="+")
    kind = models.CharField(max_length=32)
    params = JSONText(default=dict)
    state = models.CharField(max_length=16, choices=State.choices, default=State.QUEUED)
    progress = models.FloatField(default=0)
    checkpoint = JSONText(null=True)  # where a second attempt goes on
    result = JSONText(null=True)
    error = models.TextField(blank=True)
    attempts = models.PositiveSmallIntegerField(default=0)  # also tells which attempt owns it
    crashes = models.PositiveSmallIntegerField(default=0)  # attempts that ended without a word
    # It reads only released work, so any client may see its result: see `annotations.released`.
    released_only = models.BooleanField(default=False, db_default=False)
    held_back = models.BooleanField(default=False)  # behind its organization's other jobs
    stopping = models.BooleanField(db_default=False)  # cancelled, and its worker is still at it
    # Queued: when to wake a worker again. Running: when its worker is taken for dead.
    lease_until = models.DateTimeField(default=timezone.now)
    created_at = models.DateTimeField(auto_now_add=True)
    started_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            models.Index(
                fields=["org", "lease_until"],
                condition=models.Q(state__in=UNFINISHED),
                name="unfinished_jobs",
            ),
            models.Index(fields=["org"], condition=HOLDS_A_SLOT, name="jobs_in_slots"),
            models.Index(
                fields=["project", "id"], condition=models.Q(kind="import"), name="imports"
            ),
        ]

    @property
    def finished(self) -> bool:
        return self.state not in UNFINISHED

    @property
    def percent(self) -> int:
        return int(self.progress * 100)
