from annotations.guidelines.services import current_guidelines, publish
from tests.world import first_error

EDIT = "/o/acme/p/p/quality/guidelines/edit/"


def test_each_change_is_a_version_and_work_records_the_one_in_force(world):
    project = world.project(traces=2)
    lead, labeler = world.api(world.lead), world.api(world.labeler)
    for text in ("Be fair.\n", "Be fair.\r\n", "Be strict."):
        lead.post("projects/p/guidelines/", {"text": text})
        if text == "Be fair.\n":
            world.label(project, world.labeler, first_error(0))
    world.label(project, world.labeler, first_error(0))

    versions = labeler.get("projects/p/guidelines/").json()["results"]
    assert [(v["number"], v["text"]) for v in versions] == [(2, "Be strict."), (1, "Be fair.\n")]
    done = labeler.get("projects/p/assignments/").json()["results"]
    details = [labeler.get(f"projects/p/assignments/{row['id']}/").json() for row in done]
    assert [detail["guidelines_version"] for detail in details] == [2, 1]


def test_a_writer_is_told_of_a_newer_version_and_keeps_their_text(world):
    project = world.project()
    publish(world.owner, project, "Theirs")
    pages = world.browser(world.lead)

    refused = pages.post(EDIT, {"text": "My long text", "based_on": 0})

    assert "published version 1" in refused.text
    assert "My long text" in refused.text
    pages.post(
        EDIT, {"text": "My long text", "based_on": refused.context["form"]["based_on"].value()}
    )
    assert current_guidelines(project).text == "My long text"


def test_markup_in_guidelines_stays_text(world):
    project = world.project()
    for text in ("Old", "**Rule** <script>alert(1)</script>\0"):
        publish(world.lead, project, text)
    shown = world.browser(world.labeler).get("/o/acme/p/p/quality/guidelines/").text
    assert "<strong>Rule</strong>" in shown
    assert "<script>alert" not in shown
