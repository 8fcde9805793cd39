"""Drawing a sample to compare agents: at once from few traces, and as a job from many."""

from django.utils.translation import gettext as _

from annotations.models import Sample, Trace
from annotations.samples import services
from jobs import large
from jobs.models import Job
from tenants.errors import Conflict
from tenants.models import Membership, Project

KIND = "sample"


def draw(by: Membership, project: Project, tasks: int, search: str = "") -> Sample | Job:
    if large.are_many(services.traces_to_compare(by, project, search)):
        return large.start_once(KIND, project, by, {"tasks": tasks, "search": search})
    return services.draw_to_compare(by, project, tasks, search)


def draw_more(by: Membership, sample: Sample, tasks: int) -> Sample | Job:
    if large.are_many(Trace.objects.filter(project=sample.project)):
        services.check_size(sample, tasks)
        return large.start_once(KIND, sample.project, by, {"tasks": tasks, "sample": sample.pk})
    return services.resize(by, sample, tasks)


@large.handler
def run(by: Membership, project: Project, params: large.Params) -> dict[str, int]:
    if "sample" not in params:
        sample = services.draw_to_compare(by, project, params["tasks"], params["search"])
    elif found := project.samples.filter(pk=params["sample"]).first():
        sample = services.resize(by, found, params["tasks"])
    else:
        raise Conflict(_("This sample has been deleted."))
    return {"id": sample.pk, "size": sample.size}
