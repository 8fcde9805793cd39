"""The client's audit of a release: which labels are wrong, and why."""

from collections.abc import Mapping
from typing import Any

from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _

from annotations.models import Batch, BatchState, Status, Trace
from annotations.rules import rules_of
from annotations.samples.services import enlarge
from annotations.schemes.steps import no_such_step, step_index
from delivery.models import Comments, Finding, Release
from delivery.selectors import drawn_in, latest_release, traces_in
from tenants import audit
from tenants.errors import Conflict, Invalid
from tenants.models import Membership

MAX_SAMPLE, MAX_COMMENT = 1000, 5000


def lock(batch: Batch) -> None:
    """Whatever changes a release takes this lock first, and so sees the state as it is now."""
    locked = get_object_or_404(Batch.objects.select_for_update(no_key=True), pk=batch.pk)
    batch.state = locked.state


def release_in_audit(batch: Batch, number: int | None = None) -> Release:
    """Of a locked batch. `number` is that of the release which the person has before them."""
    refusals: dict[str, str] = {
        BatchState.OPEN: _("This batch has not been released."),
        BatchState.WITHDRAWN: _("The release of this batch has been withdrawn."),
        BatchState.REJECTED: _("This batch has been rejected, and is not released again yet."),
        BatchState.ACCEPTED: _("This batch has already been accepted."),
    }
    if batch.state != BatchState.RELEASED:
        raise Conflict(refusals[batch.state])
    release = latest_release(batch)
    if number not in (None, release.number):
        raise Conflict(_("This batch has been released again since you opened it. Look again."))
    return release


def draw_more(by: Membership, batch: Batch, sample_size: int) -> None:
    lock(batch)
    sample = release_in_audit(batch).sample
    if sample_size < sample.size:
        text = _("The sample has %s traces. It can only grow.") % sample.size
        raise Invalid({"sample_size": text})
    size = enlarge(sample, sample_size).size
    audit.record(by, "sample.enlarged", batch.project, sample=sample.pk, traces=size)


def without_removed(batch: Batch, texts: Any) -> Any:
    """An older page may still show a value that has been removed from the project."""
    return rules_of(batch.project).redactor.of_removed.redact(texts, numbers=False)


def checked_steps(trace: Trace, step_comments: Mapping[str, str], field: str) -> dict[str, str]:
    found = {}
    for key, text in step_comments.items():
        if (index := step_index(key, trace.total_steps)) is None:
            raise Invalid({f"{field}.{key}": no_such_step(trace.total_steps)})
        found[index] = text.strip()
    return {str(index): found[index] for index in sorted(found)}


def said_in(finding: Finding | None) -> tuple[str, dict[str, str]]:
    comments = getattr(finding, "comments", None)
    return (comments.comment, comments.step_comments) if comments else ("", {})


def store_comments(finding: Finding, comment: str, step_comments: dict[str, str]) -> None:
    Comments.objects.filter(finding=finding).delete()
    if finding.trace_id and (comment or step_comments):
        said = {"comment": comment, "step_comments": step_comments}
        Comments.objects.create(finding=finding, trace_id=finding.trace_id, **said)


def audit_trace(
    by: Membership,
    batch: Batch,
    trace_pk: int,
    comment: str = "",
    step_comments: Mapping[str, str] | None = None,
    *,
    release: int | None = None,
    revision: int | None = None,
    edition: int | None = None,
) -> Finding:
    """`step_comments` has a key for each wrong label. Only drawn traces count in the error rate.

    `release`, `revision` and `edition` are the release, final label and finding that they saw.
    """
    lock(batch)
    current = release_in_audit(batch, release)
    trace = get_object_or_404(traces_in(by, batch), pk=trace_pk)
    steps = checked_steps(trace, step_comments or {}, "step_comments")
    said = tuple(without_removed(batch, [comment.strip(), steps]))
    if trace.status != Status.FINAL:
        raise Conflict(_("This trace has been reopened, and has no final label to audit."))
    if revision not in (None, trace.final_id):
        raise Conflict(_("This trace's labels have changed since you opened it. Check them again."))
    finding = Finding.objects.get_or_create(release=current, trace=trace)[0]
    changes = not finding.edition or said != said_in(finding)
    if changes and edition not in (None, finding.edition):
        text = _("This trace was audited in another window. Save again to replace that audit.")
        raise Conflict(text)
    if drawn_in(current).filter(trace=trace).exists():
        finding.steps, finding.wrong_steps = trace.total_steps, len(said[1])
    finding.edition += changes
    finding.save()
    store_comments(finding, *said)
    return Finding.objects.select_related("comments").get(pk=finding.pk)
