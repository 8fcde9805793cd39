"""The trace table's bulk actions and saved views, and the pages for batches and skips."""

from typing import Any
from urllib.parse import urlencode

from django import forms
from django.contrib import messages
from django.db.models import Max
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from annotations.assigning import batches, bulk
from annotations.assigning.actions import ACTIONS
from annotations.assigning.address import Address
from annotations.assigning.forms import BatchForm, BulkForm, SaveFilterForm
from annotations.assigning.selectors import passed_on
from annotations.models import Batch
from annotations.models.traces import SavedFilter
from annotations.rules import rules_of
from annotations.search.index import refuse_while_behind
from annotations.search.narrowing import needs_index
from annotations.search.saved import save_view
from annotations.search.viewer import Viewer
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
    query = {name: value for name, value in request.GET.dict().items() if value}
    return redirect(f"{table}?{urlencode(query | more)}")


@page(MANAGE)
def count(request: PageRequest) -> HttpResponse:
    n = bulk.chosen_traces(request.project, request.member, None, _filters(request)).count()
    text = ngettext("%s trace selected", "All %s matching traces selected", n) % f"{n:,}"
    return HttpResponse(text, "text/plain; charset=utf-8")


@page(MANAGE, ["POST"])
def confirm(request: PageRequest) -> HttpResponse:
    """Asks first if the action takes something from people or the client, or leaves this page."""
    project, given = request.project, _cleaned(BulkForm(request.project, request.POST))
    action, pks = given["action"], None if given["everything"] else given["traces"]
    traces = bulk.chosen_traces(project, request.member, pks, _filters(request))
    if pks is None and needs_index(Address.of(request).line):
        refuse_while_behind(project)
    effects = bulk.effects_of(project, action, traces, given)
    reopens = effects.reopens_released
    if pks is not None and not (effects.people or reopens or (action == "remove" and pks)):
        return _act(request, given)
    context = {
        "action": ACTIONS[action],
        "removes": action == "remove",
        "effects": effects,
        "reopens": reopens and ACTIONS[action].warning(reopens),
        "changes": effects.traces if effects.changes is None else effects.changes,
        "filters": _filters(request) if pks is None else None,
        "fields": [(k, v) for k, values in request.POST.lists() for v in values],
        "up_to": traces.aggregate(last=Max("pk"))["last"],
        "back": _to_table(request)["Location"],
    }
    return render(request, "assigning/confirm.html", context)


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
