"""Telling clients what has happened to files that they accepted: never who, and never why."""

from collections.abc import Mapping
from typing import Any

from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from annotations.models import Batch, BatchState, Voiding
from delivery.models import Recall, Release
from delivery.selectors import clients_of
from delivery.services import about_release, link_to
from exports.models import Export
from jobs.webhooks.events import emit
from jobs.webhooks.models import Event
from tenants.inbox import address, notify
from tenants.models import Project


def _accepted_in(project: Project) -> QuerySet[Release]:
    releases = Release.objects.filter(batch__project=project, state=BatchState.ACCEPTED)
    related = releases.select_related("batch__project__org", "sample")
    return related.defer("sample__population").order_by("pk")


def lock_accepted(project: Project) -> None:
    """Until the transaction ends, none of them gets a new export."""
    accepted = Batch.objects.filter(project=project, state=BatchState.ACCEPTED).order_by("pk")
    list(accepted.select_for_update(no_key=True).values_list("pk"))


def tell_of_voiding(voiding: Voiding, held: Mapping[int, int]) -> None:
    """`held` is the number of affected traces by export. A second call tells nobody again."""
    for release in _accepted_in(voiding.project).filter(export__in=held):
        traces = held[release.export_id or 0]
        place = {"release": release, "voiding": voiding}
        if Recall.objects.get_or_create(defaults={"traces": traces}, **place)[1]:
            text = ngettext(
                "The labels of %(n)s trace in accepted batch “%(name)s” rest on work that the "
                "vendor has voided.",
                "The labels of %(n)s traces in accepted batch “%(name)s” rest on work that the "
                "vendor has voided.",
                traces,
            ) % {"n": f"{traces:,}", "name": release.batch.name}
            _tell(release, Event.BATCH_LABELS_VOIDED, text, traces=traces)


def tell_of_undo(voiding: Voiding) -> None:
    standing = Recall.objects.filter(voiding=voiding, restored_at=None)
    counts = dict(standing.values_list("release", "traces"))
    standing.update(restored_at=timezone.now())
    for release in _accepted_in(voiding.project).filter(pk__in=counts):
        text = _("The voided work in accepted batch “%s” counts again.") % release.batch.name
        _tell(release, Event.BATCH_LABELS_RESTORED, text, traces=counts[release.pk])


def tell_of_removal(export: Export) -> None:
    """Its files held a value that has been removed from the project."""
    text = _(
        "The accepted export of batch “%s” was deleted, because it held a value that had to be "
        "removed. Delete your copies, and build it again."
    )
    _ask_to_build_again(export, text)


def tell_of_cancellation(export: Export) -> None:
    """A removal stopped it while its files were being written."""
    text = _(
        "The accepted export of batch “%s” was stopped before it was ready, because a value had "
        "to be removed from the project. Build it again."
    )
    _ask_to_build_again(export, text)


def _ask_to_build_again(export: Export, text: str) -> None:
    for release in _accepted_in(export.project).filter(export=export):
        _tell(release, Event.BATCH_EXPORT_DELETED, text % release.batch.name, cause="removal")


def tell_of_erasure(project: Project) -> None:
    """The lines and messages belong to no project, or they would be erased with this one."""
    releases = list(_accepted_in(project))
    if releases:
        text = _("Project “%s” has been erased, with the exports that you accepted.") % project.name
        home = reverse("org-home", args=[project.org.slug])
        notify(clients_of(releases[0].batch), None, "batch_export_deleted", text, home)
    for release in releases:
        more = {"project": project.slug, "export": {"id": release.export_id}, "cause": "erasure"}
        emit(None, Event.BATCH_EXPORT_DELETED, about_release(release.batch, release) | more)


def _tell(release: Release, event: str, text: str, **more: Any) -> None:
    batch, project = release.batch, release.batch.project
    url = address(project, "delivery", batch.pk)
    notify(clients_of(batch), project, event.replace(".", "_"), text, url)
    export = link_to(project, "export", release.export_id or 0)
    emit(project, event, about_release(batch, release) | {"export": export} | more)
