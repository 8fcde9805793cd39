"""Reading releases and their audits."""

from datetime import datetime
from typing import Any

from django.db.models import Q, QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _

from annotations.models import Batch, BatchState, Drawn, Purpose, Status, Trace
from annotations.released import batches_for
from annotations.samples.rates import error_rate
from annotations.visibility import traces_of
from annotations.work.rework import Objection
from delivery.models import Comments, Finding, Release
from tenants.models import Membership, Project
from tenants.roles import Role
from tenants.selectors import members_of

WITHIN, ABOVE, UNCLEAR = "within", "above", "unclear"


def get_batch(member: Membership, project: Project, pk: int) -> Batch:
    batch = get_object_or_404(batches_for(member, project), pk=pk)
    batch.project = project
    return batch


def clients_of(batch: Batch) -> list[Membership]:
    return list(members_of(batch.project).filter(role=Role.CLIENT))


def releases_of(batch: Batch) -> QuerySet[Release]:
    """The newest first."""
    related = ("sample", "decided_by__user", "export__job", "report__job")
    large = ("sample__population", "report__evidence", "report__job__result")
    return batch.releases.select_related(*related).defer(*large).order_by("-number")


def latest_release(batch: Batch) -> Release:
    if found := releases_of(batch).first():
        return found
    raise Http404(_("This batch has not been released."))


def get_release(batch: Batch, number: int) -> Release:
    return get_object_or_404(releases_of(batch), number=number)


def last_terms(project: Project) -> dict[str, Any]:
    """The threshold and the format of the project's last release, which the next one takes over."""
    releases = Release.objects.filter(batch__project=project).order_by("pk")
    found = releases.values("threshold", "format").last()
    return dict(found or {"threshold": None, "format": "annotations"})


def drawn_in(release: Release) -> QuerySet[Drawn]:
    """Without the traces that have been removed or set aside as gold since."""
    drawn = Drawn.objects.filter(sample_id=release.sample_id, trace__purpose=Purpose.WORK)
    return drawn.order_by("position")


def audited_in(release: Release) -> QuerySet[Finding]:
    return release.findings.filter(steps__isnull=False)


def left_to_audit(release: Release) -> QuerySet[Drawn]:
    done = audited_in(release).filter(trace__isnull=False)
    return drawn_in(release).exclude(trace__in=done.values("trace"))


def comments_in(release: Release) -> QuerySet[Comments]:
    return Comments.objects.filter(finding__release=release, trace__purpose=Purpose.WORK)


def objection_in(said: Comments) -> Objection:
    unexplained = _("The client marked this label as wrong.")
    steps = {step: text or unexplained for step, text in said.step_comments.items()}
    return Objection(said.comment, steps)


def standing_objection(trace: Trace) -> Objection | None:
    """From the trace's last rejection, until a later release offers the client its new label."""
    rejected = Comments.objects.filter(trace=trace, finding__release__state=BatchState.REJECTED)
    said = rejected.select_related("finding").order_by("finding__release_id").last()
    if said is None:
        return None
    later = Release.objects.filter(pk__gt=said.finding.release_id, batch=trace.batch_id or 0)
    return None if later.exists() else objection_in(said)


def rejected_since(moment: datetime) -> QuerySet[Comments]:
    """One row for each time that a rejection sent a trace back."""
    return Comments.objects.filter(
        finding__release__state=BatchState.REJECTED, finding__release__decided_at__gt=moment
    )


def changed_in(release: Release) -> QuerySet[Finding]:
    """The audited traces whose final label is newer than the release."""
    newer = Q(trace__status=Status.FINAL, trace__final__created_at__gt=release.released_at)
    return audited_in(release).filter(newer)


def traces_in(member: Membership, batch: Batch) -> QuerySet[Trace]:
    return traces_of(member, batch.project).filter(batch=batch, purpose=Purpose.WORK)


def sample_for(member: Membership, release: Release) -> QuerySet[Drawn]:
    """The drawn traces that this person may see now."""
    visible = traces_of(member, release.batch.project)
    return drawn_in(release).filter(trace__in=visible).select_related("trace")


def with_findings(release: Release, rows: list[Drawn]) -> list[Any]:
    """Each with its `finding`, or None."""
    findings = release.findings.filter(trace__in=[row.trace_id for row in rows])
    by_trace = {finding.trace_id: finding for finding in findings.select_related("comments")}
    found: list[Any] = rows
    for row in found:
        row.finding = by_trace.get(row.trace_id)
    return found


def audit_of(release: Release) -> dict[str, Any]:
    """The figures so far. There is no verdict until every drawn trace has been audited."""
    if release.result is not None:
        return dict(release.result)
    counts: list[Any] = list(audited_in(release).values_list("wrong_steps", "steps"))
    wrong, steps = [row[0] for row in counts], [row[1] for row in counts]
    sample, left = release.sample, left_to_audit(release).count()
    rate, verdict = error_rate(wrong, steps, sample.population_size), None
    if rate and not left and release.threshold is not None:
        is_within, is_above = rate["high"] <= release.threshold, rate["low"] > release.threshold
        verdict = WITHIN if is_within else ABOVE if is_above else UNCLEAR
    return {
        "traces": sample.population_size,
        "sample_size": sample.size,
        "audited": len(counts),
        "removed": max(sample.size - len(counts) - left, 0),
        "steps": sum(steps),
        "wrong_steps": sum(wrong),
        "error_rate": rate,
        "threshold": release.threshold,
        "verdict": verdict,
    }
