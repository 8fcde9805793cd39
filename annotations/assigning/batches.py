"""Batches: named sets of traces with a due date."""

from datetime import date
from typing import Any

from django.db import IntegrityError, transaction
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.utils.translation import gettext as _

from annotations.models import Batch, Status
from annotations.models.traces import UNSEALED
from annotations.progress import Progress, progress_by_batch
from annotations.released import batches_for, lock_unsealed
from jobs.webhooks.events import emit
from jobs.webhooks.models import Event
from tenants import audit
from tenants.errors import Conflict, Invalid
from tenants.models import Membership, Project


def get_batch(project: Project, pk: int) -> Batch:
    return get_object_or_404(Batch, project=project, pk=pk)


def batches_of(project: Project, member: Membership | None = None) -> list[Any]:
    """Each with its `progress` and whether it is `overdue`, the soonest due first."""
    batches: list[Any] = list(batches_for(member, project).order_by("due", "pk"))
    progress = progress_by_batch(project, member) if batches else {}
    for batch in batches:
        batch.progress = progress[batch.pk]
        late = batch.due and batch.due < timezone.localdate()
        batch.overdue = bool(late) and batch.state in UNSEALED and not _finished(batch.progress)
    return batches


def save_batch(by: Membership, batch: Batch, name: str, due: date | None = None) -> Batch:
    batch.name, batch.due = name, due
    try:
        with transaction.atomic():
            # Not its state, which a release may be changing.
            batch.save(update_fields=["name", "due"] if batch.pk else None)
    except IntegrityError:
        raise Invalid({"name": _("Another batch has this name.")}) from None
    audit.record(by, "batch.saved", batch.project, name=name, due=due and due.isoformat())
    return batch


def delete_batch(by: Membership, batch: Batch) -> None:
    """Its traces stay."""
    if not lock_unsealed([batch.pk]):
        raise Conflict(_("A batch that is released or accepted cannot be deleted."))
    audit.record(by, "batch.deleted", batch.project, name=batch.name)
    batch.traces.update(batch=None)
    batch.delete()


def _finished(progress: Progress) -> bool:
    return 0 < progress.total == progress.counts[Status.FINAL]


def notice_finished_batches() -> None:
    """Announce each batch whose traces have all become final. One that reopens can finish again."""
    for project in Project.objects.filter(batches__isnull=False, archived_at=None).distinct():
        for batch in batches_of(project):
            done = _finished(batch.progress)
            if done == bool(batch.finished_at):
                continue
            # Of two schedulers, the one that changes the row announces it.
            row = Batch.objects.filter(pk=batch.pk, finished_at__isnull=done)
            if row.update(finished_at=timezone.now() if done else None) and done:
                about = {"id": batch.pk, "name": batch.name, "traces": batch.progress.total}
                emit(project, Event.BATCH_FINISHED, {"batch": about})
