"""The part of the labeling page that changes from trace to trace."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.utils.translation import gettext as _
from django_htmx.http import HttpResponseClientRedirect, replace_url

from annotations.display.stored import render_stored
from annotations.labeling.editor import editor_data, json_text, names_in
from annotations.labeling.reviewed import client_feedback, step_feedback
from annotations.labeling.status import status_of
from annotations.models import Assignment, Labeler, Purpose, Rules, Stage
from annotations.models.queue import ONBOARDING, PASSED
from annotations.suggestions import show_suggestion
from annotations.work.assignments import assignments_of, may_revise
from annotations.work.feedback import review_of
from annotations.work.questions import thread_of
from annotations.work.queue import NoWork
from annotations.work.rework import objection_to
from tenants import inbox
from tenants.fragments import address_of, render_kept
from tenants.pages import PageRequest


@dataclass
class Previous:
    """The trace that was just left, and what became of it."""

    assignment: Assignment
    title: str
    warning: str = ""
    news: str = ""

    @property
    def id(self) -> str:
        return str(self.assignment.pk)

    @property
    def can_reopen(self) -> bool:
        return self.assignment.purpose not in ONBOARDING


def address(request: PageRequest, name: str, *args: int) -> str:
    return address_of(name, request.org.slug, request.project.slug, *args)


def show_no_work(
    request: PageRequest, reason: str, previous: Previous | None = None
) -> HttpResponse:
    context: dict[str, Any] = {"reason": reason, "previous": previous}
    if reason == NoWork.PAUSED:
        labeler = Labeler.objects.get(project=request.project, member=request.member)
        context["paused"] = labeler.paused
    elif reason in (NoWork.EMPTY, NoWork.RESERVED, NoWork.WAITING):
        skipped = assignments_of(request.member, request.project).filter(stage=Stage.SKIPPED)
        context["skipped"] = skipped.exclude(purpose__in=ONBOARDING).count()
    if reason in (NoWork.EMPTY, NoWork.RESERVED, NoWork.CAPPED):
        mine = assignments_of(request.member, request.project)
        context["parked"] = mine.filter(stage=Stage.PARKED).count()
    return _respond(request, "labeling/no_work.html", context, address(request, "label"))


def show_changed_guidelines(request: PageRequest, previous: Previous | None = None) -> HttpResponse:
    if previous and previous.news:
        messages.success(request, previous.news)
    if previous and previous.warning:
        messages.warning(request, previous.warning)
    url = address(request, "guidelines-changes")
    return HttpResponseClientRedirect(url) if request.htmx else redirect(url)


def show_work(
    request: PageRequest,
    rules: Rules,
    assignment: Assignment,
    *,
    from_queue: bool,
    labeler: Labeler | None = None,
    previous: Previous | None = None,
) -> HttpResponse:
    """Nothing here may depend on whether the trace is gold. Passing `labeler` saves a query."""
    assignment.member = request.member
    if assignment.version_id == rules.version_id:
        assignment.version = rules.version
    config, trace = assignment.version.config, assignment.trace
    is_submitted, is_passed = assignment.stage == Stage.SUBMITTED, assignment.stage in PASSED
    is_closed = is_submitted and not may_revise(assignment)
    is_archived = request.project.archived_at is not None
    read_only = is_closed or is_passed or is_archived
    given = assignment.annotation
    answer = assignment.version.read(given.current).content if given else None
    review = review_of(assignment)
    feedback = step_feedback(rules, review, trace.total_steps) if review else {}
    # Their own review is the later word, or else it holds the client's comments itself.
    if objection := None if review else objection_to(assignment):
        feedback = client_feedback(objection.step_comments)
    said = review or objection
    url, guidelines = address(request, "assignment", assignment.pk), assignment.guidelines_id
    badges: dict[str, str] = {Purpose.PRACTICE: _("Practice"), Purpose.TEST: _("Qualifying test")}
    if trace.in_round:
        badges[Purpose.WORK] = _("Calibration")
    thread = thread_of(assignment)
    for kind, is_shown in (("answer", thread), ("rework", review)):
        if is_shown:
            inbox.seen([request.member], request.project, kind, url, address(request, "label"))
    work = {
        "url": url,
        "guidelines_url": guidelines and address(request, "label-guidelines", guidelines),
        "read_only": read_only,
        "status": status_of(assignment, labeler),
        # A change that was never submitted must not pose as the answer.
        "draft": None if is_submitted and read_only else assignment.draft,
        # With the time, since a restored database can hand out the same number again.
        "draft_key": f"{assignment.pk}:{_milliseconds(assignment.created_at)}",
        "version": assignment.version_id,
        "names": names_in(assignment.version),
        "most_bytes": settings.DATA_UPLOAD_MAX_MEMORY_SIZE,
        "feedback": feedback,
        "questions": [{"step": q.step, "text": q.text, "answer": q.answer} for q in thread],
        "opens_at_feedback": bool(feedback and said and not said.comment),
        "suggestion": None if read_only else show_suggestion(rules, assignment),
    }
    context = {
        "assignment": assignment,
        "heading": trace.external_id,
        "badge": badges.get(assignment.purpose),
        "instruction": config.schemes[0].description,
        "previous": previous,
        "review": review,
        "objection": objection,
        "thread": thread,
        "actions_html": render_kept(
            "labeling/actions.html",
            read_only=read_only,
            is_submitted=is_submitted,
            is_flagged=assignment.stage == Stage.FLAGGED,
            may_ask=assignment.purpose != Purpose.TEST,
            may_take_back=is_passed and not is_archived,
        ),
        "is_submitted": is_submitted,
        "is_passed": is_passed,
        "is_closed": is_closed,
        "is_archived": is_archived,
        "trace_html": render_stored(request, trace, rules, blind=True),
        "editor": editor_data(config, trace.content, answer, read_only=read_only),
        "secret_url": address(request, "report-secret", trace.pk),
        "work": work,
        "auto": False,  # A template is slow to find that a name is missing.
        "actions": None,
        "work_json": json_text(work),
    }
    own_url = address(request, "label") if from_queue else url
    return _respond(request, "labeling/work.html", context, own_url)


def _milliseconds(moment: datetime | None) -> int:
    return int(moment.timestamp() * 1000) if moment else 0


def _respond(
    request: PageRequest, template: str, context: dict[str, Any], own_url: str
) -> HttpResponse:
    home, recent = address(request, "project"), address(request, "my-work")
    context |= {
        "brand_html": render_kept("labeling/brand.html", url=home, name=request.project.name),
        "links_html": render_kept("labeling/links.html", url=recent, has_keys="work" in context),
    }
    if request.htmx:
        # Without context processors: the fragment has no navigation to pay for.
        html = render_to_string(template, context | {"request": request})
        response = replace_url(HttpResponse(html), own_url)
    else:
        response = render(request, "labeling/page.html", context | {"workspace": template})
    # The Back button must not bring up a trace as it was before it was submitted.
    response["Cache-Control"] = "no-store"
    return response
