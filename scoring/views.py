from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext as _

from annotations.rules import rules_of
from scoring import selectors, services
from scoring.forms import FetchForm, LabelNextForm, RewardModelForm, ScoreFileForm, SecondLookForm
from scoring.label_next import REASONS, TARGET_CHOOSES, refuse_under_target
from tenants.forms import explained_in
from tenants.pages import PageRequest, page, posted, to
from tenants.paging import paginate
from tenants.roles import MANAGE

_ACTIONS: dict[str, tuple[type[forms.Form], Any]] = {
    "fetch": (FetchForm, services.start_fetch),
    "label_next": (LabelNextForm, services.start_label_next),
    "second_look": (SecondLookForm, services.start_second_look),
}
MOST_LISTED = 50


@page(MANAGE, ["GET", "POST"])
def reward_models(request: PageRequest) -> HttpResponse:
    form = ScoreFileForm(request.member, request.project, posted(request), request.FILES or None)
    if form.is_valid():
        with explained_in(form):
            job = services.start_score_import(request.member, request.project, **form.cleaned_data)
            return to(request, "reward-model", pk=job.params["reward_model"])
    listing = paginate(request, selectors.models_of(request.project), 25, newest_first=True)
    shown = selectors.models_of(request.project).filter(pk__in=[row.pk for row in listing.rows])
    models = shown.annotate(traces=Count("scores")).order_by("-pk")
    context = {"form": form, "listing": listing, "models": models}
    return render(request, "scoring/reward_models.html", context)


@page(MANAGE, ["GET", "POST"])
def edit(request: PageRequest, pk: int | None = None) -> HttpResponse:
    model = None if pk is None else selectors.get_model(request.project, pk)
    initial = forms.model_to_dict(model) if model else {}
    form = RewardModelForm(request.member, request.project, posted(request), initial)
    if form.is_valid():
        with explained_in(form):
            saved = services.save_model(request.member, request.project, model, form.changes())
            return to(request, "reward-model", pk=saved.pk)
    context = {"form": form, "model": model, "can_call": bool(settings.PRM_OUTBOUND_HOSTS)}
    return render(request, "scoring/edit.html", context)


@page(MANAGE, ["GET", "POST"])
def reward_model(request: PageRequest, pk: int) -> HttpResponse:
    model, rules = selectors.get_model(request.project, pk), rules_of(request.project)
    if "label_next" in request.POST:  # from a stale page, since this one has no such form
        refuse_under_target(request.project)
    shown = {}
    for name, (form_class, start) in _ACTIONS.items():
        shown[name] = form = form_class(request.POST if name in request.POST else None)
        if form.is_valid():
            with explained_in(form):
                start(request.member, model, **form.cleaned_data)
                return to(request, "reward-model", pk=pk)
    brought = selectors.jobs_of(model, *services.BRINGING).first()
    queued = selectors.jobs_of(model, "label_next").first()
    if looked := selectors.jobs_of(model, "second_look").first():
        shown["second_look"].initial["confidence"] = looked.params["confidence"]
    picks = queued.result["traces"][:MOST_LISTED] if queued and queued.result else []
    listing = paginate(request, selectors.doubts_of(model), 25)
    context = {
        "model": model,
        "forms": shown,
        "scored": model.scores.count(),
        "brought": brought,
        "counts": brought and (brought.result or brought.checkpoint),
        "queued": queued,
        "target_chooses": TARGET_CHOOSES if rules.gate else "",
        "picks": [pick | {"reason": REASONS[pick["reason"]]} for pick in picks],
        "looked": looked,
        "listing": listing,
        "doubts": [(row.trace, selectors.doubted_steps(rules, row)) for row in listing.rows],
    }
    return render(request, "scoring/reward_model.html", context)


@page(MANAGE, ["POST"])
def delete(request: PageRequest, pk: int) -> HttpResponse:
    model = selectors.get_model(request.project, pk)
    services.delete_model(request.member, model)
    messages.success(request, _("%s and its scores were deleted.") % model.name)
    return to(request, "reward-models")


@page(MANAGE, ["POST"])
def keep_label(request: PageRequest, pk: int, trace: int) -> HttpResponse:
    scores = get_object_or_404(selectors.get_model(request.project, pk).scores, trace=trace)
    services.keep_label(request.member, scores)
    return to(request, "reward-model", pk=pk)
