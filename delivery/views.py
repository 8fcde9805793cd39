"""The list of deliveries, and the page of one batch."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from annotations.assigning.batches import batches_of
from annotations.guidelines.services import versions_of
from annotations.models import Batch, BatchState, ClientsSee, Gate
from annotations.models.traces import RELEASED, UNSEALED
from annotations.progress import progress_by_batch
from annotations.released import reads_guidelines
from annotations.rules import rules_of
from delivery import selectors, services
from delivery.forms import RejectForm, ReleaseForm, SeenForm
from delivery.handover import has_failed
from delivery.models import Release
from exports.api import origin_of
from tenants.errors import Invalid
from tenants.forms import explained_in
from tenants.pages import PageRequest, page, to
from tenants.paging import paginate
from tenants.roles import ACCEPT, MANAGE, RESULTS

COMMENTS_SHOWN = 50


def cleaned(form: forms.Form) -> dict[str, Any]:
    if not form.is_valid():
        raise Invalid({name: str(texts[0]) for name, texts in form.errors.items()})
    return form.cleaned_data


def batch_of(request: PageRequest, pk: int) -> Batch:
    return selectors.get_batch(request.member, request.project, pk)


def _percent(share: float | None) -> float | None:
    return None if share is None else round(100 * share, 8)


def figures_of(release: Release) -> dict[str, Any]:
    """The audit, with its shares in percent."""
    found = selectors.audit_of(release)
    rate = {name: _percent(share) for name, share in (found["error_rate"] or {}).items()}
    return found | {"error_rate": rate, "threshold": _percent(found["threshold"])}


@page(RESULTS)
def deliveries(request: PageRequest) -> HttpResponse:
    context = {
        "batches": batches_of(request.project, request.member),
        "manages": request.member.role in MANAGE,
        "shows_everything": rules_of(request.project).clients_see == ClientsSee.EVERYTHING,
    }
    return render(request, "delivery/deliveries.html", context)


@page(RESULTS)
def batch_page(request: PageRequest, pk: int) -> HttpResponse:
    return _show(request, batch_of(request, pk))


def _show(request: PageRequest, batch: Batch, **refused: forms.Form) -> HttpResponse:
    member, project = request.member, request.project
    releases: list[Any] = list(selectors.releases_of(batch))
    for one in releases:
        one.figures = figures_of(one)
    may_write = not project.archived_at
    context: dict[str, Any] = {
        "batch": batch,
        "progress": progress_by_batch(project, member)[batch.pk],
        "releases": releases,
        "manages": member.role in MANAGE,
        "may_release": may_write and member.role in MANAGE,
        "may_decide": may_write and member.role in ACCEPT,
        "reads_guidelines": reads_guidelines(member, project) and versions_of(project).exists(),
        "refused": refused.values(),
    }
    if context["may_release"] and batch.state in UNSEALED:
        terms = selectors.last_terms(project)
        form = ReleaseForm(initial=terms | {"threshold": _percent(terms["threshold"])})
        context |= {"release_form": form, "why_not": services.why_not_releasable(batch)}
        context["is_certified"] = services.gate_before(batch) == Gate.REACHED
    if releases:
        context |= _about(request, releases[0])
    return render(request, "delivery/batch.html", context | refused, status=422 if refused else 200)


def _about(request: PageRequest, release: Release) -> dict[str, Any]:
    commented = selectors.comments_in(release).select_related("trace").order_by("pk")
    shown: list[Any] = list(commented[:COMMENTS_SHOWN])
    for said in shown:
        said.steps = sorted((int(index) + 1, text) for index, text in said.step_comments.items())
    context = {"release": release, "comments": shown, "commented": commented.count()}
    if release.state == BatchState.RELEASED:
        sample = paginate(request, selectors.sample_for(request.member, release))
        selectors.with_findings(release, sample.rows)
        context |= {
            "sample": sample,
            "next": selectors.left_to_audit(release).first(),
            "changed": selectors.changed_in(release).count(),
            "reject_form": RejectForm(initial={"release": release.number}),
        }
    if release.state in RELEASED:
        context["reopened"] = services.unfinished_in(release.batch)
    jobs = [file.job for file in (release.export, release.report) if file]
    return context | {
        "is_building": not all(job.finished for job in jobs),
        "has_failed": any(map(has_failed, jobs)),
    }


@page(MANAGE, ["POST"])
def release(request: PageRequest, pk: int) -> HttpResponse:
    batch, form = batch_of(request, pk), ReleaseForm(request.POST)
    if form.is_valid():
        with explained_in(form):
            services.release(request.member, batch, **form.cleaned_data)
            if selectors.clients_of(batch):
                messages.success(request, _("Released. The project's clients can now audit it."))
            else:
                text = _("Released, but this project has no client. Add one under People.")
                messages.warning(request, text)
            return to(request, "delivery", pk=pk)
    return _show(request, batch_of(request, pk), release_form=form)


@page(MANAGE, ["POST"])
def withdraw(request: PageRequest, pk: int) -> HttpResponse:
    services.withdraw(request.member, batch_of(request, pk), **cleaned(SeenForm(request.POST)))
    return to(request, "delivery", pk=pk)


@page(ACCEPT, ["POST"])
def accept(request: PageRequest, pk: int) -> HttpResponse:
    batch, seen = batch_of(request, pk), cleaned(SeenForm(request.POST))
    services.accept(request.member, batch, origin=origin_of(request), **seen)
    return to(request, "delivery", pk=pk)


@page(ACCEPT, ["POST"])
def reject(request: PageRequest, pk: int) -> HttpResponse:
    batch, form = batch_of(request, pk), RejectForm(request.POST)
    if form.is_valid():
        with explained_in(form):
            services.reject(request.member, batch, **form.cleaned_data)
            return to(request, "delivery", pk=pk)
    # If it was released again, the page now shows that release, and the reason is kept for it.
    form.data = request.POST.dict() | {"release": batch.releases.count()}
    return _show(request, batch_of(request, pk), reject_form=form)
