import pytest

from annotations.schemes import PRESETS
from prmplatform.projects.services import change_config
from tests.display import samples
from tests.world import rated


def url(trace, rest=""):
    return f"/o/acme/p/p/traces/{trace.pk}/{rest}"


def test_a_labeler_loads_parts_only_of_a_trace_that_was_served_to_them(world):
    project = world.project()
    trace = samples.store(project, samples.agent())
    labeler = world.browser(world.labeler)
    assert labeler.get(url(trace, "parts/?key=1.0")).status_code == 404
    assert labeler.get(url(trace, "search/?q=needle")).status_code == 404
    world.take(project, world.labeler)
    (key,) = labeler.get(url(trace, "search/?q=BURIED needle")).json()["keys"]
    assert "the buried needle" in labeler.get(url(trace, f"parts/?key={key}")).json()[key]


@pytest.mark.parametrize("allowed", [False, True])
def test_a_labeler_gets_the_ground_truth_if_the_lead_allows_and_never_the_metadata(world, allowed):
    project = world.project(show_ground_truth=allowed)
    trace = samples.store(project, samples.agent())
    world.take(project, world.labeler)
    labeler, lead = world.browser(world.labeler), world.browser(world.lead)
    assert labeler.get(url(trace, "parts/?key=truth")).status_code == (200 if allowed else 404)
    assert labeler.get(url(trace, "parts/?key=details")).status_code == 404
    assert "secret-verdict" in lead.get(url(trace, "parts/?key=details")).text


def test_a_key_that_names_nothing_is_404(world):
    trace = samples.store(world.project(), samples.agent())
    lead = world.browser(world.lead)
    for key in ("", "3", "-1", "0.99", "x.y", "²", "9" * 5000, "\0"):
        assert lead.get(url(trace, "parts/"), {"key": key}).status_code == 404
    assert lead.get(url(trace, "parts/"), {"key": range(51)}).status_code == 400


def test_an_image_is_served_only_through_a_trace_that_holds_it(world):
    project = world.project(traces=1)
    content, images = samples.web()
    web = samples.store(project, content, images)
    ((sha256, data),) = images.items()
    own = world.take(project, world.labeler).trace
    for trace in (web, own):
        path = f"projects/p/traces/{trace.pk}/images/{sha256}/"
        assert world.api(world.labeler).get(path).status_code == 404
        assert world.browser(world.labeler).get(url(trace, f"images/{sha256}/")).status_code == 404
    path = f"projects/p/traces/{web.pk}/images/{sha256}/"
    answer = world.api(world.client).get(path, headers={"Accept": "image/png"})
    assert (answer["Content-Type"], answer.getvalue()) == ("image/png", data)


def test_the_trace_page_shows_each_role_the_annotations_that_it_may_see(world):
    project = world.project("per_step", traces=1, overlap=2)
    for member in (world.labeler, world.labeler2):
        answer = rated("correct", "incorrect", "recovery")
        answer["process_reward"]["step_details"]["1"]["notes"] = f"<b>note\0{member.pk}"
        world.label(project, member, answer)
    change_config(world.lead, project, PRESETS["ternary"])
    lead, labeler, client = (
        world.browser(member).get(url(world.trace(project))).text
        for member in (world.lead, world.labeler, world.client)
    )
    assert "labeler@acme.test, labeler2@acme.test" in lead
    assert f"&lt;b&gt;note␀{world.labeler2.pk}" in lead
    assert "Recovery from Error" in labeler
    assert "labeler2@" not in labeler
    assert ">Final<" not in labeler
    assert "Recovery from Error" in client
    assert "labeler@" not in client and "labeler2@" not in client


def test_the_trace_page_shows_edits_as_diffs(world):
    project = world.project("edit", traces=1)
    edit = {"step_index": 1, "field": "action", "edited_text": "look(row=1)"}
    world.label(project, world.labeler, {"corrected_trajectory": {"edits": [edit]}})
    page = world.browser(world.lead).get(url(world.trace(project))).text
    assert "look(<del>page</del><ins>row</ins>=1)" in page
