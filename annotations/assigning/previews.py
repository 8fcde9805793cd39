"""What a bulk action would do, in the same form from a request and from a job."""

from typing import Any

from django.db.models import Max, QuerySet

from annotations.assigning import bulk
from annotations.models import Trace
from jobs import large
from jobs.models import Job
from tenants.models import Membership, Project

KIND = "bulk_preview"


def preview(
    by: Membership,
    project: Project,
    given: dict[str, Any],
    pks: list[int] | None,
    filters: dict[str, Any],
) -> dict[str, Any] | Job:
    """`given` is a checked form or body. Many traces are counted by a job."""
    traces = bulk.chosen_traces(project, by, pks, filters)
    if pks is not None or not large.are_many(traces):
        return _count(project, traces, given)
    bulk.arguments_of(project, given["action"], given)  # a mistake is the request's to report
    return large.start_once(KIND, project, by, {"given": given, "filters": filters})


@large.handler
def run(by: Membership, project: Project, params: large.Params) -> dict[str, Any]:
    traces = bulk.chosen_traces(project, by, None, params["filters"])
    return _count(project, traces, params["given"])


def _count(project: Project, traces: QuerySet[Trace], given: dict[str, Any]) -> dict[str, Any]:
    up_to = traces.aggregate(last=Max("pk", default=0))["last"]
    effects = bulk.effects_of(project, given["action"], traces, given)
    return vars(effects) | {"people": dict(effects.people.most_common()), "up_to": up_to}
