from annotations.models import Voiding
from tests.access.rules import MANAGE, route
from tests.access.tables.quality import person


def voiding(scene, member):
    people = {"member": scene.world.labeler, "created_by": scene.world.lead}
    return {"pk": Voiding.objects.create(project=scene.project, **people).pk}


ROUTES = {
    "bad-work": route(GET=MANAGE, POST=MANAGE),
    "void": route(person, GET=MANAGE, POST=MANAGE),
    "voiding": route(voiding, GET=MANAGE, POST=MANAGE),
    "api-void": route(person, GET=MANAGE, POST=MANAGE),
    "api-voidings": route(GET=MANAGE),
    "api-voiding-undo": route(voiding, POST=MANAGE),
}
