from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from annotations.pay.forms import RateForm, TimesheetForm
from annotations.pay.rates import rates_of, remove_rate, set_rate
from annotations.pay.timesheet import timesheet
from tenants.errors import Invalid
from tenants.pages import PageRequest, page, to
from tenants.roles import LABEL, MANAGE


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
        set_rate(request.member, request.project, **form.cleaned_data)
        messages.success(request, _("Saved."))
        return to(request, "rates")
    listed = rates_of(request.project).order_by("member__user__email", "-since")
    return render(request, "pay/rates.html", {"form": form, "rates": listed})


@page(MANAGE, ["POST"])
def delete_rate(request: PageRequest, pk: int) -> HttpResponse:
    remove_rate(request.member, request.project, pk)
    return to(request, "rates")
