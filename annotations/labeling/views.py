from django.http import HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, render
from django.utils.text import Truncator
from django.utils.translation import gettext as _
from django_htmx.http import HttpResponseClientRedirect, trigger_client_event

from annotations.display import render_markdown
from annotations.guidelines.services import versions_of
from annotations.labeling.forms import posted
from annotations.labeling.workspace import address, show_no_work, show_work
from annotations.models import Labeler, Purpose, Rules
from annotations.rules import rules_of
from annotations.schemes import AnswerError
from annotations.work import submit as work
from annotations.work.assignments import assignments_of, get_assignment
from annotations.work.queue import NoWork, next_assignment
from tenants.errors import Invalid
from tenants.pages import PageRequest, page
from tenants.paging import paginate
from tenants.roles import LABEL


def _show_next(request: PageRequest, rules: Rules, labeler: Labeler | None = None) -> HttpResponse:
    found = next_assignment(rules, request.member, labeler)
    if isinstance(found, NoWork):
        return show_no_work(request, found)
    return show_work(request, rules, found, from_queue=True)


@page(LABEL)
def label(request: PageRequest) -> HttpResponse:
    if request.project.archived_at:
        return show_no_work(request, "archived")
    return _show_next(request, rules_of(request.project))


@page(LABEL)
def assignment(request: PageRequest, pk: int) -> HttpResponse:
    mine = get_assignment(request.member, request.project, pk)
    return show_work(request, rules_of(request.project), mine, from_queue=False)


@page(LABEL, ["POST"])
def submit(request: PageRequest, pk: int) -> HttpResponse:
    """Stores the answer and brings the next trace, in one request."""
    rules, sent = rules_of(request.project), posted(request)
    try:
        done = work.submit(rules, request.member, pk, sent["annotations"], sent["active_seconds"])
    except Invalid as refusal:
        return JsonResponse({"errors": refusal.errors}, status=400)
    if done.assignment.purpose == Purpose.PRACTICE:
        return HttpResponseClientRedirect(address(request, "feedback", pk))
    response = _show_next(request, rules, done.labeler)
    if remark := _remark_on(done):
        trigger_client_event(response, "toast", {"text": remark, "tone": "warn"})
    return response


def _remark_on(done: work.Submitted) -> str:
    if done.late:
        return _("That trace had gone to someone else. Your answer is kept, but is no vote.")
    config, trace = done.assignment.version.config, done.assignment.trace.content
    warnings = Truncator(" ".join(config.warnings(done.content, trace).values())).chars(200)
    return warnings and _("Submitted with a warning: %(warnings)s") % {"warnings": warnings}


@page(LABEL, ["POST"])
def draft(request: PageRequest, pk: int) -> HttpResponse:
    """Saves whatever is there, and says what is wrong with the edited calls so far."""
    sent = posted(request)
    answers = sent["annotations"]
    rules = rules_of(request.project)
    saved = work.save_draft(rules, request.member, pk, answers, sent["active_seconds"])
    config, errors, warnings = saved.version.config, {}, {}
    if answers and config.edit_scheme:
        trace = saved.trace.content
        try:
            warnings = config.warnings(config.derive(answers, trace, partial=True), trace)
        except AnswerError as error:
            errors = error.errors
    return JsonResponse({"errors": errors, "warnings": warnings})


@page(LABEL, ["POST"])
def pass_on(request: PageRequest, pk: int, flag: bool) -> HttpResponse:
    rules, sent = rules_of(request.project), posted(request)
    seconds = sent["active_seconds"]
    work.skip_or_flag(rules, request.member, pk, sent["reason"], flag=flag, active_seconds=seconds)
    return _show_next(request, rules)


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
    mine = assignments_of(request.member, request.project).select_related("trace").defer("draft")
    return render(
        request, "labeling/my_work.html", {"page": paginate(request, mine, newest_first=True)}
    )
