"""One small trace is imported inside its request, with the result that a job would give."""

import gzip
import json

import pytest
from django.db import connection

from annotations.importing import pushes
from annotations.models import Trace
from jobs.models import Job
from tests.world import plain

IMPORTS = "projects/p/imports/"


@pytest.fixture
def api(world):
    world.project()
    return world.api(world.lead)


def test_a_push_is_answered_with_the_finished_job(world, api, monkeypatch):
    pushed = api.post(IMPORTS, [plain("a")])
    assert (pushed.status_code, pushed.json()["state"]) == (202, "succeeded")
    assert api.post(f"{IMPORTS}{pushed.json()['id']}/undo/").json()["undone"] == 1
    monkeypatch.setattr(pushes, "MOST_BYTES", 0)
    by_job = api.post(IMPORTS, [plain("a")])
    assert by_job.json()["state"] == "queued"
    assert api.result(by_job) == pushed.json()["result"]


@pytest.mark.parametrize(
    ("content", "created"),
    [
        (json.dumps([plain("b"), plain("c")]).encode(), 2),
        (gzip.compress(json.dumps(plain("b")).encode()), 1),
        (json.dumps(plain("a", steps=5)).encode(), 0),
    ],
    ids=["several", "packed", "a known id with other content"],
)
def test_anything_else_is_left_whole_to_one_job(api, content, created):
    api.post(IMPORTS, [plain("a")])
    answer = api.upload(IMPORTS, content)
    assert (answer.json()["state"], api.result(answer)["created"]) == ("queued", created)
    assert (Trace.objects.count(), Job.objects.count()) == (1 + created, 2)


def test_a_push_reads_none_of_the_projects_other_traces(world):
    """However few of them the planner knows of."""

    def rows_read():
        with connection.cursor() as db:
            db.execute(
                """SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class
                   WHERE relname = 'annotations_trace' OR oid IN (SELECT indexrelid FROM pg_index
                     WHERE indrelid = 'annotations_trace'::regclass)"""
            )
            return db.fetchone()[0]

    world.project(traces=40)
    api, before = world.api(world.lead), rows_read()
    assert api.post(IMPORTS, [plain("a")]).json()["result"]["created"] == 1
    assert rows_read() - before < 5
