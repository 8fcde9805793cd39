"""A project with something in its lists, and bodies that its routes accept."""

import json

from annotations.schemes import PRESETS
from tests.world import plain, rated

ANSWER = {"annotations": rated("correct", "correct", "incorrect", outcome="failure")}
LABELS = json.dumps({"record_id": "t0", "step_labels": {"0": 1}}).encode()
LABELER = "labeler@acme.test"
PRIORITIZE = {"action": "prioritize", "priority": 1, "filter": {}}
BODIES = {
    "POST api-projects": {"slug": "new", "name": "New", "preset": "ternary"},
    "POST api-submit": ANSWER,
    "POST api-adjudication": ANSWER,
    "POST api-reference": ANSWER,
    "POST api-review-correct": ANSWER,
    "POST api-removals": {"value": "a made-up secret"},
    "POST api-report-secret": {"value": "a made-up secret"},
    "POST api-erase": {"confirm": "p"},
    "POST api-exports": {"format": "trl_kto"},
    "POST api-invitations": {"emails": ["new@acme.test"]},
    "POST api-flag": {"reason": "The task is cut off."},
    "POST api-config-effects": {"config": PRESETS["per_step"]},
    "POST api-rates": {"per_step": "0.02", "currency": "EUR"},
    "POST api-corrections": {
        "person": LABELER,
        "amount": "5",
        "currency": "EUR",
        "reason": "Bonus",
    },
    "POST api-pay-periods": {"last": "2026-01-31"},
    "POST api-review-send-back": {"comment": "Read step 2 again."},
    "POST api-bulk": PRIORITIZE,
    "POST api-bulk-preview": PRIORITIZE,
    "POST api-log": {"traces": [plain("logged")]},
    "PUT api-suggestions": {"source": None},
}
UPLOADS = {
    "POST api-label-imports": {"file": LABELS, "source": "judge", "kind": "model"},
}


def furnish(world):
    """The owner holds t0; `agreed` is final and `split` is disputed."""
    project = world.project("ternary", traces=[plain("agreed"), plain("split")], overlap=2)
    other = rated("incorrect", "correct", "correct", outcome="success")
    for member, second in ((world.labeler, ANSWER["annotations"]), (world.labeler2, other)):
        world.label(project, member, ANSWER["annotations"])
        world.label(project, member, second)
    world.add(project, [plain(f"t{number}") for number in range(3)])
    world.take(project, world.owner)
    return project
