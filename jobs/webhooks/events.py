"""Telling webhooks what happened. Call these in the transaction in which it happens."""

from typing import Any

from django.conf import settings
from django.urls import reverse
from django.utils import timezone

from jobs.models import Job, State
from jobs.notices import tell_of_failure
from jobs.webhooks.models import Delivery, Event, Webhook
from jobs.webhooks.sending import wake
from tenants.models import Project
from tenants.prepared import Select

_ON_SUCCESS = {
    "export": Event.EXPORT_READY,
    "import": Event.IMPORT_FINISHED,
    "label_import": Event.IMPORT_FINISHED,
    "score_import": Event.IMPORT_FINISHED,
}
_wanting = Select(
    Webhook,
    "is_active AND %(event)s = ANY(events) AND (project_id IS NULL OR project_id = %(project)s)",
)


def emit(project: Project | None, event: str, data: dict[str, Any]) -> None:
    """Queue a message for each webhook that wants it. `data` holds JSON values, no trace text."""
    for webhook in _wanting(event=Event(event).value, project=project.pk if project else None):
        queue(webhook, project, event, data)


def queue(webhook: Webhook, project: Project | None, event: str, data: dict[str, Any]) -> Delivery:
    where = {"org": webhook.org.slug, "project": project.slug if project else None}
    payload = {"type": event, "timestamp": timezone.now().isoformat(), "data": where | data}
    delivery = Delivery.objects.create(
        webhook=webhook, project=project, event=event, payload=payload
    )
    wake(delivery)
    return delivery


def announce_job(job_pk: int) -> None:
    """Call once, after a job's end has been stored."""
    job = Job.objects.select_related("org", "project").get(pk=job_pk)
    announce(job)
    if job.state == State.FAILED:
        tell_of_failure(job)


def announce(job: Job) -> None:
    events: dict[str, str | None] = {
        State.FAILED: Event.JOB_FAILED,
        State.SUCCEEDED: _ON_SUCCESS.get(job.kind),
    }
    if event := events.get(job.state):
        url = settings.PRM_BASE_URL + reverse("api-job", args=[job.org.slug, job.pk])
        # Results and errors may quote traces, so the receiver fetches them with its own token.
        about = {"id": job.pk, "url": url, "kind": job.kind, "state": job.state}
        emit(job.project, event, {"job": about})
