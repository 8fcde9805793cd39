from annotations.guidelines.services import publish
from annotations.models import Assignment, Question, Round
from jobs.models import Job
from tenants.inbox import notify
from tenants.models import Notice
from tests.access.rules import ANYONE, LABEL, MANAGE, route
from tests.access.tables.core import assignment
from tests.access.tables.quality import version


def question(scene, member):
    theirs = Assignment.objects.filter(member=member).earliest("pk")
    return {"pk": Question.objects.create(project=scene.project, assignment=theirs, text="Why?").pk}


def round_(scene, member):
    made = Round.objects.create(project=scene.project, name="R", member_ids=[], created_by=member)
    return {"pk": made.pk}


def published(scene, member):
    publish(scene.world.lead, scene.project, "Be fair.")
    return {}


def notice(scene, member):
    notify([member], scene.project, "answer", "Answered.", "/")
    return {"pk": Notice.objects.filter(member=member).latest("pk").pk}


def job(scene, member):
    return {"pk": Job.objects.create(project=scene.project, created_by=member, kind="export").pk}


ROUTES = {
    "assignment-ask": route(assignment, POST=LABEL),
    "api-ask": route(assignment, POST=LABEL),
    "questions": route(GET=LABEL),
    "question": route(question, GET=MANAGE, POST=MANAGE),
    "question-example": route(question, GET=MANAGE, POST=MANAGE),
    "api-questions": route(GET=LABEL),
    "api-question": route(question, GET=LABEL),
    "api-question-answer": route(question, POST=MANAGE),
    "api-question-example": route(question, POST=MANAGE),
    "guidelines-changes": route(published, GET=LABEL),
    "guidelines-acknowledge": route(version, POST=LABEL),
    "api-guidelines-changes": route(published, GET=LABEL),
    "api-guidelines-acknowledge": route(version, POST=LABEL),
    "api-unacknowledged": route(GET=MANAGE),
    "calibrations": route(GET=MANAGE, POST=MANAGE),
    "calibration": route(round_, GET=MANAGE, POST=MANAGE),
    "api-calibrations": route(GET=MANAGE, POST=MANAGE),
    "api-calibration": route(round_, GET=MANAGE),
    "api-calibration-close": route(round_, POST=MANAGE),
    "inbox": route(GET=ANYONE, POST=ANYONE),
    "notice": route(notice, GET=ANYONE),
    "preferences": route(GET=ANYONE, POST=ANYONE),
    "job": route(job, GET=ANYONE),
    "api-inbox": route(GET=ANYONE),
    "api-inbox-read": route(POST=ANYONE),
    "api-preferences": route(GET=ANYONE, PATCH=ANYONE),
}
