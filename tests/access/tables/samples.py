from annotations.models import SamplePurpose, Trace
from annotations.samples.services import draw
from tests.access.rules import MANAGE, route


def sample(scene, member):
    none = Trace.objects.filter(pk=0)
    return {"pk": draw(scene.project, None, none, 1, purpose=SamplePurpose.COMPARE).pk}


ROUTES = {
    "samples": route(GET=MANAGE, POST=MANAGE),
    "sample": route(sample, POST=MANAGE),
    "api-samples": route(GET=MANAGE, POST=MANAGE),
    "api-sample": route(sample, GET=MANAGE, PUT=MANAGE, DELETE=MANAGE),
    "api-sample-traces": route(sample, GET=MANAGE),
}
