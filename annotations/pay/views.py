from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.translation import gettext as _

from annotations.models import PayPeriod
from annotations.pay import periods
from annotations.pay.days import DAY, Calendar
from annotations.pay.forecast import forecasts_of
from annotations.pay.forms import CloseForm, CorrectionForm, RateForm, TimesheetForm
from annotations.pay.rates import rates_of, remove_rate, set_rate
from annotations.pay.timesheet import timesheet
from annotations.rules import rules_of
from tenants.errors import Invalid
from tenants.pages import PageRequest, errors_in, page, posted, to
from tenants.paging import paginate
from tenants.roles import LABEL, MANAGE, OWN


@page(LABEL)
def timesheet_page(request: PageRequest) -> HttpResponse:
    form, sheet = TimesheetForm(request.member, request.GET), None
    if form.is_valid():
        wanted = {name: value for name, value in form.cleaned_data.items() if value}
        days = wanted.pop("from", None), wanted.pop("to", None)
        try:
            sheet = timesheet(request.member, *days, **wanted)
        except Invalid as refusal:
            for name, text in refusal.errors.items():
                form.add_error(name, text)
    if sheet and "csv" in request.GET:
        return sheet.download()
    if sheet:
        shown = request.GET.dict() | {"from": sheet.first, "to": sheet.last}
        form = TimesheetForm(request.member, shown)
    context = {"form": form, "sheet": sheet, "manages": request.member.role in MANAGE}
    return render(request, "pay/timesheet.html", context)


@page(MANAGE, ["GET", "POST"])
def rates(request: PageRequest) -> HttpResponse:
    form = RateForm(request.project, request.POST or None)
    if form.is_valid():
        rate = set_rate(request.member, request.project, **form.cleaned_data)
        later = _("Saved. Closed pay periods stay as they are: see the corrections below.")
        reaches_back = rate.since < Calendar(request.org).first_open
        messages.success(request, later if reaches_back else _("Saved."))
        return to(request, "rates")
    return _rates_page(request, form, CorrectionForm(request.project, None))


def _rates_page(request: PageRequest, form: RateForm, correction: CorrectionForm) -> HttpResponse:
    context = {
        "form": form,
        "correction_form": correction,
        "rates": rates_of(request.project).order_by("member__user__email", "-since"),
        "corrections": paginate(
            request, periods.corrections_of(request.project), 25, newest_first=True
        ),
        "first_open": Calendar(request.org).first_open,
    }
    return render(request, "pay/rates.html", context)


@page(MANAGE, ["POST"], when_archived=True)
def add_correction(request: PageRequest) -> HttpResponse:
    form = CorrectionForm(request.project, request.POST)
    if form.is_valid():
        with errors_in(form):
            periods.add_correction(request.member, request.project, **form.cleaned_data)
            return to(request, "rates")
    return _rates_page(request, RateForm(request.project, None), form)


@page(MANAGE, ["POST"], when_archived=True)
def delete_correction(request: PageRequest, pk: int) -> HttpResponse:
    periods.remove_correction(request.member, request.project, pk)
    return to(request, "rates")


@page(OWN, ["GET", "POST"])
def pay_periods(request: PageRequest) -> HttpResponse:
    last_month = timezone.localdate().replace(day=1) - DAY
    first_open = Calendar(request.org).first_open
    initial = {"last": last_month if last_month >= first_open else None}
    form = CloseForm(posted(request), initial=initial)
    if form.is_valid():
        with errors_in(form):
            period = periods.close_period(request.member, **form.cleaned_data)
            messages.success(request, _("The period is closed."))
            onward = to(request, "timesheet")
            onward["Location"] += f"?from={period.first}&to={period.last}"
            return onward
    closed = PayPeriod.objects.select_related("closed_by__user")
    context = {"form": form, "closed": paginate(request, closed, 50, newest_first=True)}
    return render(request, "pay/periods.html", context)


@page(MANAGE)
def forecasts(request: PageRequest) -> HttpResponse:
    """A part of the Batches page. It loads afterwards, and again while a job adds up the work."""
    only, found = request.GET.get("batch"), forecasts_of(request.project)
    shown = [one for one in found.batches if only in (None, str(one.batch.pk))]
    context = {"forecasts": shown, "found": found, "gate": rules_of(request.project).gate}
    return render(request, "pay/forecasts.html", context)


@page(MANAGE, ["POST"])
def delete_rate(request: PageRequest, pk: int) -> HttpResponse:
    remove_rate(request.member, request.project, pk)
    return to(request, "rates")
