"""The review queue and page, and what a labeler reads afterwards."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils.safestring import mark_safe
from django.utils.translation import gettext as _

from annotations.display import render_markdown
from annotations.display.cards import Footer
from annotations.display.comparison import answers_under, places
from annotations.display.opinions import Opinion
from annotations.display.stored import render_stored, renderer_for
from annotations.guidelines.holding_back import must_read_first
from annotations.labeling.editor import editor_data, names_in
from annotations.labeling.moving_on import moving_on
from annotations.labeling.workspace import address
from annotations.models import Annotation, Decision, Revision, Rules
from annotations.quality_settings import quality_of
from annotations.rules import rules_of
from annotations.visibility import source_name
from annotations.work import decisions
from annotations.work.assignments import get_assignment
from annotations.work.disputes import decision_on
from annotations.work.feedback import feedback_for, lesson_of, review_of
from annotations.work.reviews import get_review, next_review, reviews_for, vote_of
from tenants.pages import PageRequest, page, to
from tenants.paging import paginate
from tenants.roles import LABEL, MANAGE, REVIEW


@page(REVIEW)
def reviews(request: PageRequest) -> HttpResponse:
    member, rules = request.member, rules_of(request.project)
    decision = request.GET.get("decision")
    decision = decision if decision in Decision.values else Decision.PENDING
    listed = reviews_for(member, request.project).filter(decision=decision)
    found: Any = paginate(request, listed, newest_first=decision != Decision.PENDING)
    for review in found.rows:
        review.labeler = source_name(member, rules, vote_of(review).source)
    context = {
        "page": found,
        "decision": decision,
        "decisions": Decision.choices,
        "rate": quality_of(request.project).review_rate,
        "manages": member.role in MANAGE,
    }
    return render(request, "review/reviews.html", context)


@page(REVIEW, ["POST"])
def take_next(request: PageRequest) -> HttpResponse:
    """Past the last one, begin again with those that were passed over."""
    rules, (after, seconds) = rules_of(request.project), moving_on(request)
    found = next_review(rules, request.member, after, seconds) or next_review(rules, request.member)
    if must_read_first(request.member, request.project):
        return to(request, "guidelines-changes")
    if found is None:
        messages.success(request, _("Nothing is waiting for your review."))
        return to(request, "reviews")
    return to(request, "review", pk=found.pk)


@page(REVIEW)
def review(request: PageRequest, pk: int) -> HttpResponse:
    rules, found = rules_of(request.project), get_review(request.member, request.project, pk)
    trace, vote = found.assignment.trace, vote_of(found)
    is_open = found.decision == Decision.PENDING
    revision = found.correction or found.revision or vote.current
    version = rules.version if is_open else revision.version
    config = version.config
    answer = answers_under(config, version.read(revision).content)
    earlier = review_of(found.assignment) if is_open else found
    decision = decision_on(trace) if is_open else None
    pair = decision and [
        _opinion(rules, vote.current, _("This labeler")),
        _opinion(rules, decision, _("The decision")),
    ]
    compared = places(rules.config, pair, trace.total_steps) if pair else []
    context = {
        "review": found,
        "earlier": earlier,
        "is_open": is_open,
        "decided": decision and decisions.describe(rules, request.member, decision),
        "differences": [place for place in compared if place.differs],
        "trace": trace,
        "labeler": source_name(request.member, rules, vote.source),
        "trace_html": render_stored(request, trace, rules),
        "editor": editor_data(config, trace.content, answer, read_only=not is_open),
        "data": {
            "url": address(request, "api-review", pk),
            "revision": revision.pk,
            "scheme_version": version.number,
            "decision": decision and decision.pk,
            "draft_key": f"review:{request.member.pk}:{pk}:{trace.digest}",
            "basis": f"{revision.pk}:{version.pk}",
            "names": names_in(version),
            "is_open": is_open,
            "earlier_comments": earlier.step_comments if earlier else {},
        },
    }
    return render(request, "review/review.html", context)


def _opinion(rules: Rules, revision: Revision, name: str) -> Opinion:
    """As it was then, whatever has been revised since."""
    return Opinion(Annotation(current=revision), name, is_final=False, is_void=False, rules=rules)


@page(LABEL)
def all_feedback(request: PageRequest) -> HttpResponse:
    found = paginate(request, feedback_for(request.member, request.project), newest_first=True)
    return render(request, "review/all_feedback.html", {"page": found})


@page(LABEL)
def feedback(request: PageRequest, pk: int) -> HttpResponse:
    """Their answer beside the right one, after a practice trace or a review."""
    mine, rules = get_assignment(request.member, request.project, pk), rules_of(request.project)
    lesson, reviewed = lesson_of(mine), review_of(mine)
    if lesson:
        pair = [
            _opinion(rules, lesson.given, _("You")),
            _opinion(rules, lesson.expected, _("The right answer")),
        ]
    elif reviewed and reviewed.revision and reviewed.correction:
        pair = [
            _opinion(rules, reviewed.revision, _("You")),
            _opinion(rules, reviewed.correction, _("The reviewer")),
        ]
    elif reviewed:
        pair = []
    else:  # as when a practice trace lost its answer meanwhile
        return to(request, "label")
    comments = reviewed.step_comments if reviewed else {}
    found = places(rules.config, pair, mine.trace.total_steps) if pair else []
    compared = {place.step: place for place in found}
    footers = {}
    for step in range(mine.trace.total_steps):
        shown = {"place": compared.get(step), "comment": comments.get(str(step))}
        if any(shown.values()):
            footers[step] = Footer(
                mark_safe(
                    render_to_string("review/step_feedback.html", shown | {"review": reviewed})
                )
            )
    context = {
        "trace": mine.trace,
        "trace_html": renderer_for(request, mine.trace, rules, blind=True).trace(footers),
        "whole_trace": compared.get(None),
        "differing": [p.step + 1 for p in compared.values() if p.differs and p.step is not None],
        "commented": sorted(int(step) + 1 for step in comments),
        "lesson": lesson,
        "explanation": lesson and render_markdown(lesson.explanation),
        "review": reviewed,
    }
    return render(request, "review/feedback.html", context)
