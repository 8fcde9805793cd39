from annotations.rules import rules_of
from annotations.work.decisions import adjudicate
from tests.access.rules import LABEL, MANAGE, REVIEW, route
from tests.world import rated


def untouched(scene, member):
    return {"pk": scene.world.trace(scene.project, "t2").pk}


def overruled(scene, member):
    world, project = scene.world, scene.project
    vote = rated("correct", "correct", "correct", outcome="success")
    decision = rated("correct", "correct", "incorrect", outcome="failure")
    trace = world.label(project, member, vote).trace_id
    adjudicate(rules_of(project), world.lead, trace, decision)
    return {"pk": trace}


ROUTES = {
    "disputes": route(GET=REVIEW),
    "next-dispute": route(POST=REVIEW),
    "adjudicate": route(untouched, GET=REVIEW),
    "reopen-decision": route(untouched, POST=REVIEW),
    "overruled": route(GET=LABEL),
    "decision": route(overruled, GET=LABEL),
    "api-disputes": route(GET=REVIEW),
    "api-next-dispute": route(POST=REVIEW),
    "api-adjudication": route(untouched, GET=REVIEW, POST=REVIEW, DELETE=REVIEW),
    "api-hearing": route(untouched, PUT=REVIEW, DELETE=REVIEW),
    "api-reference": route(untouched, POST=MANAGE),
    "api-overruled": route(GET=LABEL),
}
