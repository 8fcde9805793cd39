"""The job that builds a report."""

from analytics.kinds import KINDS
from analytics.models import Report
from analytics.scope import Scope, named_sources
from analytics.stats.bootstrap import Result
from annotations.search.background import catch_up
from jobs.runner import Run
from tenants.rls import tenant


def run(run: Run) -> Result:
    job = run.job
    with tenant(job.org_id):
        report = Report.objects.select_related("project").get(pk=job.pk)
        sources = named_sources(report.project, names=job.params["names"])
    if "search" in report.options:
        catch_up(report.project)
    names = {source.pk: name for name, source in sources.items()}
    scope = Scope(run, report.project, report.options, names, job.params["sources"])
    result: Result = KINDS[report.kind].build(scope)
    with tenant(job.org_id):
        run.progress(1)
        Report.objects.filter(pk=job.pk).update(evidence=scope.evidence.stored())
    return {"report": job.pk, "kind": report.kind} | result
