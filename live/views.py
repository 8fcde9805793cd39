from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext as _

from annotations.rules import rules_of
from live import selectors, services
from live.forms import RuleForm
from live.judging import judges_of, spent_today
from live.models import ArrivalRule, Outcome
from tenants import shown_once
from tenants.pages import PageRequest, errors_in, page, posted, to
from tenants.paging import paginate
from tenants.roles import MANAGE


@page(MANAGE)
def arrivals(request: PageRequest) -> HttpResponse:
    project, state = request.project, request.GET.get("state", "")
    state = state if state in selectors.STATES else ""
    rules = [
        (rule, [(judge, spent_today(rule, judge)) for judge in judges_of(rule)])
        for rule in selectors.arrival_rules(project)
    ]
    context = {
        "listing": paginate(request, selectors.arrivals_of(project, state), 50, newest_first=True),
        "state": state,
        "states": [("", _("All")), ("waiting", _("Waiting")), *Outcome.choices],
        "rules": rules,
        "idle": rules_of(project).otlp_idle_seconds,
    }
    return render(request, "live/arrivals.html", context)


@page(MANAGE, ["POST"])
def new_token(request: PageRequest) -> HttpResponse:
    onward = to(request, "imports")
    secret = services.issue_send_token(request.member, request.project)[1]
    shown_once.keep_for(request, onward["Location"], secret)
    onward["Location"] += "#live"
    return onward


@page(MANAGE, ["GET", "POST"])
def edit_rule(request: PageRequest, pk: int | None = None) -> HttpResponse:
    project, rules = request.project, selectors.arrival_rules(request.project)
    rule = None if pk is None else get_object_or_404(rules, pk=pk)
    form = RuleForm(project, posted(request), rule or ArrivalRule(position=rules.count() + 1))
    if form.is_valid():
        with errors_in(form):
            services.save_rule(request.member, project, rule, form.cleaned_data)
            messages.success(request, _("Saved. The rule applies to traces that arrive from now."))
            return to(request, "arrivals")
    return render(request, "live/rule.html", {"form": form, "rule": rule})


@page(MANAGE, ["POST"])
def delete_rule(request: PageRequest, pk: int) -> HttpResponse:
    rule = get_object_or_404(selectors.arrival_rules(request.project), pk=pk)
    services.delete_rule(request.member, request.project, rule)
    return to(request, "arrivals")
