from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from annotations.calibration.forms import CloseForm, RoundForm
from annotations.calibration.results import get_round, results_of
from annotations.models import Purpose, Round, Status
from annotations.rules import rules_of
from annotations.work import rounds
from tenants.forms import explained_in
from tenants.pages import PageRequest, page, posted, to
from tenants.paging import paginate
from tenants.roles import MANAGE

STEPS_SHOWN = 15  # of one trace; its adjudication page has them all


@page(MANAGE, ["GET", "POST"])
def round_list(request: PageRequest) -> HttpResponse:
    project = request.project
    form = RoundForm(project, posted(request))
    if form.is_valid():
        given = form.cleaned_data
        pks = given["traces"] or rounds.draw(project, given["count"])
        with explained_in(form):
            what = (given["name"], pks, list(given["members"]))
            made = rounds.start(
                rules_of(project), request.member, *what, reopen_released=given["reopen_released"]
            )
            return to(request, "calibration", pk=made.pk)
    listed = Round.objects.filter(project=project).annotate(
        total=Count("places"), final=Count("places", Q(places__trace__status=Status.FINAL))
    )
    context = {"page": paginate(request, listed, newest_first=True), "form": form}
    return render(request, "calibration/rounds.html", context)


@page(MANAGE, ["GET", "POST"])
def round_page(request: PageRequest, pk: int) -> HttpResponse:
    rules, round = rules_of(request.project), get_round(request.project, pk)
    form = CloseForm(list(rounds.traces_in(round)), posted(request))
    if form.is_valid():
        with explained_in(form):
            chosen = (form.chosen(Purpose.GOLD), form.chosen(Purpose.PRACTICE))
            confirmed = form.cleaned_data.get("reopen_released", False)
            rounds.close(rules, request.member, round, *chosen, reopen_released=confirmed)
            messages.success(request, _("Saved.") if round.closed_at else _("The round is closed."))
            return to(request, "calibration", pk=pk)
    results = results_of(rules, round)
    fields = {field.name: field for field in form}
    rows = [
        (one, one.differences[:STEPS_SHOWN], fields.get(str(one.trace.pk)))
        for one in results.traces
    ]
    context = {"round": round, "people": results.people, "rows": rows, "form": form}
    return render(request, "calibration/round.html", context)
