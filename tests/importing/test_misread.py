"""Importing a file again, when its traces were stored from another reading."""

import pytest
from django.core.files.storage import default_storage

from annotations.models import Trace
from annotations.progress import progress_of
from jobs.models import Job
from tests.formats.files import lines
from tests.importing.test_pages import address
from tests.importing.test_trace_imports import IMPORTS, counts
from tests.world import first_error, plain

ROWS = [
    {"run_id": "r", "step": 0, "reasoning": "The board will know the time.", "action": "board()"},
    {"run_id": "r", "step": 1, "reasoning": "It leaves at noon from pier two.", "action": "say()"},
]


@pytest.fixture
def project(world):
    return world.project()


@pytest.fixture
def api(world, project):
    return world.api(world.lead)


def stored_by_the_release(world, project, records):
    """Its jobs kept only the names of their files."""
    world.add(project, records)
    params = {"upload": "", "files": ["old.jsonl"], "format": None, "options": {}}
    job = Job.objects.create(project=project, kind="import", state="succeeded", params=params)
    Trace.objects.filter(imported_by=None).update(imported_by=job)


def sizes():
    return dict(Trace.objects.values_list("external_id", "total_steps"))


def test_a_trace_that_reads_differently_is_replaced_unless_it_was_worked_on(world, project, api):
    stored_by_the_release(world, project, [plain("t0"), plain("t1"), plain("t2"), plain("t3")])
    world.label(project, world.labeler, first_error(1))
    Trace.objects.filter(external_id="t2").update(priority=-3)
    started = api.upload(IMPORTS, lines(*(plain(f"t{n}", 2) for n in range(3)), plain("t3")))
    result, job = api.result(started), started.json()["id"]
    assert counts(result) == (0, 1, 3)
    assert (result["misread"]["replaceable"], result["misread"]["worked_on"]) == (2, 1)
    assert "Replace 2 traces" in world.browser(world.lead).get(address("import", pk=job)).text

    world.label(project, world.labeler, first_error(1))  # after the offer was shown
    first, second = (api.post(f"{IMPORTS}{job}/replace/") for _ in range(2))
    assert first.json()["id"] == second.json()["id"]
    assert (api.result(first)["replaced"], counts(api.result(first))) == (1, (1, 1, 2))
    assert sizes() == {"t0": 3, "t1": 3, "t2": 2, "t3": 3}
    assert (world.trace(project, "t2").priority, progress_of(project).total) == (-3, 4)
    assert default_storage.listdir(project.path("uploads")) == ([], [])


def test_rows_that_the_release_took_for_traces_give_way_to_their_run(world, project, api):
    stored_by_the_release(world, project, [{"steps": [row["reasoning"]]} for row in ROWS])
    stored_by_the_release(world, project, [plain("other")])
    started = api.upload(IMPORTS, lines(*ROWS), "renamed.jsonl")
    result = api.result(started)
    assert (result["created"], result["misread"]["replaceable"]) == (1, 2)
    assert "An earlier import read this file differently" in result["warnings"][0]["message"]
    replace = address("import-replace", pk=started.json()["id"])
    assert "Old traces replaced" in world.browser(world.lead).post(replace, follow=True).text
    assert sizes() == {"other": 3, "r": 2}


def test_a_better_mapping_of_the_same_file_can_replace_at_once(api):
    content = lines({"steps": ["a"], "better": ["a", "b"]})
    api.upload(IMPORTS, content)
    again = api.upload(IMPORTS, content, options='{"steps_key": "better"}', replace="true")
    assert (api.result(again)["replaced"], list(sizes().values())) == (1, [2])


def test_what_was_read_correctly_is_never_offered(world, project, api):
    records = [{"task": "Add.", "steps": [f"The sum of the row is {n}."]} for n in range(3)]
    stored_by_the_release(world, project, records)
    for content, expected in ((records[1:], (0, 2, 0)), ([plain("t0")], (1, 0, 0))):
        started = api.upload(IMPORTS, lines(*content), "old.jsonl", replace="true")
        result = api.result(started)
        assert (counts(result), result["replaced"], result["warnings"]) == (expected, 0, [])
    assert api.post(f"{IMPORTS}{started.json()['id']}/replace/").status_code == 409


def test_an_id_that_comes_twice_in_one_upload_replaces_nothing(api):
    result = api.result(api.upload(IMPORTS, lines(plain("t0"), plain("t0", 1)), replace="true"))
    assert (counts(result), result["misread"]["traces"], sizes()) == ((1, 0, 1), [], {"t0": 3})
