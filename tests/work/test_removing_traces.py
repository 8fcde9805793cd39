import json

import pytest

from annotations.models import Trace
from annotations.models.bodies import encode
from annotations.rules import rules_of
from annotations.work.decisions import set_reference
from annotations.work.submit import save_draft
from tests.quality.helpers import RIGHT
from tests.world import plain


@pytest.fixture
def project(world):
    return world.project()


@pytest.fixture
def api(world, project):
    return world.api(world.lead)


def lines(records):
    return "\n".join(map(json.dumps, records)).encode()


def imported(api, *numbers):
    return api.upload("projects/p/imports/", lines(plain(f"t{n}") for n in numbers)).json()["id"]


def undo(api, job):
    return api.post(f"projects/p/imports/{job}/undo/")


def ids():
    return sorted(Trace.objects.values_list("external_id", flat=True))


def import_labels(api, id):
    line = {"id": id, "source": "crowd", "kind": "human", "annotations": RIGHT}
    line["trace"] = json.loads(encode(Trace.objects.get(external_id=id).content))
    content = lines([line | {"final": True, "labeled_at": "2020-01-01T00:00:00Z"}])
    started = api.upload("projects/p/label-imports/", content, source="crowd", kind="human")
    assert api.result(started)["created"] == 1


def test_labels_imported_later_forbid_an_undo_whatever_their_date(api):
    job = imported(api, 0, 1)
    import_labels(api, "t0")
    assert (undo(api, job).status_code, ids()) == (409, ["t0", "t1"])


def test_an_undo_leaves_what_a_later_import_also_holds(world, api):
    first, second = imported(api, 0, 1, 2, 3), imported(api, 2, 3, 4, 5)
    plan = api.get(f"projects/p/imports/{first}/undo/").json()
    assert plan == {"removes": 2, "stay": 2, "worked_on": 0}
    page = world.browser(world.lead).get(f"/o/acme/p/p/imports/{first}/").text
    assert "Remove 2 traces" in page and "2 traces stay" in page

    assert undo(api, first).json()["undone"] == 2
    assert ids() == ["t2", "t3", "t4", "t5"]
    assert (undo(api, second).json()["undone"], ids()) == (4, [])


def test_an_import_that_was_undone_keeps_no_trace_in_place(api):
    first, second = imported(api, 0), imported(api, 0, 1)
    undo(api, second)
    assert (undo(api, first).json()["undone"], ids()) == (1, [])


@pytest.mark.parametrize("work", ["draft", "reference"])
def test_remove_and_undo_spare_the_same_work(world, project, api, work):
    job, rules = imported(api, 0, 1), rules_of(project)
    if work == "draft":
        save_draft(rules, world.labeler, world.take(project, world.labeler).pk, RIGHT)
    else:
        set_reference(rules, world.lead, world.trace(project).pk, RIGHT)
    assert undo(api, job).status_code == 409
    body = {"action": "remove", "traces": list(Trace.objects.values_list("pk", flat=True))}
    assert api.post("projects/p/traces/bulk/", body).json() == {"changed": 1, "left_out": 1}
    assert ids() == ["t0"]
