from annotations.models import Batch
from annotations.rules import rules_of
from annotations.work.decisions import adjudicate
from delivery.services import release
from tests.access.rules import MANAGE, OWN, RESULTS, route
from tests.world import rated

ACCEPT = OWN | {"client"}


def batch(scene, member):
    made, lead = Batch.objects.create(project=scene.project, name="First"), scene.world.lead
    made.traces.add(scene.trace)
    adjudicate(
        rules_of(scene.project), lead, scene.trace.pk, rated(*["correct"] * 3, outcome="success")
    )
    release(lead, made)
    return {"pk": made.pk}


def trace(scene, member):
    return batch(scene, member) | {"trace": scene.trace.pk}


ROUTES = {
    "deliveries": route(GET=RESULTS),
    "delivery": route(batch, GET=RESULTS),
    "delivery-release": route(batch, POST=MANAGE),
    "delivery-withdraw": route(batch, POST=MANAGE),
    "delivery-accept": route(batch, POST=ACCEPT),
    "delivery-reject": route(batch, POST=ACCEPT),
    "delivery-draw": route(batch, POST=ACCEPT),
    "delivery-audit": route(trace, GET=ACCEPT, POST=ACCEPT),
    "api-batch-release": route(batch, POST=MANAGE),
    "api-batch-withdraw": route(batch, POST=MANAGE),
    "api-batch-accept": route(batch, POST=ACCEPT),
    "api-batch-reject": route(batch, POST=ACCEPT),
    "api-releases": route(batch, GET=RESULTS),
    "api-findings": route(lambda *args: batch(*args) | {"number": 1}, GET=RESULTS),
    "api-batch-audit": route(batch, GET=RESULTS, PUT=ACCEPT),
    "api-batch-audit-trace": route(trace, PUT=ACCEPT),
}
