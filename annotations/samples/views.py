from django import forms
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _

from annotations.models import Sample
from annotations.samples import drawing, services
from annotations.samples.selectors import get_sample, samples_of
from jobs import large
from jobs.models import UNFINISHED, Job
from tenants.errors import Invalid
from tenants.forms import explained_in
from tenants.pages import PageRequest, page, posted, to
from tenants.paging import paginate
from tenants.roles import MANAGE


class SizeForm(forms.Form):
    tasks = forms.IntegerField(
        label=_("Tasks"),
        min_value=1,
        max_value=services.MAX_UNITS,
        initial=30,
        help_text=_("Each comes with all of its traces. You can add more later."),
    )


class SampleForm(SizeForm):
    search = forms.CharField(
        label=_("Only traces that match"),
        required=False,
        help_text=_("A search, as under Traces. Leave it empty to draw from the whole project."),
    )


@page(MANAGE, ["GET", "POST"])
def samples(request: PageRequest) -> HttpResponse:
    form = SampleForm(posted(request))
    if form.is_valid():
        with explained_in(form):
            return _after(
                request, drawing.draw(request.member, request.project, **form.cleaned_data)
            )
    running = request.project.jobs.filter(kind=drawing.KIND, state__in=UNFINISHED).first()
    job = running or large.awaited(request, drawing.KIND)  # which may have failed
    listing = paginate(request, samples_of(request.project), newest_first=True)
    context = {"form": form, "listing": listing, "job": job}
    return render(request, "samples/samples.html", context)


def _after(request: PageRequest, drawn: Sample | Job) -> HttpResponse:
    back = to(request, "samples")
    return large.wait_for(request, drawn, back["Location"]) if isinstance(drawn, Job) else back


@page(MANAGE, ["POST"])
def change(request: PageRequest, pk: int) -> HttpResponse:
    sample, form = get_sample(request.project, pk), SizeForm(request.POST)
    if "delete" in request.POST:
        services.delete_sample(request.member, sample)
    elif form.is_valid():
        return _after(
            request, drawing.draw_more(request.member, sample, form.cleaned_data["tasks"])
        )
    else:
        raise Invalid({"tasks": str(form.errors["tasks"][0])})
    return to(request, "samples")
