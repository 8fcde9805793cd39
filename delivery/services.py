"""Releasing a batch, and ending a release: withdrawn, rejected or accepted."""

from collections.abc import Iterable, Mapping
from typing import Any

from django.conf import settings
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from annotations.models import Batch, BatchState, Gate, SamplePurpose, Status, Unit
from annotations.models.traces import UNSEALED
from annotations.progress import progress_by_batch
from annotations.rules import rules_of
from annotations.samples.services import draw
from annotations.work.rework import send_back_rejected
from delivery.auditing import (
    checked_steps,
    lock,
    release_in_audit,
    said_in,
    store_comments,
    without_removed,
)
from delivery.handover import hand_over
from delivery.models import Finding, Release
from delivery.selectors import (
    audit_of,
    clients_of,
    comments_in,
    last_terms,
    latest_release,
    objection_in,
    traces_in,
)
from jobs.webhooks.events import emit
from jobs.webhooks.models import Event
from tenants import audit
from tenants.errors import Conflict, Invalid
from tenants.inbox import address, leads_of, notify, seen
from tenants.models import Membership, Project

# If an audit of this many traces finds no error, its interval ends below 5%.
SAMPLE_SIZE = 80
MAX_REJECTED = 1000


def unfinished_in(batch: Batch) -> int:
    progress = progress_by_batch(batch.project)[batch.pk]
    return progress.total - progress.counts[Status.FINAL]


def gate_before(batch: Batch) -> str:
    """The state of the accuracy target, if one keeps traces of this batch from the queue."""
    is_open = progress_by_batch(batch.project)[batch.pk].counts[Status.OPEN]
    return rules_of(batch.project).gate if is_open else ""


def why_not_releasable(batch: Batch) -> str:
    if not progress_by_batch(batch.project)[batch.pk].total:
        return _("This batch has no traces. Put some in it first.")
    if left := unfinished_in(batch):
        text = ngettext(
            "%s trace has no final label yet. Finish it, or take it out of the batch.",
            "%s traces have no final label yet. Finish them, or take them out of the batch.",
            left,
        )
        return _behind_target(gate_before(batch), left) or text % f"{left:,}"
    return ""


def _behind_target(gate: str, left: int) -> str:
    """A release is of final labels, and a certificate is about the project, not about a batch."""
    if not gate:
        return ""
    lacking = ngettext("%s trace has no final label.", "%s traces have no final label.", left)
    advice = (
        _(
            "The accuracy target is reached, so the queue has stopped. The panel's labels are not "
            "final labels, and cannot be released. To deliver them, make a certified export and "
            "send the client its files. To release this batch instead, assign the open traces to "
            "people, or remove the target."
        )
        if gate == Gate.REACHED
        else _(
            "The queue serves only the traces that the accuracy target needs. Once the target is "
            "reached, you can deliver a certified export. To release this batch instead, assign "
            "the open traces to people, or remove the target."
        )
    )
    return f"{lacking % f'{left:,}'} {advice}"


def release(by: Membership, batch: Batch, sample_size: int = SAMPLE_SIZE, **terms: Any) -> None:
    """`terms` are a `threshold`, a `format` and a `note`. Releasing it twice draws one sample."""
    lock(batch)
    project, terms = batch.project, without_removed(batch, terms)
    if batch.state == BatchState.RELEASED:
        current = latest_release(batch)
        if any(getattr(current, name) != value for name, value in terms.items()):
            raise Conflict(_("This batch is already released. To change the terms, withdraw it."))
        return
    if batch.state not in UNSEALED:
        raise Conflict(_("This batch has already been accepted."))
    if why := why_not_releasable(batch):
        raise Conflict(why)
    how: dict[str, Any] = {"purpose": SamplePurpose.ACCEPTANCE, "unit": Unit.TRACE}
    made = Release.objects.create(
        batch=batch,
        number=batch.releases.count() + 1,
        sample=draw(project, by, batch.traces.all(), sample_size, queued=False, **how),
        **last_terms(project) | terms,
    )
    _move(by, batch, made, BatchState.RELEASED)
    _tell(clients_of(batch), batch, _("Batch “%s” is released and ready for your audit."))
    _announce(Event.BATCH_RELEASED, batch, made)


def withdraw(by: Membership, batch: Batch, release: int | None = None) -> None:
    """The audit so far stays on record, so a sample that went badly cannot be made to vanish."""
    lock(batch)
    if batch.state != BatchState.WITHDRAWN:
        _move(by, batch, release_in_audit(batch, release), BatchState.WITHDRAWN)
        _tell(clients_of(batch), batch, _("The release of batch “%s” has been withdrawn."))


