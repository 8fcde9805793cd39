"""The first page of an organization and of a project, as each role needs it."""

from typing import Any

from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.shortcuts import redirect, render

from analytics.selectors import reports_of
from annotations.assigning.selectors import passed_on
from annotations.models import Purpose, Stage, Status, Trace
from annotations.progress import progress_by_project, progress_of
from annotations.rules import rules_of
from annotations.work.assignments import assignments_of
from annotations.work.disputes import overruled, with_reasons
from annotations.work.feedback import feedback_for, own_figures, rework_of
from jobs.models import State
from prmplatform.dashboards.attention import attention_for
from prmplatform.dashboards.first_steps import first_steps
from prmplatform.dashboards.overview import overview_of
from prmplatform.dashboards.pace import recent_workers
from tenants.pages import PageRequest, page
from tenants.roles import ANYONE, LABEL, MANAGE, RESULTS, REVIEW
from tenants.selectors import memberships_of, projects_of

LISTED = 8


@login_required
def home(request: Any) -> HttpResponse:
    if member := memberships_of(request.user).order_by("pk").first():
        return redirect("org-home", member.org.slug)
    former = request.user.memberships.select_related("org").first()
    return render(request, "dashboards/no_organization.html", {"former": former})


@page(ANYONE)
def org_home(request: PageRequest) -> HttpResponse:
    member = request.member
    projects: list[Any] = list(projects_of(member).order_by("name"))
    context: dict[str, Any] = {
        "projects": [p for p in projects if not p.archived_at],
        "archived": [p for p in projects if p.archived_at],
        "manages": member.role in MANAGE,
    }
    if member.role in RESULTS:
        progress = progress_by_project(projects, member)
        for project in projects:
            project.progress = progress[project.pk]
    else:
        # No counts: a total that did not move after a submit would give gold away.
        for project in context["projects"]:
            project.figures = own_figures(member, project)
    if member.role in MANAGE:
        context["attention"] = attention_for(member)
    if member.role in LABEL:
        context["rework"] = rework_of(member)[:LISTED]
    return render(request, "dashboards/projects.html", context)


@page(ANYONE)
def project(request: PageRequest) -> HttpResponse:
    member, project = request.member, request.project
    if member.role not in RESULTS:
        return my_work(request)
    # A report on chosen sources may compare models, which says nothing about the labelers.
    reports = reports_of(member, project).filter(kind="agreement", job__state=State.SUCCEEDED)
    latest = (r for r in reports.order_by("-pk")[:LISTED] if "sources" not in r.options)
    rules = rules_of(project)
    context: dict[str, Any] = {
        "overview": overview_of(project, member, rules),
        "rules": rules,
        "agreement": next(latest, None),
    }
    if member.role in MANAGE:
        flagged = Trace.objects.filter(project=project, status=Status.FLAGGED)
        context |= {
            "manages": True,
            "workers": recent_workers(project),
            "skips": passed_on(project).order_by("-pk")[:5],
            "first_steps": first_steps(project, context["overview"].progress),
            "flagged_gold": flagged.exclude(purpose=Purpose.WORK).count(),
        }
    return render(request, "dashboards/project.html", context)


def my_work(request: PageRequest) -> HttpResponse:
    member, project = request.member, request.project
    done = assignments_of(member, project).filter(stage=Stage.SUBMITTED)
    figures = own_figures(member, project)
    context = {
        "figures": figures,
        "minutes": figures.active_seconds / 60,
        "gold_percent": figures.gold_accuracy and figures.gold_accuracy * 100,
        "rework": rework_of(member, project)[:LISTED],
        "overruled": with_reasons(
            member, overruled(member, project).order_by("-trace_id")[:LISTED]
        ),
        "feedback": feedback_for(member, project).order_by("-decided_at")[:LISTED],
        "recent": done.select_related("trace").order_by("-pk")[:LISTED],
        "disputed": member.role in REVIEW and progress_of(project).counts["disputed"],
    }
    return render(request, "dashboards/my_work.html", context)
