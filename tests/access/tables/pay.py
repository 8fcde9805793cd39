from datetime import date

from annotations.models import Correction
from tests.access.rules import LABEL, MANAGE, OWN, route


def correction(scene, member):
    where = {"project_pk": scene.project.pk, "project_slug": "p", "day": date(2026, 1, 1)}
    return {"pk": Correction.objects.create(member=member, amount=1, **where).pk}


ROUTES = {
    "correction-new": route(POST=MANAGE),
    "correction-delete": route(correction, POST=MANAGE),
    "forecasts": route(GET=MANAGE),
    "pay-periods": route(GET=OWN, POST=OWN),
    "api-corrections": route(GET=MANAGE, POST=MANAGE),
    "api-correction": route(correction, DELETE=MANAGE),
    "api-forecasts": route(GET=MANAGE),
    "api-pay-periods": route(GET=LABEL, POST=OWN),
}
