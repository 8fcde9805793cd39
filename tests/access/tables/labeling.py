from annotations.guidelines.services import publish
from tests.access.rules import LABEL, route
from tests.access.tables.core import assignment


def guidelines(scene, member):
    return {"pk": publish(member, scene.project, "Read every result.").pk}


ACTS = ("submit", "draft", "skip", "flag", "take-back")
ROUTES = {
    **dict.fromkeys(["label", "my-work"], route(GET=LABEL)),
    "label-guidelines": route(guidelines, GET=LABEL),
    "assignment": route(assignment, GET=LABEL),
    **{f"assignment-{act}": route(assignment, POST=LABEL) for act in ACTS},
}
