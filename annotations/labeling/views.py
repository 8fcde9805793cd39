from typing import Any

from django.http import HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, render
from django.utils.text import Truncator
from django.utils.translation import gettext as _
from django.views.decorators.gzip import gzip_page
from django_htmx.http import HttpResponseClientRedirect

from annotations.display import render_markdown
from annotations.guidelines.services import versions_of
from annotations.labeling.checking import check_edits
from annotations.labeling.forms import posted
from annotations.labeling.status import status_of
from annotations.labeling.workspace import (
    Previous,
    address,
    show_changed_guidelines,
    show_no_work,
    show_work,
)
from annotations.models import Assignment, Labeler, Purpose, Qualification, Rules, Stage
from annotations.models.queue import PASSED, WAITING
from annotations.rules import rules_of
from annotations.work import questions
from annotations.work import submit as work
from annotations.work.assignments import assignments_of, get_assignment, is_voided, may_revise
from annotations.work.editions import refuse_if_stale
from annotations.work.eligibility import labeler_in, must_acknowledge
from annotations.work.feedback import feedback_for
from annotations.work.labelers import lock_labeler
from annotations.work.queue import NoWork, next_assignment
from tenants.errors import Invalid, Stale
from tenants.pages import PageRequest, page
from tenants.paging import paginate
from tenants.roles import LABEL


def _show_next(
    request: PageRequest,
    rules: Rules,
    labeler: Labeler | None = None,
    previous: Previous | None = None,
) -> HttpResponse:
    labeler = labeler or lock_labeler(rules.project, request.member)
    found = next_assignment(rules, request.member, labeler, on_page=True)
    was_test = previous is not None and previous.assignment.purpose == Purpose.TEST
    if previous and was_test and labeler.qualification == Qualification.PASSED:
        previous.news = _("You passed the qualifying test. You can now label in this project.")
    if found == NoWork.GUIDELINES:
        return show_changed_guidelines(request, previous)
    if isinstance(found, NoWork):
        return show_no_work(request, found, previous)
    return show_work(request, rules, found, from_queue=True, labeler=labeler, previous=previous)


def _explain(refusal: Invalid | Stale) -> HttpResponse:
    """The page places these itself: an error on its step, and a conflict with its two choices."""
    if isinstance(refusal, Stale):
        current = {name: refusal.current[name] for name in ("edition", "stage")}
        return JsonResponse({"conflict": current}, status=refusal.status)
    return JsonResponse({"errors": refusal.errors}, status=refusal.status)


def _has_old_names(request: PageRequest, rules: Rules, pk: int, shown: int | None) -> bool:
    """An untouched trace moves to a newer configuration when it is opened in another tab."""
    if shown in (None, rules.version_id):
        return False
    return get_assignment(request.member, request.project, pk).version_id != shown


@gzip_page
@page(LABEL)
def label(request: PageRequest) -> HttpResponse:
    if request.project.archived_at:
        return show_no_work(request, "archived")
    return _show_next(request, rules_of(request.project))


@gzip_page
@page(LABEL)
def assignment(request: PageRequest, pk: int) -> HttpResponse:
    mine = get_assignment(request.member, request.project, pk)
    labeler = labeler_in(request.project.pk, request.member.pk)
    is_work_to_do = mine.stage in WAITING and not request.project.archived_at
    if (
        is_work_to_do
        and labeler
        and must_acknowledge(labeler.quality, request.member, on_page=True)
    ):
        return show_changed_guidelines(request)
    return show_work(request, rules_of(request.project), mine, from_queue=False, labeler=labeler)


@page(LABEL, ["POST"])
def submit(request: PageRequest, pk: int) -> HttpResponse:
    """Stores the answer and brings the next trace, in one request."""
    rules, sent = rules_of(request.project), posted(request)
    if _has_old_names(request, rules, pk, sent["version"]):
        return JsonResponse({"outdated": True}, status=409)
    answers, seconds = sent["annotations"], sent["active_seconds"]
    shown = {"seen": sent["seen"], "guidelines": sent["guidelines"]}
    try:
        done = work.submit(rules, request.member, pk, answers, seconds, **shown)
    except (Invalid, Stale) as refusal:
        return _explain(refusal)
    if done.assignment.purpose == Purpose.PRACTICE:
        return HttpResponseClientRedirect(address(request, "feedback", pk))
    title = _("Does not count") if done.late else _("Submitted")
    previous = Previous(done.assignment, title, warning=_warning_about(done))
    return _show_next(request, rules, done.labeler, previous)


