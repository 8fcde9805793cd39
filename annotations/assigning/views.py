"""The trace table's bulk actions and saved views, and the pages for batches and skips."""

from typing import Any
from urllib.parse import urlencode

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from annotations.assigning import batches, bulk, previews
from annotations.assigning.actions import ACTIONS
from annotations.assigning.address import Address
from annotations.assigning.forms import BatchForm, BulkForm, SaveFilterForm
from annotations.assigning.selectors import passed_on
from annotations.models import Batch
from annotations.models.traces import SavedFilter
from annotations.reopening import CONFIRMATION
from annotations.rules import rules_of
from annotations.search.index import refuse_while_behind
from annotations.search.narrowing import needs_index
from annotations.search.saved import save_view
from annotations.search.summary import MAX_COUNT
from annotations.search.viewer import Viewer
from jobs import large
from jobs.models import Job
from tenants.errors import Invalid
from tenants.pages import PageRequest, page, to
from tenants.paging import paginate
from tenants.roles import MANAGE


def _filters(request: PageRequest) -> dict[str, str]:
    return Address.of(request).filters


def _cleaned(form: forms.Form) -> dict[str, Any]:
    if not form.is_valid():
        raise Invalid({name: str(texts[0]) for name, texts in form.errors.items()})
    return form.cleaned_data


def _to_table(request: PageRequest, **more: Any) -> HttpResponse:
    if request.GET.get("back") == "skips":
        return to(request, "skips")
    table = reverse("traces", args=[request.org.slug, request.project.slug])
    query = {name: value for name, value in (request.GET.dict() | more).items() if value}
    return redirect(f"{table}?{urlencode(query)}")


@page(MANAGE)
def count(request: PageRequest) -> HttpResponse:
    traces = bulk.chosen_traces(request.project, request.member, None, _filters(request))
    if (n := traces.order_by()[: MAX_COUNT + 1].count()) > MAX_COUNT:
        text = _("All matching traces selected: more than %s") % f"{MAX_COUNT:,}"
    else:
        text = ngettext("%s trace selected", "All %s matching traces selected", n) % f"{n:,}"
    return HttpResponse(text, "text/plain; charset=utf-8")


@page(MANAGE, ["GET", "POST"])
def confirm(request: PageRequest) -> HttpResponse:
    """Asks first if the action takes something from people or the client, or leaves this page.

    Where a job counts, the question waits at an address that names the job.
    """
    project = request.project
    if request.method == "POST":
        given = _cleaned(BulkForm(project, request.POST))
    else:
        job = large.awaited(request, previews.KIND)
        if not job or job.params["filters"] != _filters(request):
            return _to_table(request, job="")
        given = job.params["given"] | {"everything": True}
        if large.show_once(job):
            return _ask(request, given, job.result, job)
    pks = None if given["everything"] else given["traces"]
    if pks is None and needs_index(Address.of(request).line):
        refuse_while_behind(project)
    found = previews.preview(request.member, project, given, pks, _filters(request))
    if isinstance(found, Job):
        return large.wait_for(request, found)
    takes = found["people"] or found["reopens_released"] or (given["action"] == "remove" and pks)
    return _ask(request, given, found) if takes or pks is None else _act(request, given)


def _ask(
    request: PageRequest, given: dict[str, Any], found: Any, job: Job | None = None
) -> HttpResponse:
    action = ACTIONS[given["action"]]
    back = _to_table(request, job="")["Location"]
    context: dict[str, Any] = {"action": action, "job": job, "back": back}
    if found:
        changes = found["traces"] if found["changes"] is None else found["changes"]
        reopens = found["reopens_released"]
        sent = given | {"up_to": found["up_to"], CONFIRMATION: bool(reopens)}
        context |= {
            "removes": given["action"] == "remove",
            "people": list(found["people"].items()),
            "reopens": reopens and action.warning(reopens),
            "changes": changes,
            "left_out": found["traces"] - changes,
            "filters": _filters(request) if given["everything"] else None,
            "fields": _hidden_fields(sent),
        }
    return render(request, "assigning/confirm.html", context)


def _hidden_fields(given: dict[str, Any]) -> list[tuple[str, str]]:
    return [
        (name, str(value))
        for name, values in given.items()
        for value in (values if isinstance(values, list) else [values])
        if value is not None and value is not False
    ]


@page(MANAGE, ["POST"])
def act(request: PageRequest) -> HttpResponse:
    return _act(request, _cleaned(BulkForm(request.project, request.POST)))


def _act(request: PageRequest, given: dict[str, Any]) -> HttpResponse:
    project, member = request.project, request.member
    action = given["action"]
    if given["everything"]:
        job = bulk.apply_to_matching(project, member, action, _filters(request), given)
        return _to_table(request, job=job.pk)
    if not given["traces"]:
        messages.warning(request, _("Select some traces first."))
        return _to_table(request)
    done = bulk.apply_to_chosen(rules_of(project), member, action, given["traces"], given)
    if "job" in done:
        return _to_table(request, job=done["job"])
    if n := done["changed"]:
        messages.success(request, ngettext("Done for %d trace.", "Done for %d traces.", n) % n)
    if n := done["left_out"]:
        text = ngettext("%d trace was not changed.", "%d traces were not changed.", n) % n
        messages.warning(request, f"{text} {ACTIONS[action].left_out}")
    return _to_table(request)


@page(MANAGE, ["POST"])
def save_filter(request: PageRequest) -> HttpResponse:
    name = _cleaned(SaveFilterForm(request.POST))["name"]
    if "delete" in request.POST:
        SavedFilter.objects.filter(project=request.project, name=name).delete()
    else:
        save_view(Viewer(request.member, request.project), name, Address.of(request).settings)
    return _to_table(request)


@page(MANAGE, ["GET", "POST"])
def batch_list(request: PageRequest) -> HttpResponse:
    if request.method == "POST":
        given = _cleaned(BatchForm(request.POST))
        batches.save_batch(request.member, Batch(project=request.project), **given)
        return to(request, "batches")
    context = {"batches": batches.batches_of(request.project), "form": BatchForm()}
    return render(request, "assigning/batches.html", context)


@page(MANAGE, ["POST"])
def change_batch(request: PageRequest, pk: int) -> HttpResponse:
    batch = batches.get_batch(request.project, pk)
    if "delete" in request.POST:
        batches.delete_batch(request.member, batch)
    else:
        batches.save_batch(request.member, batch, **_cleaned(BatchForm(request.POST)))
    return to(request, "batches")


@page(MANAGE)
def skips(request: PageRequest) -> HttpResponse:
    found = paginate(request, passed_on(request.project), newest_first=True)
    return render(request, "assigning/skips.html", {"page": found})
