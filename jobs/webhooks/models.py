import json
import uuid
from datetime import datetime, timedelta
from typing import Any

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from tenants.fields import JSONText
from tenants.models import Project, TenantModel

TEST_EVENT = "webhook.test"
LEASE = timedelta(minutes=2)  # how long a worker may take over one attempt


class Event(models.TextChoices):
    EXPORT_READY = "export.ready", _("An export is ready")
    IMPORT_FINISHED = "import.finished", _("An import has finished")
    BATCH_FINISHED = "batch.finished", _("A batch has finished")
    BATCH_RELEASED = "batch.released", _("A batch has been released")
    BATCH_REJECTED = "batch.rejected", _("A batch has been rejected")
    BATCH_ACCEPTED = "batch.accepted", _("A batch has been accepted")
    BATCH_EXPORT_DELETED = "batch.export_deleted", _("An accepted export has been deleted")
    BATCH_LABELS_VOIDED = "batch.labels_voided", _("Accepted labels have been voided")
    BATCH_LABELS_RESTORED = "batch.labels_restored", _("Accepted labels count again")
    JOB_FAILED = "job.failed", _("A job has failed")


class DeliveryOutcome(models.TextChoices):
    PENDING = "pending", _("Pending")
    DELIVERED = "delivered", _("Delivered")
    FAILED = "failed", _("Failed")


class Webhook(TenantModel):
    # None: every project of the organization.
    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="webhooks")
    url = models.TextField()
    events = ArrayField(models.CharField(max_length=32, choices=Event.choices))
    encrypted_secret = models.TextField()
    is_active = models.BooleanField(default=True)
    created_at = models.DateTimeField(auto_now_add=True)


class Delivery(TenantModel):
    """One message to one webhook. As with jobs, the row is the truth and the broker a wake-up."""

    webhook = models.ForeignKey(Webhook, models.CASCADE, related_name="deliveries")
    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="+")
    message_id = models.UUIDField(default=uuid.uuid4)
    event = models.CharField(max_length=32)
    payload = JSONText()
    state = models.CharField(
        max_length=16, choices=DeliveryOutcome.choices, default=DeliveryOutcome.PENDING
    )
    attempts = JSONText(default=list)  # [{at, status, error}]
    next_attempt_at = models.DateTimeField(null=True, default=timezone.now)
    created_at = models.DateTimeField(auto_now_add=True, db_index=True)

    class Meta:
        indexes = [
            models.Index(
                fields=["org", "next_attempt_at"],
                condition=models.Q(next_attempt_at__isnull=False),
                name="deliveries_due",
            )
        ]

    @property
    def is_being_sent(self) -> bool:
        """Due, held by a worker, or about to be tried again."""
        return self.next_attempt_at is not None and self.next_attempt_at <= timezone.now() + LEASE

    @property
    def timed_attempts(self) -> list[dict[str, Any]]:
        return [one | {"at": datetime.fromisoformat(one["at"])} for one in self.attempts]

    @property
    def payload_text(self) -> str:
        return json.dumps(self.payload, indent=2, ensure_ascii=False)