def _warning_about(done: work.Submitted) -> str:
    config, trace = done.assignment.version.config, done.assignment.trace
    if done.late and is_voided(done.assignment):
        return _("A lead has voided this answer, so it no longer counts.")
    if done.late:
        text = _("Your answer to %(trace)s was saved but will not count: it was no longer needed.")
        return text % {"trace": trace.external_id}
    warnings = " ".join(config.warnings(done.content, trace.content).values())
    text = _("Your answer to %(trace)s was submitted, with a warning: %(warnings)s")
    return warnings and text % {
        "trace": trace.external_id,
        "warnings": Truncator(warnings).chars(200),
    }


@page(LABEL, ["POST"])
def draft(request: PageRequest, pk: int) -> HttpResponse:
    """Saves whatever is there. Says whether it still counts, and what is wrong with its edits."""
    rules, sent, member = rules_of(request.project), posted(request), request.member
    if _has_old_names(request, rules, pk, sent["version"]):
        return JsonResponse({"outdated": True}, status=409)
    answers, seen = sent["annotations"], sent["seen"]
    try:
        saved = work.save_draft(rules, member, pk, answers, sent["active_seconds"], seen=seen)
        if sent["discard"]:
            saved = work.discard_draft(rules, member, pk, seen=seen)
        elif answers is None:  # A page that has changed nothing yet is told too.
            refuse_if_stale(saved, seen)
    except Stale as refusal:
        return _explain(refusal)
    config = saved.version.config
    reply: dict[str, Any] = {"status": status_of(saved), "errors": {}, "warnings": {}}
    if answers and config.edit_scheme:
        reply |= check_edits(config, answers, saved.trace.content)
    return JsonResponse(reply)


@page(LABEL, ["POST"])
def pass_on(request: PageRequest, pk: int, flag: bool) -> HttpResponse:
    rules, sent = rules_of(request.project), posted(request)
    given = {"flag": flag, "active_seconds": sent["active_seconds"], "seen": sent["seen"]}
    try:
        left = work.skip_or_flag(rules, request.member, pk, sent["reason"], **given)
    except Stale as refusal:
        return _explain(refusal)
    return _show_next(request, rules, previous=Previous(left, left.get_stage_display()))


@page(LABEL, ["POST"])
def ask(request: PageRequest, pk: int) -> HttpResponse:
    rules, sent = rules_of(request.project), posted(request)
    if _has_old_names(request, rules, pk, sent["version"]):
        return JsonResponse({"outdated": True}, status=409)
    given = (sent["text"], sent["step"], sent["annotations"], sent["active_seconds"])
    try:
        asked = questions.ask(rules, request.member, pk, *given, seen=sent["seen"])
    except Stale as refusal:
        return _explain(refusal)
    news = _("Your question was sent. The trace will come back to you with the answer.")
    previous = Previous(asked.assignment, _("Waiting for an answer"), news=news)
    return _show_next(request, rules, previous=previous)


@page(LABEL, ["POST"])
def take_back(request: PageRequest, pk: int) -> HttpResponse:
    rules = rules_of(request.project)
    return show_work(request, rules, work.take_back(rules, request.member, pk), from_queue=False)


@page(LABEL)
def guidelines(request: PageRequest, pk: int) -> HttpResponse:
    version = get_object_or_404(versions_of(request.project), pk=pk)
    context = {"number": version.number, "html": render_markdown(version.text)}
    return render(request, "labeling/guidelines.html", context)


@page(LABEL)
def my_work(request: PageRequest) -> HttpResponse:
    member, project = request.member, request.project
    mine = assignments_of(member, project).select_related("trace", "annotation", "member")
    only_skipped = request.GET.get("show") == "skipped"
    listed = mine.filter(stage__in=PASSED) if only_skipped else mine
    found = paginate(request, listed.defer("draft"), newest_first=True)
    labeler = labeler_in(project.pk, member.pk)
    reviews = feedback_for(member, project).filter(assignment__in=found.rows)
    reviewed = set(reviews.values_list("assignment_id", flat=True))
    rows = [
        (one, status_of(one, labeler), _has_unsent_change(one), one.pk in reviewed)
        for one in found.rows
    ]
    context = {"page": found, "rows": rows, "only_skipped": only_skipped}
    return render(request, "labeling/my_work.html", context)


def _has_unsent_change(mine: Assignment) -> bool:
    return mine.stage == Stage.SUBMITTED and mine.draft_saved_at is not None and may_revise(mine)
