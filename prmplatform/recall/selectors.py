"""Whose votes can be voided, who is flagged, and what has been voided."""

from dataclasses import dataclass

from django.db.models import QuerySet
from django.db.models.functions import Lower
from django.http import Http404
from django.shortcuts import get_object_or_404

from analytics.kinds.labelers import Finding, findings_of
from analytics.models import Report
from analytics.selectors import reports_of
from annotations.models import Kind, Source, Voiding
from annotations.quality import overview
from annotations.work.voiding import sources_of
from tenants.models import Membership, Project
from tenants.selectors import people_in


def get_voter(project: Project, pk: int) -> Membership:
    """Also someone who has left, and whose only labels here were imported."""
    member = get_object_or_404(people_in(project.org_id), pk=pk)
    if not (sources_of(project, member) or overview.people_in(project).filter(pk=pk)):
        raise Http404
    return member


def outside_sources(project: Project) -> QuerySet[Source]:
    """The imported voters that are no member's address."""
    addresses = people_in(project.org_id).values("user__email")
    imported = Source.objects.filter(project=project, kind=Kind.HUMAN, member=None)
    return imported.alias(address=Lower("name")).exclude(address__in=addresses)


def get_outside_source(project: Project, pk: int) -> Source:
    return get_object_or_404(outside_sources(project), pk=pk)


def voidings_of(project: Project) -> QuerySet[Voiding]:
    found = Voiding.objects.filter(project=project)
    return found.select_related("member__user", "source", "created_by__user", "job")


def get_voiding(project: Project, pk: int) -> Voiding:
    return get_object_or_404(voidings_of(project), pk=pk)


def latest_check(member: Membership, project: Project) -> Report | None:
    """The newest Labelers report that names people."""
    reports = reports_of(member, project).filter(kind="labelers", leads_only=True)
    return next((r for r in reports.order_by("-pk")[:10] if r.job.params["names"]), None)


@dataclass
class Flagged:
    name: str
    member: Membership | None  # None for an imported source that is nobody's
    source: Source | None  # that source
    findings: list[Finding]


def flagged_in(report: Report) -> list[Flagged]:
    people = report.result["labelers"] if report.result else {}
    found = {name: said for name in people if (said := findings_of(name, people[name]))}
    sources = Source.objects.filter(project=report.project, kind=Kind.HUMAN, name__in=found)
    members = people_in(report.org_id)
    by_email = {
        one.user.email: one for one in members.filter(user__email__in=[n.lower() for n in found])
    }
    by_name = {name: by_email.get(name.lower()) for name in found}
    by_name |= {s.name: s.member for s in sources.select_related("member__user") if s.member}
    outside = {s.name: s for s in outside_sources(report.project).filter(name__in=found)}
    return [Flagged(name, by_name[name], outside.get(name), said) for name, said in found.items()]
