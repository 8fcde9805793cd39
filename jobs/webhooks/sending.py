"""Signing and sending a delivery as the Standard Webhooks convention has it, with retries."""

import json
from datetime import timedelta

import httpx
from celery import shared_task
from django.conf import settings
from django.utils import timezone
from standardwebhooks import Webhook as Signer

from jobs.webhooks.lanes import Lanes
from jobs.webhooks.models import LEASE, Delivery, DeliveryOutcome, Webhook
from tenants.commits import after_commit
from tenants.errors import Refused
from tenants.outbound import check_url
from tenants.rls import tenant
from tenants.secrets import decrypt

WAITS = [timedelta(minutes=m) for m in (0.25, 5, 30, 120, 300, 600)]
TIMEOUT_SECONDS = 10
KEPT = timedelta(days=30)


def wake(delivery: Delivery) -> None:
    after_commit(deliver.delay, delivery.org_id, delivery.pk)


def retry_deliveries() -> None:
    """Wake the current tenant's deliveries that are due, and trim the log."""
    now = timezone.now()
    for delivery in Delivery.objects.filter(next_attempt_at__lte=now).only("org_id")[:100]:
        wake(delivery)
    Delivery.objects.filter(created_at__lt=now - KEPT, next_attempt_at=None).delete()


_lanes = Lanes()


@shared_task
def deliver(org_id: int, delivery_id: int) -> None:
    """A receiver that is slow to answer holds only its organization's share of the threads."""
    _lanes.work(org_id, delivery_id, _attempt, width=settings.PRM_JOBS_PER_ORG)


def _attempt(org_id: int, delivery_id: int) -> None:
    """Safe to call twice: only the call that moves the due time makes the attempt."""
    now = timezone.now()
    row = Delivery.objects.filter(pk=delivery_id)
    with tenant(org_id):
        if not row.filter(next_attempt_at__lte=now).update(next_attempt_at=now + LEASE):
            return
        delivery = row.select_related("webhook").get()
    status, error = _post(delivery)
    attempts = [*delivery.attempts, {"at": now.isoformat(), "status": status, "error": error}]
    gone = status == 410  # the receiver's way to say that it wants no more
    state, next_at = DeliveryOutcome.FAILED if error else DeliveryOutcome.DELIVERED, None
    if error and not gone and delivery.webhook.is_active and len(attempts) <= len(WAITS):
        state, next_at = DeliveryOutcome.PENDING, timezone.now() + WAITS[len(attempts) - 1]
    with tenant(org_id):
        row.update(state=state, attempts=attempts, next_attempt_at=next_at)
        if gone:
            Webhook.objects.filter(pk=delivery.webhook_id).update(is_active=False)


def _post(delivery: Delivery) -> tuple[int | None, str]:
    """The receiver's status, and what went wrong. Its body is never read."""
    if not delivery.webhook.is_active:
        return None, "The webhook is turned off."
    body, now = json.dumps(delivery.payload).encode(), timezone.now()
    message_id = str(delivery.message_id)
    try:
        signer = Signer(decrypt(delivery.webhook.encrypted_secret))
        headers = {
            "content-type": "application/json",
            "user-agent": "PRM-Platform",
            "webhook-id": message_id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": signer.sign(message_id, now, body.decode()),
        }
        with httpx.stream(
            "POST",
            check_url(delivery.webhook.url),
            content=body,
            headers=headers,
            timeout=TIMEOUT_SECONDS,
            follow_redirects=False,
        ) as response:
            status = response.status_code
    except Refused as refusal:
        return None, " ".join(refusal.errors.values()) or refusal.detail
    except httpx.TimeoutException:
        return None, f"No answer within {TIMEOUT_SECONDS} seconds."
    except httpx.HTTPError as error:
        return None, f"The connection failed ({type(error).__name__})."
    if response.is_success:
        return status, ""
    hint = " Redirects are not followed." if response.is_redirect else ""
    return status, f"The receiver answered {status}.{hint}"
