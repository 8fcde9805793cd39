"""Which labels an export takes, and that it keeps them."""

from datetime import UTC, datetime, timedelta
from unittest import mock

import pytest
from django.core.files.storage import default_storage
from django.test import TestCase
from django.utils import timezone

from annotations.models import Trace
from annotations.rules import rules_of
from annotations.work.settle import settle_ids
from exports.formats import FORMATS
from exports.models import Entry, Export
from exports.services import expire_exports
from jobs import runner
from jobs.models import Job
from judges.models import PanelScore
from tests.exports.helpers import Pulled, ask, edited, pull, say
from tests.world import first_error, plain


def ids(export):
    return [line["trace_id"] for line in export.lines()]


@pytest.fixture
def project(world):
    """A trace of every fate."""
    names = ("agreed", "decided", "disputed", "waiting", "new", "gold", "flagged")
    records = [plain(id, task_id=id[0], agent_model=f"m{len(id)}", level=len(id)) for id in names]
    project = world.project(traces=records, overlap=2)
    Trace.objects.filter(external_id="gold").update(purpose="gold")
    Trace.objects.filter(external_id="flagged").update(flag="Broken")
    settle_ids(rules_of(project), [world.trace(project, "flagged").pk])
    for id, errors in {"agreed": (1, 1), "decided": (0, 1), "disputed": (0, 2)}.items():
        for who, error in zip((world.labeler, world.labeler2), errors, strict=True):
            say(world, project, id, who, first_error(error))
    say(world, project, "decided", world.reviewer, first_error(2), "adjudication")
    say(world, project, "waiting", world.labeler2, first_error(None))
    say(world, project, "gold", "reference", first_error(0), "reference")
    return project


def test_the_manifest_accounts_for_every_trace(project, api):
    export = pull(api, "prm")
    manifest = export.json("manifest.json")
    assert ids(export) == ["agreed", "decided"]
    assert manifest["left_out"] == dict.fromkeys(
        ("gold", "unlabeled", "open", "disputed", "flagged"), 1
    )
    assert manifest["labels"] == {"adjudicated": 1, "agreed": 1, "reference": 0}
    assert (manifest["format"], manifest["options"]["neutral"]) == ("prm", "positive")
    assert manifest["scheme_versions"] == [{"number": 1, "config": rules_of(project).version.text}]
    listed = export.listed["prm_training_data.jsonl"]
    assert manifest["files"] == [{key: listed[key] for key in listed if key != "url"}]


def test_every_format_adds_up_and_repeats_its_bytes(project, api):
    for format in FORMATS:
        first = pull(api, format, labels="all")
        assert first.stats["traces"] == 7
        assert pull(api, format, labels="all").files == first.files


def test_two_labelers_give_two_rows_for_all_and_one_for_final(project, api):
    everyone = pull(api, "prm", labels="all", trace_id="agreed")
    assert len({line["source"] for line in everyone.lines()}) == 2
    assert everyone.left_out == {"gold": 1, "filtered": 5}
    assert ids(pull(api, "prm", id="agreed")) == ["agreed"]


def test_filters_narrow_the_rows(world, project, api):
    assert ids(pull(api, "prm", task_id=["d", "n"])) == ["decided"]
    assert ids(pull(api, "prm", agent_model="m6")) == ["agreed"]
    assert ids(pull(api, "prm", metadata={"level": 7})) == ["decided"]
    second = world.labeler2.user.email
    assert ids(pull(api, "prm", labeler=second)) == ["agreed", "decided"]
    theirs = ["agreed", "decided", "disputed", "waiting"]
    assert ids(pull(api, "prm", labels="all", labeler=second)) == theirs
    assert ids(pull(api, "prm", labels=second)) == theirs


