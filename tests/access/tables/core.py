from annotations.models import Assignment
from jobs.models import Job
from tests.access.rules import ANYONE, LABEL, MANAGE, PUBLIC, RESULTS, route


def trace(scene, member):
    return {"pk": scene.trace.pk}


def assignment(scene, member):
    return {"pk": Assignment.objects.filter(member=member).earliest("pk").pk}


def job(scene, member):
    made = Job.objects.create(project=scene.project, created_by=member, kind="export")
    return {"pk": made.pk}


ROUTES = {
    **dict.fromkeys(["javascript-catalog", "api-schema", "api-docs", "healthz", "metrics"], PUBLIC),
    "api-projects": route(GET=ANYONE, POST=MANAGE),
    "api-project": route(GET=ANYONE, PATCH=MANAGE),
    "api-versions": route(GET=ANYONE),
    "api-sources": route(GET=RESULTS),
    "api-traces": route(GET=ANYONE),
    "api-trace": route(trace, GET=ANYONE),
    "api-next": route(POST=LABEL),
    "api-assignments": route(GET=LABEL),
    "api-assignment": route(assignment, GET=LABEL),
    "api-submit": route(assignment, POST=LABEL),
    "api-draft": route(assignment, PUT=LABEL, DELETE=LABEL),
    "api-skip": route(assignment, POST=LABEL),
    "api-flag": route(assignment, POST=LABEL),
    "api-take-back": route(assignment, POST=LABEL),
    "api-jobs": route(GET=ANYONE),
    "api-job": route(job, GET=ANYONE),
    "api-job-cancel": route(job, POST=ANYONE),
    "job-progress": route(job, GET=ANYONE),
    "job-cancel": route(job, POST=ANYONE),
}
