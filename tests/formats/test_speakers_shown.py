from tests.display import samples
from tests.formats.log_samples import TEAM
from traceformats.reading import read_record


def test_the_page_and_rest_show_each_steps_speaker(world):
    trace = samples.store(world.project(), read_record(TEAM).trace)
    lead = world.browser(world.lead)
    assert ">Orchestrator (-&gt; Coder)<" in lead.get(f"/o/acme/p/p/traces/{trace.pk}/").text
    steps = lead.get(f"/api/v1/orgs/acme/projects/p/traces/{trace.pk}/").json()["steps"]
    assert steps[1]["speaker"] == "Coder"
