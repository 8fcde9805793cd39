import base64
import json
import weakref

import pytest

from annotations.importing import labels as label_job
from annotations.models import Annotation, Source, Trace
from annotations.rules import rules_of
from annotations.traces import sizes
from tenants.models import Project
from tests.formats.files import PNG, lines, zipped
from tests.shared_data import shared
from tests.world import plain, rated

IMPORTS, LABELS = "projects/p/imports/", "projects/p/label-imports/"


@pytest.fixture
def api(world):
    world.project("ternary")
    return world.api(world.lead)


def test_real_traces_import_with_their_references_and_a_judges_labels(api):
    traces = shared("data/agentprocessbench/hotpotqa.jsonl").read_bytes()
    result = api.result(api.upload(IMPORTS, traces))
    assert result == result | {
        "format": "agentprocessbench",
        **{"created": 250, "unchanged": 0, "rejected": 0, "steps": 734},
        **{"problems": [], "warnings": []},
    }
    assert Trace.objects.filter(origin="reference", status="open", seats=1).count() == 250
    judge = min(shared("data/agentprocessbench/judges/hotpotqa").iterdir()).read_bytes()
    for created in (250, 0):
        result = api.result(api.upload(LABELS, judge, source="judge", kind="model"))
        assert result == {
            "created": created,
            "unchanged": 250 - created,
            "rejected": 0,
            "problems": [],
        }
    line = json.loads(judge.splitlines()[0])
    stored = Annotation.objects.get(kind="model", trace__external_id=line["record_id"])
    assert stored.current.scores == list(line["step_labels"].values())


def label_line(id, *scores, **more):
    return {"record_id": id, "step_labels": dict(enumerate(scores)), **more}


def test_bad_label_lines_are_named_and_imported_votes_count(world):
    project = world.project("ternary", traces=2)
    api = world.api(world.lead)
    content = lines(
        label_line("t0", 1, 0, -1, final_label=-1),
        label_line("nope", 1),
        label_line("t1", 1, 1, 1, 1),
        label_line("t1", "good"),
        label_line("t1", None),
        {"hello": 1},
    )
    result = api.result(api.upload(LABELS, content, source="vendor", kind="human"))
    assert (result["created"], [p["line"] for p in result["problems"]]) == (1, [2, 3, 4, 5, 6])
    trace = world.trace(project)
    assert (trace.status, trace.seats, trace.final.outcome) == ("final", 0, "failure")


def test_a_file_without_labels_fails_with_what_one_looks_like(api):
    accepted = api.upload(LABELS, lines(plain("t0")), source="x", kind="model")
    assert "record_id and step_labels" in api.get(accepted.json()["url"]).json()["error"]


def exported(api, slug):
    """The files of an `annotations` export, by name."""
    result = api.result(api.post(f"projects/{slug}/exports/", {"format": "annotations"}))
    return {f["name"]: b"".join(api.get(f["url"]).streaming_content) for f in result["files"]}


def substance(files):
    """An export without what only its own project can know: pseudonyms and times."""
    rows = [json.loads(line) for n in files if n.endswith("l") for line in files[n].splitlines()]
    keys = ("id", "kind", "final", "annotations", "counts", "reason", "status", "trace", "images")
    return sorted(json.dumps([row.get(key) for key in keys]) for row in rows)


@pytest.fixture
def labeled(world):
    shot = {"action": "look", "screenshot_url": "data:;base64," + base64.b64encode(PNG).decode()}
    records = [plain("agreed"), plain("disputed"), {"id": "unlabeled", "steps": [shot]}]
    project = world.project("ternary", traces=records, overlap=2)
    api = world.api(world.lead)
    good, _, bad = (label.value for label in rules_of(project).config.step_scheme.labels)
    for member, second in ((world.labeler, good), (world.labeler2, bad)):
        answer = rated(good, bad, outcome="failure")
        answer["process_reward"]["step_details"]["1"]["notes"] = "a\0b"
        world.label(project, member, answer)
        world.label(project, member, rated(good, good, second, outcome="success"))
    decision = {"annotations": rated(good, good, good, outcome="success"), "reason": "It is fine."}
    pk = world.trace(project, "disputed").pk
    assert api.post(f"projects/p/traces/{pk}/adjudication/", decision).status_code == 200
    api.result(api.upload(LABELS, lines(label_line("agreed", 1, None)), source="j", kind="model"))
    return api