def accept(by: Membership, batch: Batch, release: int | None = None, origin: str = "") -> None:
    """Accepting it again only builds the files that are missing."""
    lock(batch)
    if batch.state == BatchState.ACCEPTED:
        hand_over(by, latest_release(batch), origin)
        return
    current = release_in_audit(batch, release)
    if left := unfinished_in(batch):
        text = ngettext(
            "%s trace has been reopened since the release. You can accept once it is final again.",
            "%s traces have been reopened since the release. "
            "You can accept once they are final again.",
            left,
        )
        raise Conflict(text % f"{left:,}")
    _move(by, batch, current, BatchState.ACCEPTED)
    hand_over(by, current, origin)
    _tell(leads_of(batch.project), batch, _("Batch “%s” has been accepted."))
    links = {
        name: link_to(batch.project, name, file.pk)
        for name, file in (("export", current.export), ("report", current.report))
        if file
    }
    _announce(Event.BATCH_ACCEPTED, batch, current, **links)


def reject(
    by: Membership,
    batch: Batch,
    reason: str,
    traces: Iterable[Mapping[str, Any]] = (),
    release: int | None = None,
) -> None:
    """`traces`, and those in which the audit found something wrong, become rework.

    Each of `traces` has a `pk`, and a `comment` or `step_comments`.
    """
    lock(batch)
    current = release_in_audit(batch, release)
    if not reason.strip():
        raise Invalid({"reason": _("Say why you reject the batch.")})
    _add_comments(by, current, without_removed(batch, [dict(one) for one in traces]))
    wrong = list(comments_in(current)[: MAX_REJECTED + 1])
    if len(wrong) > MAX_REJECTED:
        text = _("At most %s traces can be sent back at once. Describe the rest in the reason.")
        raise Invalid({"traces": text % f"{MAX_REJECTED:,}"})
    current.reason = without_removed(batch, reason.strip())
    _move(by, batch, current, BatchState.REJECTED)
    objections = {said.trace_id: objection_in(said) for said in wrong}
    project = batch.project
    for member_pk, count in send_back_rejected(rules_of(project), objections).items():
        text = _("The client sent %s of your traces back for rework.")
        notify([member_pk], project, "rework", text % count, address(project, "label"))
    _tell(leads_of(batch.project), batch, _("Batch “%s” has been rejected."))
    _announce(Event.BATCH_REJECTED, batch, current, rework=len(objections))


def _add_comments(by: Membership, release: Release, given: list[Mapping[str, Any]]) -> None:
    """To what the audit says of these traces. The error rate stays that of the audit."""
    traces = traces_in(by, release.batch).only("total_steps").in_bulk([one["pk"] for one in given])
    for at, one in enumerate(given):
        if (trace := traces.get(one["pk"])) is None:
            raise Invalid({f"traces.{at}.pk": _("This batch has no such trace.")})
        steps = checked_steps(trace, one.get("step_comments", {}), f"traces.{at}.step_comments")
        finding = Finding.objects.get_or_create(release=release, trace=trace)[0]
        earlier, earlier_steps = said_in(finding)
        comments = dict.fromkeys(filter(None, (earlier, one.get("comment", "").strip())))
        if not (comments or earlier_steps or steps):
            raise Invalid({f"traces.{at}.comment": _("Say what is wrong with this trace.")})
        store_comments(finding, "\n".join(comments), earlier_steps | steps)


def _move(by: Membership, batch: Batch, release: Release, state: BatchState) -> None:
    if state != BatchState.RELEASED:
        release.result = audit_of(release)
        release.decided_by, release.decided_at = by, timezone.now()
    batch.state = release.state = state
    batch.save(update_fields=["state"])
    release.save()
    audit.record(by, f"batch.{state}", batch.project, name=batch.name, release=release.number)


def _tell(people: list[Membership], batch: Batch, text: str) -> None:
    project, url = batch.project, address(batch.project, "delivery", batch.pk)
    seen(clients_of(batch), project, "batch_released", url)  # an earlier call to audit is over
    notify(people, project, f"batch_{batch.state}", text % batch.name, url)


def link_to(project: Project, name: str, pk: int) -> dict[str, Any]:
    """An `export` or a `report`, as a webhook names it."""
    return {"id": pk, "url": settings.PRM_BASE_URL + address(project, f"api-{name}", pk)}


def about_release(batch: Batch, release: Release) -> dict[str, Any]:
    about = {"id": batch.pk, "name": batch.name, "traces": release.sample.population_size}
    return {"batch": about, "release": release.number}


def _announce(event: str, batch: Batch, release: Release, **more: Any) -> None:
    figures = {"audit": release.result} if release.result else {}
    emit(batch.project, event, about_release(batch, release) | figures | more)
