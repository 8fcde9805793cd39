"""Which reports a person may read."""

from django.db.models import QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404

from analytics.kinds import KINDS
from analytics.models import Report
from analytics.scope import COLUMNS, work_in
from analytics.stats.cases import Evidence
from analytics.tables import Table
from annotations.models import Trace
from annotations.released import sees_released_only
from annotations.visibility import traces_of
from tenants.models import Membership, Project
from tenants.roles import MANAGE

FIELD_SAMPLE = 200


def reports_of(member: Membership, project: Project) -> QuerySet[Report]:
    reports = Report.objects.filter(project=project).select_related("job").defer("evidence")
    if sees_released_only(member, project):
        reports = reports.filter(job__released_only=True)
    return reports if member.role in MANAGE else reports.filter(leads_only=False)


def get_report(member: Membership, project: Project, pk: int) -> Report:
    return get_object_or_404(reports_of(member, project), pk=pk)


def tables_of(report: Report) -> list[Table]:
    if report.result is None:
        raise Http404
    return [table for table in KINDS[report.kind].tables(report.result) if table.rows]


def traces_behind(member: Membership, report: Report, figure: list[str]) -> tuple[int, list[Trace]]:
    """How many traces were behind a figure, and those of the kept ones that this person may see."""
    total, pks = report.evidence.get(Evidence.name(figure), (0, []))
    found = traces_of(member, report.project).in_bulk(pks)
    return total, [found[pk] for pk in pks if pk in found]


def fields_of(project: Project, member: Membership | None = None) -> list[str]:
    """What a report can be grouped by, going by the oldest and the newest traces."""
    facets = work_in(project, sees_released_only(member, project)).values_list("facets", flat=True)
    sample = [*facets.order_by("pk")[:FIELD_SAMPLE], *facets.order_by("-pk")[:FIELD_SAMPLE]]
    return [*COLUMNS, *sorted({key for row in sample for key in row} - COLUMNS.keys())]
