"""Setting webhooks up. A lead has those of their projects; an owner, also those for all."""

import secrets
from base64 import b64encode
from collections.abc import Collection
from urllib.parse import urlsplit

from django.db.models import Q, QuerySet
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.utils.translation import gettext as _

from jobs.webhooks.events import queue
from jobs.webhooks.models import TEST_EVENT, Delivery, DeliveryOutcome, Event, Webhook
from jobs.webhooks.sending import wake
from tenants import audit
from tenants.errors import Conflict, Invalid
from tenants.models import Membership, Project
from tenants.outbound import check_url
from tenants.roles import OWN
from tenants.secrets import encrypt
from tenants.selectors import projects_of

MAX_WEBHOOKS = 100


def webhooks_of(member: Membership) -> QuerySet[Webhook]:
    theirs = Q(project__in=projects_of(member))
    if member.role in OWN:
        theirs |= Q(project=None)
    return Webhook.objects.select_related("project").filter(theirs)


def get_webhook(member: Membership, pk: int) -> Webhook:
    return get_object_or_404(webhooks_of(member), pk=pk)


def _record(by: Membership, action: str, webhook: Webhook) -> None:
    # Only the host: the rest of an address is often a secret of its own.
    host = urlsplit(webhook.url).netloc
    audit.record(by, action, webhook.project, webhook=webhook.pk, host=host)


def _new_secret(webhook: Webhook) -> str:
    secret = f"whsec_{b64encode(secrets.token_bytes(32)).decode()}"
    webhook.encrypted_secret = encrypt(secret)
    webhook.save()
    return secret


def _in_order(events: Collection[str]) -> list[str]:
    return [event for event in Event.values if event in events]


def create_webhook(
    by: Membership, url: str, events: Collection[str], project: Project | None
) -> tuple[Webhook, str]:
    if project is None and by.role not in OWN:
        raise Invalid({"project": _("Choose a project. Only an owner can choose all projects.")})
    if Webhook.objects.count() >= MAX_WEBHOOKS:
        raise Conflict(
            _("The limit is %(most)s webhooks. Delete one first.") % {"most": MAX_WEBHOOKS}
        )
    webhook = Webhook(project=project, url=check_url(url), events=_in_order(events))
    secret = _new_secret(webhook)
    _record(by, "webhook.created", webhook)
    return webhook, secret


def change_webhook(
    by: Membership,
    webhook: Webhook,
    url: str | None = None,
    events: Collection[str] | None = None,
    is_active: bool | None = None,
) -> None:
    if url is not None and url != webhook.url:
        webhook.url = check_url(url)
    if events is not None:
        webhook.events = _in_order(events)
    if is_active is not None:
        webhook.is_active = is_active
    webhook.save(update_fields=["url", "events", "is_active"])
    _record(by, "webhook.changed", webhook)


def replace_secret(by: Membership, webhook: Webhook) -> str:
    _record(by, "webhook.secret_replaced", webhook)
    return _new_secret(webhook)


def delete_webhook(by: Membership, webhook: Webhook) -> None:
    _record(by, "webhook.deleted", webhook)
    webhook.delete()


def _require_active(webhook: Webhook) -> None:
    if not webhook.is_active:
        raise Conflict(_("Turn the webhook on first."))


def send_test(webhook: Webhook) -> Delivery:
    _require_active(webhook)
    return queue(webhook, webhook.project, TEST_EVENT, {})


def send_again(webhook: Webhook, delivery_pk: int) -> Delivery:
    delivery = get_object_or_404(webhook.deliveries, pk=delivery_pk)
    _require_active(webhook)
    delivery.state, delivery.next_attempt_at = DeliveryOutcome.PENDING, timezone.now()
    delivery.save(update_fields=["state", "next_attempt_at"])
    wake(delivery)
    return delivery
