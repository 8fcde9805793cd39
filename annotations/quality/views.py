"""The Quality tab."""

from django.contrib import messages
from django.forms.models import model_to_dict
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext as _

from annotations.display.opinions import opinions_on, step_footers
from annotations.display.stored import renderer_for
from annotations.models import Purpose
from annotations.progress import progress_of
from annotations.quality.forms import ExplanationForm, LabelerStatusForm, QualityForm
from annotations.quality.overview import get_person, people_in, set_aside_in, statuses
from annotations.quality_settings import SETTINGS, change_settings, locked_settings, quality_of
from annotations.rules import rules_of
from annotations.work import labeler_status, purposes
from annotations.work.known_answers import known_answer, servable
from annotations.work.reviews import request_reviews
from tenants.errors import Invalid
from tenants.pages import PageRequest, page, to
from tenants.paging import paginate
from tenants.roles import MANAGE

REVIEWED_ON_REQUEST = 10


@page(MANAGE, ["GET", "POST"])
def quality(request: PageRequest) -> HttpResponse:
    project, settings = request.project, quality_of(request.project)
    current = locked_settings(project) if request.POST else model_to_dict(settings, SETTINGS)
    form = QualityForm(request.POST or None, initial=current)
    if form.is_valid() and (changes := form.own_changes(current)) is not None:
        change_settings(request.member, project, **changes)
        messages.success(request, _("Saved."))
        return to(request, "quality")
    context = {
        "form": form,
        "settings": settings,
        "counts": progress_of(project).counts,
        "lacks_gold": settings.gold_rate and not servable(project.pk, Purpose.GOLD).exists(),
        "lacks_test": settings.require_test and not servable(project.pk, Purpose.TEST).exists(),
        "statuses": statuses(project, list(people_in(project).order_by("user__email"))),
        "project_cap": rules_of(project).cap,
        "reviewed_on_request": REVIEWED_ON_REQUEST,
    }
    return render(request, "quality/quality.html", context)


@page(MANAGE, ["POST"])
def change_labeler_status(request: PageRequest, pk: int) -> HttpResponse:
    who = (request.member, rules_of(request.project), get_person(request.project, pk))
    form = LabelerStatusForm(request.POST)
    if not form.is_valid():
        raise Invalid({name: str(texts[0]) for name, texts in form.errors.items()})
    action, done = form.cleaned_data["action"], _("Saved.")
    if action == "review":
        count = request_reviews(*who, REVIEWED_ON_REQUEST)
        done = _("Answers added to the review queue: %(n)s.") % {"n": count}
    elif action == "pause":
        labeler_status.pause(*who, form.cleaned_data["reason"])
    elif action == "cap":
        labeler_status.set_cap(*who, form.cleaned_data["cap"])
    else:
        plain = {
            "resume": labeler_status.resume,
            "grant": labeler_status.grant,
            "retake": labeler_status.allow_retake,
        }
        plain[action](*who)
    messages.success(request, done)
    return to(request, "quality")


@page(MANAGE)
def known_traces(request: PageRequest) -> HttpResponse:
    purpose = request.GET.get("purpose", "")
    traces = set_aside_in(request.project, purpose if purpose in Purpose.values else "")
    context = {
        "page": paginate(request, traces),
        "purpose": purpose,
        "purposes": Purpose.choices[1:],
    }
    return render(request, "quality/known_traces.html", context)


@page(MANAGE, ["GET", "POST"])
def known_trace(request: PageRequest, pk: int) -> HttpResponse:
    member, rules = request.member, rules_of(request.project)
    trace = get_object_or_404(set_aside_in(request.project), pk=pk)
    if purpose := request.POST.get("purpose"):
        if purposes.set_purpose(member, rules, [pk], purpose).no_answer:
            messages.error(
                request,
                _("Give this trace a reference or a decision first."),
            )
        return to(request, "known-traces")
    written = trace.explanation.text if hasattr(trace, "explanation") else ""
    form = ExplanationForm(request.POST or None, initial={"explanation": written})
    if form.is_valid():
        purposes.explain(member, rules, trace, form.cleaned_data["explanation"])
        messages.success(request, _("Saved."))
        return to(request, "known-traces")
    answer = known_answer(trace)
    opinions = [o for o in opinions_on(member, rules, trace) if o.annotation.current == answer]
    footers = step_footers(opinions, trace.total_steps)
    context = {
        "trace": trace,
        "trace_html": renderer_for(request, trace, rules).trace(footers),
        "opinions": opinions,
        "form": form,
        "purposes": Purpose.choices,
    }
    return render(request, "quality/known_trace.html", context)
