"""The read-only trace page, and what any page that shows a stored trace loads from it."""

from django.http import FileResponse, Http404, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.gzip import gzip_page

from annotations.display.opinions import opinions_on, step_footers
from annotations.display.stored import image_response, renderer_for
from annotations.rules import rules_of
from annotations.scores import scores_on
from annotations.visibility import get_trace, is_blind
from tenants.errors import Invalid
from tenants.pages import PageRequest, page
from tenants.roles import ANYONE, MANAGE, REVIEW

MOST_PARTS = 50


@page(ANYONE)
def trace_page(request: PageRequest, pk: int) -> HttpResponse:
    member, rules = request.member, rules_of(request.project)
    trace = get_trace(member, request.project, pk)
    opinions = opinions_on(member, rules, trace)
    blind = is_blind(member, trace)
    footers = step_footers(opinions, trace.total_steps, scores_on(member, trace))
    context = {
        "trace": trace,
        "trace_html": renderer_for(request, trace, rules, blind=blind).trace(footers),
        "opinions": opinions,
        "answer_edits": [e for o in opinions for e in o.edits if e["step_index"] is None],
        "blind": blind,
        "manages": member.role in MANAGE,
        "may_adjudicate": member.role in REVIEW and not blind,
    }
    return render(request, "trace/page.html", context)


@gzip_page
@page(ANYONE)
def parts(request: PageRequest, pk: int) -> HttpResponse:
    renderer = renderer_for(request, get_trace(request.member, request.project, pk))
    keys = set(request.GET.getlist("key"))
    if len(keys) > MOST_PARTS:
        raise Invalid({"key": _("Ask for at most %(n)s parts at once.") % {"n": MOST_PARTS}})
    found = {key: renderer.part(key) for key in keys}
    if None in found.values():
        raise Http404
    return JsonResponse(found, json_dumps_params={"ensure_ascii": False})


@page(ANYONE)
def search(request: PageRequest, pk: int) -> HttpResponse:
    layout = renderer_for(request, get_trace(request.member, request.project, pk)).layout
    query = request.GET.get("q")
    return JsonResponse({"keys": layout.search(query) if query else []})


@page(ANYONE)
def image(request: PageRequest, pk: int, sha256: str) -> FileResponse:
    return image_response(request.member, request.project, pk, sha256)