@pytest.mark.parametrize(
    ("format", "options", "field"),
    [
        ("prm", {"colour": "red"}, "colour"),
        ("prm", {"min_score_gap": 1}, "min_score_gap"),
        ("prm", {"neutral": "maybe"}, "neutral"),
        ("prm", {"labels": "nobody"}, "labels"),
        ("prm", {"labels": "everything"}, "labels"),
        ("prm", {"trace_id": "a\0"}, "trace_id"),
        ("prm", {"since": 2**70}, "since"),
        ("prm", {"since": 12345}, "since"),
        ("prm", {"from": "2026-02-02", "to": "2026-02-01"}, "options"),
        ("dpo", {"min_score_gap": "nan"}, "min_score_gap"),
        ("trl_kto", {"split": 1}, "split"),
        ("excel", {}, "format"),
    ],
)
def test_a_wrong_option_is_refused_by_name(world, api, format, options, field):
    world.project()
    response = ask(api, format, **options)
    assert (response.status_code, list(response.json()["errors"])) == (400, [field])
    assert not Job.objects.exists()


def test_dates_are_those_of_the_organization(world, api):
    world.org.time_zone = "Asia/Singapore"
    world.org.save()
    project = world.project(traces=1)
    with mock.patch.object(timezone, "now", return_value=datetime(2026, 1, 31, 17, tzinfo=UTC)):
        say(world, project, "t0", world.labeler, first_error(0))
    assert ids(pull(api, "prm", **{"from": "2026-02-01", "to": "2026-02-01"})) == ["t0"]
    assert pull(api, "prm", to="2026-01-31").left_out == {"filtered": 1}
    assert pull(api, "annotations").lines()[0]["labeled_at"] == "2026-02-01T01:00:00+08:00"
    assert b",2026-02-01T01:00:00+08:00," in pull(api, "csv").files["step_labels.csv"]


def test_since_gives_what_changed_after_an_export(world, project, api):
    first = pull(api, "prm")
    say(world, project, "waiting", world.labeler, first_error(None))
    say(world, project, "decided", world.reviewer, first_error(0), "adjudication")
    say(world, project, "agreed", "judge", first_error(0), "model")
    second = pull(api, "prm", since=first.id)
    assert (ids(second), second.left_out["unchanged"]) == (["decided", "waiting"], 1)
    assert ids(pull(api, "prm", since=second.id)) == []
    assert ids(pull(api, "prm", since=first.id, labels="all")) == ["waiting"]
    changed = pull(api, "annotations", since=first.id)
    assert [(line["id"], line["kind"]) for line in changed.lines()] == [
        *(("agreed", "model"), ("decided", "adjudication")),
        *(("waiting", "human"), ("waiting", "human")),  # the older vote is now the final label
    ]
    assert "unlabeled_traces.jsonl" not in changed.files


def test_a_new_trace_pairs_with_unchanged_ones(world, api):
    project = world.project(traces=[plain(f"t{n}", n, task_id="a") for n in (1, 2, 3)])
    for id in ("t1", "t2"):
        say(world, project, id, world.labeler, first_error(None))
    first = pull(api, "dpo")
    say(world, project, "t3", world.labeler, first_error(None))
    pairs = pull(api, "dpo", since=first.id).lines()
    assert [(len(pair["chosen"]), len(pair["rejected"])) for pair in pairs] == [(3, 1), (3, 2)]


def expire(days):
    then = timezone.now() - timedelta(days=days)
    Export.objects.update(built_at=then, created_at=then)
    with TestCase.captureOnCommitCallbacks(execute=True):
        expire_exports()


@pytest.mark.parametrize("format", ["annotations", "trl_kto"])
def test_expired_files_are_rebuilt_to_the_same_bytes(world, project, api, format):
    first = pull(api, format, **({"container": "parquet"} if format == "trl_kto" else {}))
    path, folder = f"projects/p/exports/{first.id}/", Export.objects.get().folder
    say(world, project, "agreed", world.labeler, first_error(0))
    say(world, project, "new", "judge", first_error(0), "model")
    world.add(project, [plain("later")])
    config = rules_of(project).version.text.replace("allow_no_error: true", "allow_no_error: false")
    api.send("PATCH", "projects/p/", {"config": config})
    world.org.time_zone = "Asia/Tokyo"
    world.org.save()

    expire(29)
    assert api.post(f"{path}rebuild/").status_code == 409
    expire(31)
    assert not default_storage.exists(f"{folder}/manifest.json")
    assert api.get(first.listed["manifest.json"]["url"]).status_code == 410
    assert (api.get(path).json()["state"], api.get(path).json()["files"]) == ("expired", [])
    assert Pulled(api, api.result(api.post(f"{path}rebuild/"))).files == first.files
    expire(181)
    assert api.get(path).status_code == 404
    assert not Entry.objects.exists()


