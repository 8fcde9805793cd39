from live.models import ArrivalRule
from tests.access.rules import MANAGE, route


def rule(scene, member):
    made = ArrivalRule.objects.create(project=scene.project, saved_by=member, position=1)
    return {"pk": made.pk}


ROUTES = {
    "arrivals": route(GET=MANAGE),
    "send-token": route(POST=MANAGE),
    "arrival-rule-new": route(GET=MANAGE, POST=MANAGE),
    "arrival-rule": route(rule, GET=MANAGE, POST=MANAGE),
    "arrival-rule-delete": route(rule, POST=MANAGE),
    "api-otlp": route(POST=MANAGE),
    "api-log": route(POST=MANAGE),
    "api-send-tokens": route(POST=MANAGE),
    "api-arrivals": route(GET=MANAGE),
    "api-arrival-rules": route(GET=MANAGE, POST=MANAGE),
    "api-arrival-rule": route(rule, GET=MANAGE, PATCH=MANAGE, DELETE=MANAGE),
}
