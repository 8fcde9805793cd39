from annotations.models import Voiding
from annotations.revisions import get_source
from tests.access.rules import MANAGE, route
from tests.access.tables.quality import person


def voiding(scene, member):
    people = {"member": scene.world.labeler, "created_by": scene.world.lead}
    return {"pk": Voiding.objects.create(project=scene.project, **people).pk}


def source(scene, member):
    return {"pk": get_source(scene.project, "human", "another vendor").pk}


ROUTES = {
    "outside-sources": route(GET=MANAGE),
    "void-source": route(source, GET=MANAGE, POST=MANAGE),
    "api-outside-sources": route(GET=MANAGE),
    "api-void-source": route(source, GET=MANAGE, POST=MANAGE),
    "bad-work": route(GET=MANAGE, POST=MANAGE),
    "void": route(person, GET=MANAGE, POST=MANAGE),
    "voiding": route(voiding, GET=MANAGE, POST=MANAGE),
    "api-void": route(person, GET=MANAGE, POST=MANAGE),
    "api-voidings": route(GET=MANAGE),
    "api-voiding-undo": route(voiding, POST=MANAGE),
}
