"""The part of the labeling page that changes from trace to trace."""

from datetime import datetime
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django_htmx.http import replace_url

from annotations.display.stored import render_stored
from annotations.labeling.editor import editor_data, json_text
from annotations.models import Assignment, Decision, Labeler, Purpose, Rules, Stage
from annotations.models.queue import ONBOARDING, PASSED
from annotations.suggestions import show_suggestion
from annotations.work.feedback import review_of
from annotations.work.queue import NoWork
from annotations.work.submit import may_revise
from tenants.pages import PageRequest


def address(request: PageRequest, name: str, *args: int) -> str:
    return reverse(name, args=[request.org.slug, request.project.slug, *args])


def show_no_work(request: PageRequest, reason: str) -> HttpResponse:
    context = {"reason": reason}
    if reason == NoWork.PAUSED:
        labeler = Labeler.objects.get(project=request.project, member=request.member)
        context["paused"] = labeler.paused
    return _respond(request, "labeling/no_work.html", context, address(request, "label"))


def show_work(
    request: PageRequest, rules: Rules, assignment: Assignment, *, from_queue: bool
) -> HttpResponse:
    """Nothing here may depend on whether the trace is gold."""
    if assignment.version_id == rules.version_id:
        assignment.version = rules.version
    config, trace = assignment.version.config, assignment.trace
    is_submitted, is_passed = assignment.stage == Stage.SUBMITTED, assignment.stage in PASSED
    closed = is_submitted and not may_revise(assignment)
    read_only = closed or is_passed or request.project.archived_at is not None
    answer = (
        assignment.version.read(assignment.annotation.current).content
        if assignment.annotation
        else None
    )
    if assignment.draft is not None and not closed:
        answer = assignment.draft
    review = review_of(assignment)
    url, guidelines = address(request, "assignment", assignment.pk), assignment.guidelines_id
    badges: dict[str, str] = {Purpose.PRACTICE: _("Practice"), Purpose.TEST: _("Qualifying test")}
    context = {
        "assignment": assignment,
        "heading": trace.external_id,
        "badge": badges.get(assignment.purpose),
        "instruction": config.schemes[0].description,
        "notice": _notice(assignment, closed),
        "review": review,
        "is_submitted": is_submitted,
        "is_passed": is_passed,
        "trace_html": render_stored(request, trace, rules, blind=True),
        "editor": editor_data(config, trace.content, answer, read_only=read_only),
        "work": {
            "url": url,
            "guidelines_url": guidelines and address(request, "label-guidelines", guidelines),
            "read_only": read_only,
            "can_undo": assignment.purpose not in ONBOARDING,
            # With the time, since a restored database can hand out the same number again.
            "draft_key": f"{assignment.pk}:{_milliseconds(assignment.created_at)}",
            "now": _milliseconds(timezone.now()),
            "drafted_at": _milliseconds(assignment.draft_saved_at),
            "submitted_at": _milliseconds(assignment.finished_at if is_submitted else None),
            "comments": (
                review.step_comments if review and review.decision == Decision.SENT_BACK else {}
            ),
            "suggestion": None if read_only else show_suggestion(rules, assignment),
        },
    }
    context["work_json"] = json_text(context["work"])
    own_url = address(request, "label") if from_queue else url
    return _respond(request, "labeling/work.html", context, own_url)


def _notice(assignment: Assignment, closed: bool) -> str:
    if closed:
        return _("You submitted this trace, and it can no longer be changed.")
    if assignment.stage == Stage.SUBMITTED:
        return _("You submitted this trace. A change counts once you submit it again.")
    notices: dict[str, str] = {
        Stage.SKIPPED: _("You skipped this trace."),
        Stage.FLAGGED: _("You flagged this trace."),
        Stage.RELEASED: _("A lead took this trace back. An answer is kept, but is no vote."),
    }
    return notices.get(assignment.stage, "")


def _milliseconds(moment: datetime | None) -> int:
    return int(moment.timestamp() * 1000) if moment else 0


def _respond(
    request: PageRequest, template: str, context: dict[str, Any], own_url: str
) -> HttpResponse:
    if request.htmx:
        # Without context processors: the fragment has no navigation to pay for.
        html = render_to_string(template, context | {"request": request})
        response = replace_url(HttpResponse(html), own_url)
    else:
        response = render(request, "labeling/page.html", context | {"workspace": template})
    # The Back button must not bring up a trace as it was before it was submitted.
    response["Cache-Control"] = "no-store"
    return response
