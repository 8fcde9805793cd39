import re

from annotations.models import Trace
from annotations.schemes import PRESETS
from prmplatform.projects.services import change_config
from tests.quality.helpers import configure, known
from tests.world import first_error, rated

TERNARY = PRESETS["ternary"]
RENAMED = (
    TERNARY.replace("name: outcome", "name: result")
    .replace("name: process_reward", "name: steps")
    .replace("incorrect", "harmful")
)
NO_STEPS = "annotation_schemes:\n  - {name: outcome, annotation_type: outcome}\n"
GOOD, BAD = ("correct",) * 3, ("correct", "incorrect", "incorrect")


def renamed(labels, outcome):
    steps = rated(*(label.replace("incorrect", "harmful") for label in labels))["process_reward"]
    return {"steps": steps, "result": {"label": outcome}}


def statuses(project):
    return list(
        Trace.objects.filter(project=project).order_by("pk").values_list("status", flat=True)
    )


GOLD_CHANGES = {
    "a new score": (TERNARY.replace("score: -1", "score: -0.5"), rated(*BAD, outcome="failure"), 1),
    "a wrong answer": (RENAMED, renamed(GOOD, "failure"), 0.5),
    "new names": (RENAMED, renamed(BAD, "failure"), 1),
    "a removed label": (
        re.sub(r" +- value: incorrect\n(.*\n){3}", "", TERNARY),
        rated("correct", "neutral", "neutral", outcome="failure"),
        1,
    ),
    "another mode": (PRESETS["first_error"], first_error(1), 1),
}


def answer_gold(world, text, answer):
    project = world.project("ternary", traces=1)
    known(world, project, "gold", answer=rated(*BAD, outcome="failure"))
    configure(world, project, gold_rate=1, min_accuracy=0.8, min_gold=1)
    change_config(world.lead, project, text)
    assert world.label(project, world.labeler, answer).purpose == "gold"
    return project


def sent(page, **changes):
    """What a browser sends for a page's form."""
    shown = {field.name: field.value() for field in page.context["form"]} | changes
    return {
        name: value for name, value in shown.items() if value is not None and value is not False
    }
