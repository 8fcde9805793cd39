from django.http import HttpResponse
from django.shortcuts import render
from django_htmx.http import HttpResponseClientRefresh

from jobs.notices import title_of
from jobs.selectors import get_job
from jobs.services import cancel_job
from tenants.pages import PageRequest, page
from tenants.roles import ANYONE


@page(ANYONE)
def progress(request: PageRequest, pk: int) -> HttpResponse:
    """The polled progress bar. When the job ends, the page around it reloads."""
    job = get_job(request.member, pk)
    if job.finished and request.htmx:
        return HttpResponseClientRefresh()
    return render(request, "jobs/progress.html", {"job": job})


@page(ANYONE, ["POST"])
def cancel(request: PageRequest, pk: int) -> HttpResponse:
    cancel_job(get_job(request.member, pk))
    return HttpResponseClientRefresh()


@page(ANYONE)
def details(request: PageRequest, pk: int) -> HttpResponse:
    job = get_job(request.member, pk)
    return render(request, "jobs/job.html", {"job": job, "title": title_of(job)})