def test_a_rebuild_that_would_differ_says_so(world, project, api):
    first = pull(api, "annotations")
    expire(31)
    Trace.objects.filter(external_id="new").delete()
    job = api.get(api.post(f"projects/p/exports/{first.id}/rebuild/").json()["url"]).json()
    assert job["state"] == "failed" and "deleted" in job["error"]


def test_a_second_attempt_uses_the_first_ones_snapshot(world, project, api):
    with mock.patch.object(default_storage, "save", side_effect=OSError("The disk is full")):
        job = api.get(ask(api, "prm").json()["url"]).json()
    assert job["state"] == "failed"
    assert api.get(f"projects/p/exports/{job['id']}/files/manifest.json").status_code == 404
    say(world, project, "waiting", world.labeler, first_error(None))
    Job.objects.update(state="queued")
    for _ in range(2):
        runner.run(world.org.pk, job["id"])
    assert ids(Pulled(api, api.get(job["url"]).json()["result"])) == ["agreed", "decided"]
    assert Entry.objects.count() == 7


def test_a_models_labels_never_pass_as_a_persons(world, project, api):
    say(world, project, "new", "judge", first_error(0), "model")
    assert "new" not in ids(pull(api, "prm")) + ids(pull(api, "prm", labels="all"))
    for format in ("prm", "trl_prm", "trl_kto", "processbench", "agentprocessbench"):
        assert {line["origin"] for line in pull(api, format, labels="judge").lines()} == {"model"}


def panel_says(world, project, id, confidence):
    PanelScore.objects.create(
        project=project,
        trace=world.trace(project, id),
        revision_id=say(world, project, id, "panel", first_error(0), "model").revision_pk,
        confidences=[confidence] * 3,
        confidence=confidence,
        audit=False,
        doubted_steps=[],
    )


def test_the_panel_overrules_nobody_and_stays_out_of_the_test_split(world, project, api):
    for id in ("disputed", "waiting", "new"):
        panel_says(world, project, id, 1)
    filled = pull(api, "trl_prm", fill_confidence=0.9)
    assert ids(filled) == ["agreed", "decided", "new"]
    assert filled.left_out["disputed"] == filled.left_out["open"] == 1
    tested = pull(api, "trl_prm", fill_confidence=0.9, split=0.999)
    assert [line["origin"] for line in tested.lines("test.jsonl")] == ["agreed", "adjudicated"]
    assert (tested.lines("train.jsonl"), tested.left_out["panel_in_test"]) == ([], 1)


def test_the_panel_fills_in_only_on_request_and_when_it_is_sure(world, project, api):
    for id, confidence in {"agreed": 1, "new": 0.95, "waiting": 0.6, "flagged": 1}.items():
        panel_says(world, project, id, confidence)
    assert ids(pull(api, "prm")) == ["agreed", "decided"]
    filled = pull(api, "prm", fill_confidence=0.9)
    assert [(line["trace_id"], line["origin"]) for line in filled.lines()] == [
        *(("agreed", "agreed"), ("decided", "adjudicated"), ("new", "panel"))
    ]
    assert filled.stats["labels"]["panel"] == 1


def test_a_decision_without_edits_rejects_them_where_edits_are_all_there_is(world, api):
    project = world.project("edit", traces=1)
    say(world, project, "t0", world.labeler, edited((0, "action", "other()")))
    say(world, project, "t0", world.reviewer, edited(), "adjudication")
    assert pull(api, "trl_dpo").left_out == {"unedited": 1}
