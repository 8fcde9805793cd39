"""The dispute list, the adjudication page, and a decision as its overruled labeler sees it."""

from typing import Any

from django.contrib import messages
from django.db.models import Prefetch
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.template.loader import render_to_string
from django.utils.safestring import mark_safe
from django.utils.translation import gettext as _

from annotations.audiences import commented_on
from annotations.display.cards import Footer
from annotations.display.comparison import agreed_answer, answers_under, places
from annotations.display.opinions import Opinion, opinions_on
from annotations.display.stored import render_stored, renderer_for
from annotations.guidelines.holding_back import must_read_first
from annotations.labeling.editor import editor_data, names_in
from annotations.labeling.moving_on import moving_on
from annotations.labeling.workspace import address
from annotations.models import Annotation, Kind, Trace
from annotations.rules import rules_of
from annotations.suggestions import suggestion_on
from annotations.work import decisions
from annotations.work.disputes import (
    decision_on,
    disputes_for,
    get_trace_to_decide,
    overruled,
    with_reasons,
)
from annotations.work.editions import edition_of
from annotations.work.leases import live_reviewer_leases
from tenants.pages import PageRequest, page, to
from tenants.paging import paginate
from tenants.roles import LABEL, MANAGE, REVIEW


@page(REVIEW)
def disputes(request: PageRequest) -> HttpResponse:
    votes = Annotation.objects.filter(kind=Kind.HUMAN, counts=True).select_related("current")
    cast = Prefetch("annotations", votes.defer("current__content").order_by("pk"), "cast")
    found: Any = paginate(
        request, disputes_for(request.member, request.project).prefetch_related(cast)
    )
    leases = (
        live_reviewer_leases()
        .filter(trace__in=found.rows, review=None)
        .select_related("member__user")
    )
    reviewers = {lease.trace_id: lease.member for lease in leases}
    for trace in found.rows:
        trace.reviewer = reviewers.get(trace.pk)
    return render(
        request, "adjudication/disputes.html", {"page": found, "rules": rules_of(request.project)}
    )


@page(REVIEW, ["POST"])
def next_dispute(request: PageRequest) -> HttpResponse:
    """Lease a dispute and go to it. Past the last one, begin again with those passed over."""
    rules, (after, seconds) = rules_of(request.project), moving_on(request)
    lease = decisions.next_dispute(rules, request.member, after, seconds)
    if lease is None and after:
        lease = decisions.next_dispute(rules, request.member)
    if must_read_first(request.member, request.project):
        return to(request, "guidelines-changes")
    if lease is None:
        messages.success(request, _("No dispute is waiting for you."))
        return to(request, "disputes")
    return to(request, "adjudicate", pk=lease.trace_id)


@page(REVIEW)
def adjudicate(request: PageRequest, pk: int) -> HttpResponse:
    member, rules = request.member, rules_of(request.project)
    trace, config = get_trace_to_decide(member, request.project, pk), rules.config
    # First, so that a change while the page is being built makes it out of date.
    edition = edition_of(rules, trace)
    compared = _compared(opinions_on(member, rules, trace))
    contents = [opinion.reading.content for opinion in compared]
    decided = decision_on(trace)
    start = (
        answers_under(config, rules.read(decided).content)
        if decided
        else agreed_answer(config, contents, trace.total_steps)
    )
    if decided:  # beside the votes, so that it stays in view while they change its labels
        compared.append(
            Opinion(decided.annotation, _("The decision"), True, is_void=False, rules=rules)
        )
        contents.append(rules.read(decided).content)
    context = {
        "trace": trace,
        "trace_html": render_stored(request, trace, rules),
        "places": places(config, compared, trace.total_steps) if compared else [],
        "can_take": True,
        "decided": decided and decisions.describe(rules, member, decided),
        # A comment for one labeler must not become the reason that all of them read.
        "reason": decided.reason if decided and not commented_on(decided) else "",
        "manages": member.role in MANAGE,
        "editor": editor_data(config, trace.content, answer=start),
        "data": {
            "edition": edition,
            "draft_key": f"decision:{member.pk}:{trace.pk}:{trace.digest}",
            "basis": edition,
            "names": names_in(rules.version),
            "votes": [answers_under(config, content) for content in contents],
            "suggestion": suggestion_on(rules, trace),
            "back": _round_to_return_to(request, trace),
            "urls": {
                name.removeprefix("api-"): address(request, name, pk)
                for name in ("api-adjudication", "api-hearing", "api-reference", "trace")
            },
        },
    }
    return render(request, "adjudication/adjudicate.html", context)


def _round_to_return_to(request: PageRequest, trace: Trace) -> str | None:
    if "round" not in request.GET or request.member.role not in MANAGE:
        return None
    for pk in trace.round_places.values_list("round_id", flat=True):
        if str(pk) == request.GET["round"]:
            return f"{address(request, 'calibration', pk)}#trace-{trace.pk}"
    return None


def _compared(opinions: list[Opinion]) -> list[Opinion]:
    """The votes or, where nobody has voted, the reference."""
    counting = [opinion for opinion in opinions if not opinion.is_void]
    votes = [o for o in counting if o.annotation.kind == Kind.HUMAN]
    references = [o for o in counting if o.annotation.kind == Kind.REFERENCE]
    return sorted(votes or references, key=lambda opinion: opinion.annotation.pk)


@page(REVIEW, ["POST"])
def reopen(request: PageRequest, pk: int) -> HttpResponse:
    based_on = request.POST.get("based_on")
    decisions.reopen(rules_of(request.project), request.member, pk, based_on=based_on)
    messages.success(
        request,
        _("The decision no longer counts. The labelers' votes decide again."),
    )
    return to(request, "adjudicate", pk=pk)


@page(LABEL)
def overruled_list(request: PageRequest) -> HttpResponse:
    found = paginate(request, overruled(request.member, request.project), newest_first=True)
    with_reasons(request.member, found.rows)
    return render(request, "adjudication/overruled.html", {"page": found})


@page(LABEL)
def decision(request: PageRequest, pk: int) -> HttpResponse:
    vote = get_object_or_404(overruled(request.member, request.project), trace_id=pk)
    trace, rules = vote.trace, rules_of(request.project)
    assert trace.final
    pair = [
        Opinion(vote, _("You"), is_final=False, is_void=False, rules=rules),
        Opinion(
            trace.final.annotation, _("The decision"), is_final=True, is_void=False, rules=rules
        ),
    ]
    compared = {place.step: place for place in places(rules.config, pair, trace.total_steps)}
    footers = {
        step: Footer(mark_safe(render_to_string("adjudication/place.html", {"place": place})), "")
        for step, place in compared.items()
        if step is not None
    }
    context = {
        "trace_html": renderer_for(request, trace, rules, blind=True).trace(footers),
        "whole_trace": compared.get(None),
        "reason": with_reasons(request.member, [vote])[0].reason,
    }
    return render(request, "adjudication/decision.html", context)
