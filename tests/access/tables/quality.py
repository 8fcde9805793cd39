from datetime import date

from annotations.guidelines.services import publish
from annotations.models import Assignment, Rate, Trace
from annotations.quality_settings import change_settings
from tests.access.rules import LABEL, MANAGE, REVIEW, route
from tests.world import plain, rated


def person(scene, member):
    return {"pk": scene.world.labeler.pk}


def gold(scene, member):
    Trace.objects.filter(pk=scene.trace.pk).update(purpose="gold")
    return {"pk": scene.trace.pk}


def version(scene, member):
    return {"number": publish(scene.world.lead, scene.project, "Be fair.").number}


def rate(scene, member):
    pay = {"hourly": 1, "currency": "EUR", "since": date(2026, 1, 1)}
    return {"pk": Rate.objects.create(project=scene.project, **pay).pk}


def assignment(scene, member):
    return {"pk": Assignment.objects.filter(member=member).earliest("pk").pk}


def review(scene, member):
    world, project = scene.world, scene.project
    world.add(project, [plain("sampled")])
    Trace.objects.filter(external_id="sampled").update(priority=1)
    change_settings(world.lead, project, review_rate=1)
    answer = rated(*["correct"] * 3, outcome="success")
    return {"pk": world.label(project, world.labeler2, answer).reviews.get().pk}


ROUTES = {
    "all-feedback": route(GET=LABEL),
    "api-all-feedback": route(GET=LABEL),
    "quality": route(GET=MANAGE, POST=MANAGE),
    "standing": route(person, POST=MANAGE),
    "known-traces": route(GET=MANAGE),
    "known-trace": route(gold, GET=MANAGE, POST=MANAGE),
    "guidelines": route(GET=LABEL),
    "guidelines-version": route(version, GET=LABEL),
    "guidelines-edit": route(GET=MANAGE, POST=MANAGE),
    "guidelines-preview": route(POST=MANAGE),
    "rates": route(GET=MANAGE, POST=MANAGE),
    "rate-delete": route(rate, POST=MANAGE),
    "reviews": route(GET=REVIEW),
    "next-review": route(POST=REVIEW),
    "review": route(review, GET=REVIEW),
    "feedback": route(assignment, GET=LABEL),
    "timesheet": route(GET=LABEL),
    "api-quality": route(GET=MANAGE, PATCH=MANAGE),
    "api-known-traces": route(GET=MANAGE, POST=MANAGE),
    "api-explanation": route(gold, PUT=MANAGE),
    "api-standings": route(GET=MANAGE),
    "api-standing": route(person, PATCH=MANAGE),
    "api-request-reviews": route(person, POST=MANAGE),
    "api-guidelines": route(GET=LABEL, POST=MANAGE),
    "api-guidelines-version": route(version, GET=LABEL),
    "api-reviews": route(GET=REVIEW),
    "api-next-review": route(POST=REVIEW),
    "api-review": route(review, GET=REVIEW),
    "api-review-hold": route(review, PUT=REVIEW),
    "api-review-accept": route(review, POST=REVIEW),
    "api-review-correct": route(review, POST=REVIEW),
    "api-review-send-back": route(review, POST=REVIEW),
    "api-own-figures": route(GET=LABEL),
    "api-rework": route(GET=LABEL),
    "api-feedback": route(assignment, GET=LABEL),
    "api-rates": route(GET=MANAGE, POST=MANAGE),
    "api-rate": route(rate, DELETE=MANAGE),
    "api-timesheet": route(GET=LABEL),
    "api-timesheet-csv": route(GET=LABEL),
}
