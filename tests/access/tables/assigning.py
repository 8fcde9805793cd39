from annotations.models import Batch
from tests.access.rules import BROWSE, MANAGE, route


def batch(scene, member):
    return {"pk": Batch.objects.create(project=scene.project, name="First").pk}


ROUTES = {
    "traces-count": route(GET=MANAGE),
    "traces-confirm": route(GET=MANAGE, POST=MANAGE),
    "api-bulk-preview": route(POST=MANAGE),
    "traces": route(GET=BROWSE),
    "traces-act": route(POST=MANAGE),
    "save-filter": route(POST=MANAGE),
    "skips": route(GET=MANAGE),
    "batches": route(GET=MANAGE, POST=MANAGE),
    "batch": route(batch, POST=MANAGE),
    "api-bulk": route(POST=MANAGE),
    "api-batches": route(GET=BROWSE, POST=MANAGE),
    "api-batch": route(batch, GET=BROWSE, PATCH=MANAGE, DELETE=MANAGE),
    "api-skips": route(GET=MANAGE),
    "api-leases": route(GET=MANAGE),
}
