"""An order in four weekly batches: accepted, rejected, released, and still being labeled."""

from annotations.guidelines.services import publish
from annotations.models import Batch, ClientsSee
from delivery import services
from delivery.auditing import audit_trace
from delivery.selectors import drawn_in, latest_release
from prmplatform.demo.crew import Crew
from prmplatform.demo.invoices import invoices
from prmplatform.demo.studio import Studio

TRACES_A_WEEK, SAMPLE_SIZE, THRESHOLD = 15, 12, 0.1
GUIDELINES = """\
| Label | When |
| --- | --- |
| +1 Helps | It looks up a price, or works out or reports the right total. |
| 0 Explores | It searches for an offer and finds none. |
| -1 Harms | It leaves out shipping, or reports a total that is not the calculator's. |
"""


def order(crew: Crew) -> Studio:
    script = invoices()
    script["tasks"] = script["tasks"][:18]
    name, rules = "Invoice order: weekly deliveries", {"clients_see": ClientsSee.RELEASED}
    studio = Studio(crew, "order", name, 0, script, preset="ternary", **rules)
    publish(crew.lead, studio.project, GUIDELINES)
    for week in range(4):
        part = slice(week * TRACES_A_WEEK, (week + 1) * TRACES_A_WEEK)
        studio.batch(f"Week {week + 1}", 7 * week + 1, part)
    for member, slips in zip(crew.labelers, (0, 1, 0), strict=False):
        studio.work(member, TRACES_A_WEEK, slips)
    studio.work(crew.labelers[0], 3, slips=0)

    accepted, rejected, released, _open = studio.project.batches.order_by("pk")
    for batch, audited in ((accepted, SAMPLE_SIZE), (rejected, SAMPLE_SIZE), (released, 4)):
        services.release(crew.lead, batch, SAMPLE_SIZE, threshold=THRESHOLD, format="trl_prm")
        _audit(studio, batch, audited)
    services.accept(crew.clients[0], accepted)
    services.reject(crew.clients[0], rejected, "Too many labels differ from the guidelines.")
    return studio


def _audit(studio: Studio, batch: Batch, count: int) -> None:
    """The simulated client knows the right labels."""
    scheme = studio.rules.config.step_scheme
    assert scheme
    shown = {label.value: label.display for label in scheme.labels}
    for drawn in drawn_in(latest_release(batch)).select_related("trace__final")[:count]:
        trace = drawn.trace
        assert trace and trace.final
        right = studio.answer(trace)["process_reward"]["step_details"]
        wrong = {
            step: f"The guidelines make this “{shown[detail['label']]}”."
            for step, detail in right.items()
            if detail["label"] != trace.final.labels[int(step)]
        }
        audit_trace(studio.crew.clients[0], batch, trace.pk, step_comments=wrong)
