"""Starting a voiding or its undo, and the jobs that do them."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from annotations.models import Annotation, Rules, Source, Trace, Voiding
from annotations.models.voidings import Voter
from annotations.rules import rules_of
from annotations.traces.budget import answer_bytes, job_batches
from annotations.work import labeler_status
from annotations.work import voiding as work
from annotations.work.labelers import lock_labeler
from annotations.work.settle import lock_traces
from delivery import recalls
from delivery.selectors import rejected_since
from exports.holding import exports_holding, with_copies
from jobs.models import UNFINISHED
from jobs.runner import Run
from jobs.services import start_job
from tenants import audit
from tenants.errors import Conflict, Invalid
from tenants.inbox import notify
from tenants.models import Membership, Project
from tenants.rls import tenant
from tenants.selectors import projects_of


def start_voiding(
    by: Membership,
    rules: Rules,
    voter: Voter,
    since: datetime | None = None,
    reason: str = "",
    *,
    pause: bool = False,
    tell: bool = False,
) -> Voiding:
    project = rules.project
    if since and since > timezone.now():
        raise Invalid({"since": _("This date is in the future. Choose today or an earlier day.")})
    if isinstance(voter, Source):
        if pause or tell:
            text = _("This source is no member, so there is nobody to pause or to tell.")
            raise Invalid({"pause" if pause else "tell": text})
    elif pause and not lock_labeler(project, voter).paused:
        labeler_status.pause(by, rules, voter)
    whose: dict[str, Any] = {"source" if isinstance(voter, Source) else "member": voter}
    same = Voiding.objects.filter(project=project, since=since, undone_at=None, **whose)
    if running := same.filter(job__state__in=UNFINISHED).first():
        return running  # A second one would split the votes, and each would undo only its part.
    voiding = Voiding.objects.create(
        project=project, since=since, reason=reason, created_by=by, **whose
    )
    voiding.job = start_job("void", project, by, {"voiding": voiding.pk, "tell": tell})
    voiding.save(update_fields=["job"])
    details = {"labeler": voiding.name, "since": since and since.isoformat()}
    audit.record(by, "votes.voided", project, voiding=voiding.pk, **details)
    return voiding


def start_undo(by: Membership, voiding: Voiding) -> Voiding:
    """Also of a voiding that stopped halfway, and again if the undo itself did."""
    voiding = Voiding.objects.select_for_update(no_key=True).get(pk=voiding.pk)
    if voiding.job and not voiding.job.finished:
        raise Conflict(_("This is still running. Wait until it has finished."))
    if voiding.undone_at and not voiding.annotations.exists():
        raise Conflict(_("This voiding has already been undone."))
    voiding.undone_at = timezone.now()
    voiding.job = start_job("undo_void", voiding.project, by, {"voiding": voiding.pk})
    voiding.save(update_fields=["undone_at", "job"])
    details = {"voiding": voiding.pk, "labeler": voiding.name}
    audit.record(by, "votes.restored", voiding.project, **details)
    return voiding


def run_void(run: Run) -> dict[str, Any]:
    voiding = _voiding_of(run)
    with tenant(voiding.org_id):
        answers = work.to_void(voiding)
    _in_batches(run, voiding, answers, work.void)
    held = dict(exports_holding(voiding.project, voiding.annotations.filter(was_vote=True)))
    with tenant(voiding.org_id):
        run.progress(1)
        recalls.lock_accepted(voiding.project)
        held = with_copies(voiding.project, held)
        voiding.exports = sorted(held)
        voiding.save(update_fields=["exports"])
        recalls.tell_of_voiding(voiding, held)
        voiding.refresh_from_db(fields=["voided", "reopened"])
        if run.job.params["tell"] and voiding.voided and voiding.member:
            _tell(voiding.project, voiding.member)
    return {
        "id": voiding.pk,
        "voided": voiding.voided,
        "reopened": voiding.reopened,
        "exports": voiding.exports,
    }


def run_undo(run: Run) -> dict[str, int]:
    voiding = _voiding_of(run)
    _in_batches(run, voiding, voiding.annotations.all(), _restore)
    with tenant(voiding.org_id):
        voiding.refresh_from_db(fields=["restored"])
        recalls.tell_of_undo(voiding)
    return {"id": voiding.pk, "restored": voiding.restored}


def _restore(rules: Rules, voiding: Voiding, traces: Sequence[Trace]) -> None:
    rejected = rejected_since(voiding.created_at).filter(trace__in=traces)
    work.restore(rules, voiding, traces, set(rejected.values_list("trace", flat=True)))


def _voiding_of(run: Run) -> Voiding:
    with tenant(run.job.org_id):
        found = Voiding.objects.select_related("project__org", "member__user", "source")
        return found.get(pk=run.job.params["voiding"])


def _in_batches(
    run: Run,
    voiding: Voiding,
    answers: QuerySet[Annotation],
    act: Callable[[Rules, Voiding, Sequence[Trace]], None],
) -> None:
    """An answer that has been dealt with leaves `answers`, so a second attempt does the rest."""
    traces = Trace.objects.filter(project=voiding.project, pk__in=answers.values("trace"))
    with tenant(voiding.org_id):
        done, total = 0, traces.count()
    for pks in job_batches(voiding.org_id, traces, answer_bytes()):
        with tenant(voiding.org_id):
            locked = lock_traces(voiding.project_id, pks)
            act(rules_of(voiding.project), voiding, locked)
            done += len(pks)
            run.progress(0.9 * done / max(total, done))


def _tell(project: Project, member: Membership) -> None:
    """It gives no number, from which they could work out how many of their traces were gold."""
    if member.is_active and projects_of(member).filter(pk=project.pk).exists():
        text = _("A lead has voided answers of yours, so they no longer count. Your pay stays.")
        url = reverse("project", args=[project.org.slug, project.slug])
        notify([member], project, "voided", text, url)
