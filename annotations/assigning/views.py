"""The trace table with its bulk actions, and the pages for batches and skips."""

from typing import Any
from urllib.parse import urlencode

from django import forms
from django.contrib import messages
from django.db.models import Max, Prefetch
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from annotations.assigning import batches, bulk
from annotations.assigning.actions import ACTIONS
from annotations.assigning.forms import BatchForm, BulkForm, FilterForm, SaveFilterForm
from annotations.assigning.selectors import passed_on
from annotations.models import Assignment, Batch, Trace
from annotations.models.queue import HOLDING
from annotations.models.traces import SavedFilter
from annotations.progress import progress_of
from annotations.rules import rules_of
from annotations.traces.filters import filter_traces
from annotations.visibility import traces_of
from jobs.selectors import jobs_of
from tenants.errors import Invalid
from tenants.pages import PageRequest, page, to
from tenants.paging import paginate
from tenants.roles import BROWSE, MANAGE, RESULTS


def _filters(request: PageRequest) -> dict[str, str]:
    return {k: v for k, v in request.GET.dict().items() if v and k not in ("after", "job", "back")}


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


@page(BROWSE)
def table(request: PageRequest) -> HttpResponse:
    member, project, filters = request.member, request.project, _filters(request)
    traces = traces_of(member, project).select_related("final", "batch", "team")
    context: dict[str, Any] = {"filters": filters}
    if member.role in RESULTS:
        context["progress"] = progress_of(project)
    try:
        traces = filter_traces(member, traces.defer("facets", "final__content"), filters)
    except Invalid as error:
        traces, context["problem"] = Trace.objects.none(), error.text
    if member.role in MANAGE:
        holders = Assignment.objects.filter(stage__in=HOLDING).select_related("member__user")
        traces = traces.prefetch_related(Prefetch("assignments", holders.defer("draft"), "holders"))
        saved = SavedFilter.objects.filter(project=project).order_by("name")
        context |= {
            "bulk": BulkForm(project),
            "saved": [(s, urlencode(s.filters), s.filters == filters) for s in saved],
        }
        if (job := request.GET.get("job", "")).isascii() and job.isdigit():
            context["job"] = found = jobs_of(member).filter(kind="bulk", pk=job).first()
            context["left_out"] = found and ACTIONS[found.params["action"]].left_out
    rules = rules_of(project)
    form = FilterForm(member, rules, filters)
    context |= {
        "rules": rules,
        "form": form,
        "page": paginate(request, traces),
        "query": urlencode(filters),
        "this_page": urlencode(filters | {"after": request.GET.get("after", "")}),
        "other_filters": {k: v for k, v in filters.items() if k not in form.fields},
    }
    return render(request, "assigning/table.html", context)


@page(MANAGE)
def count(request: PageRequest) -> HttpResponse:
    n = bulk.chosen_traces(request.project, request.member, None, _filters(request)).count()
    text = ngettext("%s trace selected", "All %s matching traces selected", n) % f"{n:,}"
    return HttpResponse(text, "text/plain; charset=utf-8")


@page(MANAGE, ["POST"])
def confirm(request: PageRequest) -> HttpResponse:
    """Asks first if the action removes traces, takes work from people, or goes beyond this page."""
    project, given = request.project, _cleaned(BulkForm(request.project, request.POST))
    action, pks = given["action"], None if given["everything"] else given["traces"]
    traces = bulk.chosen_traces(project, request.member, pks, _filters(request))
    effects = bulk.effects_of(project, action, traces, given)
    if pks is not None and not (effects.people or (action == "remove" and pks)):
        return _act(request, given)
    context = {
        "action": ACTIONS[action],
        "removes": action == "remove",
        "effects": effects,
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
    name, filters = _cleaned(SaveFilterForm(request.POST))["name"], _filters(request)
    if "delete" in request.POST:
        SavedFilter.objects.filter(project=request.project, name=name).delete()
    else:
        filter_traces(request.member, Trace.objects.none(), filters)
        SavedFilter.objects.update_or_create(
            project=request.project, name=name, defaults={"filters": filters}
        )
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
