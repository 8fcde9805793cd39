from django.http import Http404, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _

from analytics import files
from analytics.forms import ReportForm
from analytics.kinds import KINDS
from analytics.selectors import get_report, reports_of, tables_of, traces_behind
from analytics.services import delete_report, start_report
from analytics.tables import group_name, label_name
from tenants.pages import PageRequest, errors_in, page, to
from tenants.paging import paginate
from tenants.roles import MANAGE, RESULTS

BEHIND = {
    "against_judges": _("Traces on which they differ from the judges"),
    "bad_pick": _("Selected attempts that did not succeed"),
    "category": _("Traces with this error category"),
    "differs": _("Traces on which labels differ"),
    "error": _("Traces with an error"),
    "final": _("Traces with a final label or a reference"),
    "first_error_differs": _("Traces on which the first error differs"),
    "gold": _("Gold traces that they answered"),
    "group": _("Traces in this group"),
    "judged": _("Traces with a step like this (judge, right label, the judge's label)"),
    "label": _("Traces on which people differ about this label"),
    "labeled": _("Traces labeled this way"),
    "labeled_by": _("Traces that they labeled"),
    "labels": _("Traces with a step that got both labels"),
    "leaning": _("Traces on which they saw more or fewer errors than others"),
    "missed": _("Traces on which this judge got a step wrong"),
    "missed_first_error": _("Traces on which this judge missed the first error"),
    "missed_in": _("Traces of this group on which this judge got a step wrong"),
    "no_error": _("Traces without an error"),
    "one_label": _("Traces on which they gave every step this label"),
    "overruled": _("Traces on which they differ from the final label"),
    "pair": _("Traces on which these two differ"),
    "period": _("Traces of this period on which labels differ"),
    "position": _("Traces with their first error at this step"),
    "sample_waiting": _("Sampled traces without a final label, in the order of the draw"),
    "sent_back": _("Traces that were sent back to them"),
    "shared": _("Traces with two or more answers"),
    "suggestion": _("Traces labeled this way on which labels differ"),
    "tenth": _("Traces with their first error in this part of the trace"),
    "worse": _("Traces of a task that got worse"),
}


@page(RESULTS)
def reports(request: PageRequest) -> HttpResponse:
    stored = reports_of(request.member, request.project).defer("job__result")
    listing = paginate(request, stored, newest_first=True)
    rows = [(report, KINDS[report.kind]) for report in listing.rows]
    context = {"kinds": KINDS, "rows": rows, "listing": listing}
    return render(request, "analytics/reports.html", context)


@page(RESULTS, ["GET", "POST"], reads=True)
def new(request: PageRequest, kind: str) -> HttpResponse:
    if kind not in KINDS:
        raise Http404
    data = request.POST if request.method == "POST" else None
    form = ReportForm(request.member, request.project, kind, data)
    form.initial.update(request.GET.dict())
    if form.is_valid():
        with errors_in(form):
            job = start_report(request.member, request.project, kind, form.cleaned_data)
            return to(request, "report", pk=job.pk)
    context = {"form": form, "kind": KINDS[kind]}
    context["draws_samples"] = "sample" in form.fields and request.member.role in MANAGE
    return render(request, "analytics/new.html", context)


@page(RESULTS)
def report(request: PageRequest, pk: int) -> HttpResponse:
    found = get_report(request.member, request.project, pk)
    is_lead = request.member.role in MANAGE
    context = files.describe(found) | {
        "tables": tables_of(found) if found.result else [],
        "linked": True,
        "is_lead": is_lead,
        "follows_job": is_lead or found.job.created_by_id == request.member.pk,
    }
    return render(request, "analytics/report.html", context)


@page(RESULTS)
def behind(request: PageRequest, pk: int) -> HttpResponse:
    found = get_report(request.member, request.project, pk)
    figure = request.GET.getlist("of") or ["final"]
    if figure[0] not in BEHIND:
        raise Http404
    total, traces = traces_behind(request.member, found, figure)
    details = figure[1:] if total and figure[0] != "worse" else []
    if details and figure[0] == "position":
        details = [str(int(details[0]) + 1)]
    elif details and figure[0] == "tenth":
        details = [f"{float(details[0]):.0%} – {float(details[0]) + 0.1:.0%}"]
    elif figure[0] in ("label", "labels"):
        details = [label_name(found.result.get("agreement", found.result), k) for k in details]
    else:
        details = [group_name(part) for part in details]
    context = files.describe(found) | {"heading": BEHIND[figure[0]], "details": details}
    context |= {"total": total, "traces": traces, "is_lead": request.member.role in MANAGE}
    return render(request, "analytics/behind.html", context)


@page(MANAGE, ["POST"])
def delete(request: PageRequest, pk: int) -> HttpResponse:
    delete_report(request.member, get_report(request.member, request.project, pk))
    return to(request, "reports")
