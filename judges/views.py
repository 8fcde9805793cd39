from dataclasses import replace
from functools import partial
from itertools import zip_longest
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext_lazy as _

from annotations.rules import rules_of
from annotations.search.forms import search_field
from annotations.search.viewer import Viewer
from jobs.models import State
from judges import selectors, services
from judges.comparison import compare_versions
from judges.estimate import estimate_run
from judges.forms import SETTINGS, BudgetForm, JudgeForm, SuggestionsForm, TriageForm, VersionsForm
from judges.models import NOTABLE, JudgeRun, Reply
from judges.providers import OTHER, PROVIDERS
from judges.replies import ReplyStatus
from judges.tables import triage_tables
from judges.version_tables import changed_steps, comparison_table
from judges.versions import HELD_OUT_TENTHS, asks_alike, is_held_out, versions_of
from tenants.errors import Refused
from tenants.pages import PageRequest, errors_in, page, posted, to
from tenants.paging import paginate
from tenants.roles import MANAGE

MOST_STEPS_SHOWN = 200  # of each trace in a trial
STATUSES = {
    ReplyStatus.ANSWERED: _("Answered"),
    ReplyStatus.PARTIAL: _("Partly answered"),
    ReplyStatus.MALFORMED: _("Unreadable"),
    ReplyStatus.CUT_OFF: _("Cut off"),
    ReplyStatus.REFUSED: _("Refused"),
    ReplyStatus.TOO_LONG: _("Too long"),
    ReplyStatus.FAILED: _("No reply"),
}


@page(MANAGE, ["GET", "POST"])
def judges(request: PageRequest) -> HttpResponse:
    rules = rules_of(request.project)
    suggesting = rules.suggestion_source
    initial = {"source": suggesting and suggesting.name, "blind_share": rules.blind_share}
    form = SuggestionsForm(request.project, posted(request), initial=initial)
    if form.is_valid():
        services.set_suggestions(request.member, rules, **form.cleaned_data)
        messages.success(request, _("Suggestions were saved."))
        return to(request, "judges")
    sources = selectors.model_sources(request.project).select_related("judge")
    context = {
        "sources": [(one, *selectors.labeled_by(request.project, one)) for one in sources],
        "form": form,
    }
    return render(request, "judges/judges.html", context | {"rules": rules})


@page(MANAGE, ["GET", "POST"])
def edit(request: PageRequest, pk: int | None = None) -> HttpResponse:
    rules = rules_of(request.project)
    find = selectors.locked_judge if request.POST else selectors.get_judge
    judge = None if pk is None else find(request.project, pk)
    provider = judge.provider if judge else request.GET.get("provider", OTHER)
    provider = provider if provider in PROVIDERS else OTHER
    initial = {"provider": provider} | PROVIDERS[provider].settings
    if judge:
        initial = forms.model_to_dict(judge, SETTINGS)
    initial["prompt"] = initial.get("prompt") or selectors.project_prompt(rules)
    form = JudgeForm(posted(request), initial, judge.source.name if judge else None)
    if form.is_valid() and (changes := form.edits() if judge else form.changes()):
        with errors_in(form):
            saved = services.save_judge(request.member, rules, judge, changes)
            return to(request, "judge", pk=saved.pk)
    context = {
        "form": form,
        "judge": judge,
        "can_call": bool(settings.PRM_OUTBOUND_HOSTS),
        "providers": PROVIDERS,
        "provider": PROVIDERS[provider],
    }
    return render(request, "judges/edit.html", context)


@page(MANAGE, ["GET", "POST"])
def judge(request: PageRequest, pk: int) -> HttpResponse:
    found, form = selectors.get_judge(request.project, pk), BudgetForm(posted(request))
    form.fields["search"] = search_field(Viewer(request.member, request.project))
    form.initial["search"] = request.GET.get("search", "")
    if form.is_valid():
        with errors_in(form):
            rules, trial = rules_of(request.project), "trial" in request.POST
            labeled = "labeled" in request.POST
            started = services.start_run(
                request.member, rules, found, trial, labeled=labeled, **form.cleaned_data
            )
            return to(request, "judge-run", pk=started.pk)
    runs = selectors.runs_of(request.project).filter(judge=found).defer("prompt")
    context = {"judge": found, "form": form, "runs": paginate(request, runs, newest_first=True)}
    return render(request, "judges/judge.html", context)


@page(MANAGE)
def estimate(request: PageRequest, pk: int) -> HttpResponse:
    """The part of a judge's page that says what starting it would take."""
    found, rules = selectors.get_judge(request.project, pk), rules_of(request.project)
    context: dict[str, Any] = {"judge": found}
    try:
        of = partial(estimate_run, request.member, rules, found, request.GET.get("search", ""))
        context |= {"run": of(), "test": of(labeled=True), "trial": of(trial=True)}
    except Refused as refusal:
        context["problem"] = " ".join(refusal.errors.values()) or refusal.detail
    return render(request, "judges/estimate.html", context)