@pytest.mark.parametrize("door", ["imports", "label-imports"])
def test_an_export_imports_into_an_empty_project_with_nothing_lost(world, labeled, door):
    files = exported(labeled, "p")
    world.project("ternary", "copy", overlap=2)
    result = labeled.result(labeled.upload(f"projects/copy/{door}/", zipped(files)))
    assert (result["created"], result["unchanged"]) == ({"imports": 3, "label-imports": 6}[door], 0)
    assert (result["problems"], result.get("warnings", [])) == ([], [])
    assert substance(exported(labeled, "copy")) == substance(files)


def test_an_export_that_returns_to_its_project_adds_no_second_vote(labeled):
    content = exported(labeled, "p")["annotations.jsonl"]
    result = labeled.result(labeled.upload(LABELS, content))
    assert (result["created"], result["unchanged"], Annotation.objects.count()) == (0, 6, 6)


def test_a_models_labels_cannot_come_back_as_a_persons(labeled):
    rows = map(json.loads, exported(labeled, "p")["annotations.jsonl"].splitlines())
    content = lines(*(row for row in rows if row["kind"] == "model"))
    assert (
        labeled.result(labeled.upload(LABELS, content, source="x", kind="human"))["rejected"] == 1
    )
    assert labeled.result(labeled.upload(LABELS, content, source="x", kind="model"))["created"] == 1


def test_another_installations_pseudonym_is_a_source_of_its_own(world, labeled):
    local = Source.objects.get(member=world.labeler)
    rows = map(json.loads, exported(labeled, "p")["annotations.jsonl"].splitlines())
    row = next(row for row in rows if row["source"] == local.pseudonym)
    abroad = row | {"id": "unlabeled", "trace": None, "labeled_at": "2026-01-01T00:00:00Z"}
    abroad["annotations"] = rated("correct", outcome="success")
    assert labeled.result(labeled.upload(LABELS, lines(abroad)))["created"] == 1
    source = Annotation.objects.get(trace__external_id="unlabeled").source
    assert (source.name, source.member) == (local.pseudonym, None)


def test_scores_are_not_taken_for_labels(world, api):
    world.add(Project.objects.get(), [plain("t0", 4)])
    content = lines(label_line("t0", 0.97, 0.55, 0.3, 0.02))
    result = api.result(api.upload(LABELS, content, source="prm", kind="model"))
    assert "0.97 looks like a score, not a label" in result["problems"][0]["message"]
    assert not Annotation.objects.exists()


def test_labels_for_long_traces_are_stored_a_few_traces_at_a_time(world, monkeypatch):
    world.project("ternary", traces=5)
    size = max(sizes.body_sizes(Trace.objects.values_list("pk", flat=True)).values())
    monkeypatch.setattr(sizes, "BATCH_BYTES", 2 * size)
    parts, store = [], label_job.store_answers

    def watched(rules, lines, by):
        parts.append(len(lines))
        return store(rules, lines, by)

    monkeypatch.setattr(label_job, "store_answers", watched)
    file = "\n".join(json.dumps({"record_id": f"t{i}", "step_labels": {"0": 1}}) for i in range(5))
    api = world.api(world.lead)
    sent = api.upload("projects/p/label-imports/", file.encode(), source="m", kind="model")
    assert (api.result(sent)["created"], parts) == (5, [2, 2, 1])


def test_a_trace_that_was_read_is_freed_without_the_collector(world):
    """Otherwise labels for a thousand long traces would keep hundreds of them in memory."""
    world.project(traces=1)
    trace = Trace.objects.select_related("body").get()
    assert trace.content.steps
    left = weakref.ref(trace)

    del trace

    assert left() is None
