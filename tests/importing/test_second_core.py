"""A large upload is read in a fork. Here every upload counts as large."""

import os
import signal

import pytest
from botocore.exceptions import ClientError

from annotations.importing import batches, traces
from annotations.importing.uploads import StoredFile
from annotations.models import Rules, Trace
from jobs import runner
from jobs.models import Job
from tests.formats.files import lines, zipped
from tests.redaction.values import ALL, KINDS, chat, holders
from tests.world import plain

IMPORTS = "projects/p/imports/"
COLUMNS = ("external_id", "task", "total_steps", "digest", "facets", "final__labels", "body__data")


@pytest.fixture
def api(world, monkeypatch):
    monkeypatch.setattr(traces, "_WORTH_A_SECOND_CORE", 0)
    monkeypatch.setattr(batches, "_BATCH_RECORDS", 2)
    world.project("first_error")
    return world.api(world.lead)


def test_a_fork_reads_what_the_job_itself_would(world, api, monkeypatch):
    labeled = {"id": "b", "problem": "long \0" * 100, "steps": ["1", "2"], "label": 1, "lang": "en"}
    files = {"a.jsonl": lines(plain("a"), labeled, chat("c")) + b"{oops\n", "notes.txt": b"hello"}
    forked = api.result(api.upload(IMPORTS, zipped(files), "all.zip"))
    monkeypatch.setattr(traces, "_WORTH_A_SECOND_CORE", 10**9)
    world.project("first_error", "q")
    assert forked == api.result(api.upload("projects/q/imports/", zipped(files), "all.zip"))
    assert (forked["created"], forked["rejected"], len(forked["files"])) == (3, 1, 2)
    rows = list(Trace.objects.order_by("pk").values_list(*COLUMNS))
    assert rows[:3] == rows[3:]
    assert rows[1][-2]


def test_the_same_trace_with_its_keys_in_another_order_is_unchanged(api):
    api.result(api.upload(IMPORTS, lines(plain("a", x=1, y=2), plain("b"))))
    again = api.result(api.upload(IMPORTS, lines(plain("a", y=2, x=1), plain("b", steps=1))))
    assert (again["unchanged"], again["rejected"]) == (1, 1)


def test_a_refusal_keeps_its_words_and_takes_the_first_batches_back(api):
    content = lines(*(plain(f"t{n}") for n in range(300))) + b'{"steps": ["caf\xe9"]}\n'
    error = api.get(api.upload(IMPORTS, content).json()["url"]).json()["error"]
    assert error.startswith("The file is not UTF-8 (see line 301). Save it")
    assert not Trace.objects.exists()


def test_redaction_that_begins_meanwhile_gets_whole_traces(world, api, monkeypatch):
    store = traces.store_packed

    def begin_to_redact(rules, found, job):
        Rules.objects.update(redact=KINDS)
        return store(rules, found, job)

    monkeypatch.setattr(traces, "store_packed", begin_to_redact)
    assert api.result(api.upload(IMPORTS, lines(*map(chat, "abc"))))["created"] == 3
    trace = Trace.objects.first()
    assert trace.content.steps[1].message.startswith("Done with")
    assert not holders(trace.project, *ALL)


def test_a_job_whose_fork_is_killed_goes_on_at_its_next_attempt(world, api, monkeypatch):
    pack, ours = traces.pack, os.getpid()

    def die_at_the_second_batch(config, found, redactor):
        if found[0].trace.id == "c" and os.getpid() != ours:
            os.kill(os.getpid(), signal.SIGKILL)
        return pack(config, found, redactor)

    monkeypatch.setattr(traces, "pack", die_at_the_second_batch)
    accepted = api.upload(IMPORTS, lines(*map(plain, "abc")))
    assert (Job.objects.get().state, Trace.objects.count()) == ("running", 2)
    monkeypatch.setattr(traces, "pack", pack)
    Job.objects.update(state="queued")
    runner.run(world.org.pk, accepted.json()["id"])
    assert api.result(accepted)["created"] == 3


def test_a_failure_of_s3_in_the_fork_keeps_its_name(api, monkeypatch):
    def refuse(self):
        raise ClientError({"Error": {"Code": "AccessDenied"}}, "GetObject")

    monkeypatch.setattr(StoredFile, "open", refuse)
    accepted = api.upload(IMPORTS, lines(*map(plain, "ab")))
    assert "(AccessDenied)" in api.get(accepted.json()["url"]).json()["error"]
