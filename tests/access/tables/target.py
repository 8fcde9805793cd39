from judges.models import Target
from tests.access.rules import MANAGE, route


def target(scene, member):
    figures = {"state": "labeling", "lower_bound": 0, "human_steps": 0, "total_steps": 3}
    settings = {"accuracy": 0.9, "confidence": 0.95, "seed": 1, "audit_number": 1}
    Target.objects.get_or_create(settings | {"figures": figures}, project=scene.project)
    return {}


ROUTES = {
    "target": route(target, GET=MANAGE, POST=MANAGE),
    "target-remove": route(target, POST=MANAGE),
    "api-target": route(target, GET=MANAGE, PUT=MANAGE, DELETE=MANAGE),
}