@page(MANAGE)
def versions(request: PageRequest, pk: int) -> HttpResponse:
    found, rules = selectors.get_judge(request.project, pk), rules_of(request.project)
    rows = {row["number"]: row for row in versions_of(rules, found)}
    form = VersionsForm(list(rows), request.GET.dict()) if rows else None
    context = {"judge": found, "versions": rows.values(), "form": form}
    if form and form.is_valid():
        result = compare_versions(rules, found, **form.cleaned_data)
        pair = [rows[number] for number in dict.fromkeys(form.cleaned_data.values())]
        context |= {"result": result, "pair": pair, "held_out_percent": HELD_OUT_TENTHS * 10}
        context |= {"table": comparison_table(result), "changes": changed_steps(rules, result)}
    return render(request, "judges/versions.html", context)


@page(MANAGE, ["POST"])
def use_version(request: PageRequest, pk: int, number: int) -> HttpResponse:
    found, rules = selectors.get_judge(request.project, pk), rules_of(request.project)
    started = services.use_version(request.member, rules, found, number)
    return to(request, "judge-run", pk=started.pk)


@page(MANAGE, ["POST"])
def delete(request: PageRequest, pk: int) -> HttpResponse:
    services.delete_judge(request.member, selectors.get_judge(request.project, pk))
    return to(request, "judges")


@page(MANAGE, ["GET", "POST"])
def run(request: PageRequest, pk: int) -> HttpResponse:
    found = selectors.get_run(request.project, pk)
    form = BudgetForm(posted(request), initial={"token_budget": found.token_budget})
    if form.is_valid():
        with errors_in(form):
            services.resume_run(request.member, found, **form.cleaned_data)
            return to(request, "judge-run", pk=pk)
    replies = found.replies.select_related("trace__final")
    listing = paginate(
        request, (replies if found.is_preview else replies.filter(NOTABLE)).defer("answer")
    )
    counts, job = selectors.reply_counts(found), found.job
    shown = [_shown(found, reply) for reply in listing.rows]
    compared = [label == final for row in shown for label, _said, final in row["steps"] if final]
    context = {
        "equal": sum(compared),
        "compared": len(compared),
        "run": found,
        "form": form,
        "counts": [
            (STATUSES[s], counts[s]) for s in ReplyStatus if counts[s] or s == ReplyStatus.ANSWERED
        ],
        "listing": listing,
        "replies": shown,
        "resumable": job.finished and (not job.result or job.result["left"]),
        "asks_alike": asks_alike(found.version, rules_of(request.project).version),
        "most_steps": MOST_STEPS_SHOWN,
    }
    return render(request, "judges/run.html", context)


def _shown(run: JudgeRun, reply: Reply) -> dict[str, Any]:
    labels = selectors.step_scheme(run.version.config).by_value
    final = reply.trace.final if reply.steps and not is_held_out(reply.trace) else None
    finals = run.version.read(final).labels if final else []
    answered = any(step["label"] for step in reply.steps)
    steps = [
        (labels.get(step["label"]), step, labels.get(value or ""))
        for step, value in (zip_longest(reply.steps, finals) if answered else ())
    ]
    status, held_out = STATUSES[ReplyStatus(reply.status)], is_held_out(reply.trace)
    return {"reply": reply, "status": status, "steps": steps, "held_out": held_out}


@page(MANAGE, ["GET", "POST"])
def triage(request: PageRequest) -> HttpResponse:
    jobs = selectors.triage_jobs(request.project)
    last = jobs.first()
    form = TriageForm(request.project, posted(request), last.params if last else {})
    if form.is_valid():
        with errors_in(form):
            services.start_triage(request.member, request.project, form.cleaned_data)
            return to(request, "triage")
    done = jobs.filter(state=State.SUCCEEDED).first()
    rules = rules_of(request.project)
    scheme = rules.config.step_scheme
    names = {label.value: label.display for label in scheme.labels} if scheme else {}
    listing = paginate(request, selectors.doubts_of(request.project), 25)
    context = {
        "form": form,
        "job": last,
        "done": done,
        "tables": triage_tables(done.result) if done else [],
        "listing": listing,
        "doubts": [
            (score.trace, _as_shown(selectors.doubted_steps(score, rules), names))
            for score in listing.rows
        ],
    }
    return render(request, "judges/triage.html", context)


def _as_shown(doubts: list[selectors.Doubt], names: dict[str, str]) -> list[selectors.Doubt]:
    def name(label: str | None) -> str | None:
        return names.get(label or "", label)

    return [replace(doubt, final=name(doubt.final), panel=name(doubt.panel)) for doubt in doubts]


@page(MANAGE, ["POST"])
def uphold(request: PageRequest, pk: int) -> HttpResponse:
    score = get_object_or_404(selectors.scores_of(request.project), trace=pk)
    services.uphold(request.member, score)
    return to(request, "triage")
