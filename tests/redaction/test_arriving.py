"""Every way into a project that redacts."""

import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from annotations.models import Revision, Trace
from annotations.rules import rules_of
from annotations.traces.store import pack, store_packed
from live.models import Piece
from tests.live.spans import spans_of
from tests.live.test_receiving import Agent
from tests.redaction.values import ALL, EMAIL, KEY, KINDS, as_lines, chat, holders
from tests.world import plain
from traceformats.reading import read_record

P = "projects/p/"


def imported(api, *records, **fields):
    return api.result(api.upload(P + "imports/", as_lines(*records), **fields))


@pytest.mark.parametrize("ids", ["a", "ab"], ids=["a push", "a job"])
def test_an_import_stores_no_value_and_the_same_file_again_changes_nothing(world, ids):
    project, lead = world.project(redact=KINDS), world.api(world.lead)
    records = [chat(id) for id in ids]
    assert imported(lead, *records)["redacted"] == dict.fromkeys(KINDS, len(ids))
    trace = world.trace(project, "a").content
    note = json.loads(trace.steps[0].calls[0].arguments)["note"]
    assert trace.steps[1].message == "Done with " + note.removeprefix("line\n")
    again = imported(lead, *records)
    assert (again["unchanged"], again["created"], again["rejected"]) == (len(ids), 0, 0)
    changed = chat("a", f"only {KEY}")
    assert imported(lead, changed)["misread"]["replaceable"] == 1
    assert not holders(project, *ALL)
    assert imported(lead, changed, replace=True)["replaced"] == 1
    update = {"traces": [{"id": "a", "metadata": {"by": EMAIL}}]}
    assert [lead.post(P + "trace-updates/", update).json()["changed"] for _ in "12"] == [1, 0]
    assert not holders(project, *ALL)


def test_rules_that_change_during_or_after_an_import(world):
    project, lead = world.project(traces=[chat("old")]), world.api(world.lead)
    rules = rules_of(project)
    read_before = pack(rules.config, [read_record(chat("new"))], rules.redactor)
    assert lead.send("PATCH", P, {"redact": KINDS}).json()["redact"] == KINDS
    store_packed(rules, read_before, None)
    assert KEY not in world.trace(project, "new").task
    assert imported(lead, chat("old"), chat("new"))["unchanged"] == 2
    assert Trace.objects.values("task_key").distinct().count() == 1
    for wrong in ({"redact": ["names"]}, {"redact_patterns": ["("]}, {"redact": "email"}):
        assert lead.send("PATCH", P, wrong).status_code == 400


def test_a_label_file_with_traces_edits_and_notes(world):
    raw = world.project("edit", "raw", traces=[plain("t0", task_description=f"Mail {EMAIL}")])
    lead = world.api(world.lead)
    (scheme,) = (s.name for s in rules_of(raw).config.schemes if s.answer_key == "edits")
    edit = {"step_index": 0, "field": "action", "edited_text": f'mail(to="{EMAIL}")', "reason": KEY}
    world.label(raw, world.labeler, {scheme: {"edits": [edit]}})
    export = lead.result(lead.post("projects/raw/exports/", {"format": "annotations"}))
    file = b"".join(lead.get(export["files"][0]["url"]).streaming_content)
    project = world.project("edit", redact=KINDS)
    results = [lead.result(lead.upload(P + "label-imports/", file)) for _ in "12"]
    assert [(r["created"], r["rejected"]) for r in results] == [(1, 0), (0, 0)]
    stored = Revision.objects.get(annotation__trace__project=project).content[scheme]["edits"][0]
    placeholder = world.trace(project).task.removeprefix("Mail ")
    assert placeholder in stored["edited_text"] and EMAIL not in placeholder
    assert stored["reason"].startswith("[SECRET_")


def test_live_traces_keep_no_spans(world):
    agent = Agent(world, redact=KINDS, redact_patterns=[r"Question \d"])
    spans = json.loads(json.dumps(spans_of(1)).replace("Answer", KEY))
    agent.send(spans, **{"service.name": EMAIL})
    agent.post(json.dumps({"traces": [chat("logged")]}), path=P + "log/")
    agent.wait()
    assert Trace.objects.count() == 2 and not Piece.objects.exists()
    assert not holders(agent.project, "Question 1", *ALL)


def test_a_pattern_past_its_budget_rejects_the_trace(world, monkeypatch):
    monkeypatch.setattr("annotations.redacting.patterns._SECONDS", -1)
    project = world.project(redact_patterns=["AKIA.*"])
    result = imported(world.api(world.lead), chat("a"))
    assert "took too long" in result["problems"][0]["message"] and not holders(project, KEY)


def test_the_preview_always_warns(world):
    project, lead = world.project(redact=["email"]), world.api(world.lead)
    file = SimpleUploadedFile("a.jsonl", as_lines(plain("clean"), chat("a"), chat("b")))
    url = lead.url(P + "imports/preview/")
    shown = lead.client.post(url, {"file": file}, headers={"Idempotency-Key": "k"}).json()
    assert shown["sensitive"] == [
        {"kind": kind, "values": 2, "traces": 2, "first_id": "a", "is_replaced": kind == "email"}
        for kind in KINDS
    ]
    assert EMAIL not in json.dumps(shown["traces"]) and not holders(project, EMAIL)
