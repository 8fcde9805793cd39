import re
from html import unescape

from annotations.models import Assignment, Trace
from tests.quality.helpers import RIGHT
from tests.world import plain

CONFIRM = "/o/acme/p/p/traces/confirm/"


def agree(pages, asked):
    url = re.search(r'action="([^"]*)" class="card', asked.text)[1]
    fields = re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', asked.text)
    return pages.post(
        unescape(url), {name: [v for n, v in fields if n == name] for name, _ in fields}
    )


def test_removing_all_that_match_says_how_many_and_whose_work_and_spares_later_traces(world):
    project = world.project(traces=3)
    world.label(project, world.labeler, RIGHT)
    pages, body = world.browser(world.lead), {"action": "remove", "with_labels": True}
    asked = pages.post(CONFIRM, body | {"everything": True})
    for text in ("3 traces will be deleted", "every trace in", "labeler@acme.test</bdi>: 1 trace"):
        assert text in asked.text
    preview = world.api(world.lead).post("projects/p/traces/bulk/preview/", body | {"filter": {}})
    effects = {"traces": 3, "changes": 3, "people": {"labeler@acme.test": 1}}
    assert preview.json() == effects | {
        "reopens_released": 0,
        "up_to": world.trace(project, "t2").pk,
    }
    world.add(project, [plain("later")])

    agree(pages, asked)

    assert [trace.external_id for trace in Trace.objects.all()] == ["later"]


def test_taking_work_back_names_who_is_barred_and_returns_to_the_same_page(world):
    held = world.take(world.project(traces=1), world.labeler)
    pages = world.browser(world.lead)
    asked = pages.post(f"{CONFIRM}?after=7", {"action": "unassign", "traces": held.trace_id})
    assert "will not get these traces again" in asked.text and "labeler@acme.test" in asked.text
    assert Assignment.objects.get().stage == "leased"

    assert agree(pages, asked).url == "/o/acme/p/p/traces/?after=7"
    assert Assignment.objects.get().stage == "released"
