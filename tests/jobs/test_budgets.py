"""A request does a bounded amount of work, and a job does the rest with the same result."""

from itertools import chain, repeat
from types import SimpleNamespace

import pytest

from annotations.models import Trace
from annotations.search import index
from annotations.traces import budget
from jobs.models import Job
from prmplatform.projects.services import change_rules
from tenants.bulk import cut
from tests.world import first_error, plain


@pytest.fixture
def committing(django_capture_on_commit_callbacks):
    return lambda: django_capture_on_commit_callbacks(execute=True)


def test_groups_stay_within_rows_and_bytes_and_a_large_row_is_alone():
    sizes = enumerate([1, 1, 1, 1, 9, 50, 5, 5, 1])
    assert list(cut(sizes, 3, 10)) == [[0, 1, 2], [3, 4], [5], [6, 7], [8]]


@pytest.mark.parametrize(
    "limits",
    [{"SLICE_BYTES": 10, "INLINE_SLICES": 1}, {"SLICE_TRACES": 1, "INLINE_SECONDS": 0}],
    ids=["bytes", "time"],
)
def test_a_job_applies_the_rules_that_a_request_cannot_afford(
    world, monkeypatch, committing, limits
):
    project = world.project(traces=3)
    for _ in range(3):
        world.label(project, world.labeler, first_error(0))
    for name, value in (limits | {"JOB_BYTES": 10}).items():
        monkeypatch.setattr(budget, name, value)
    seats = Trace.objects.order_by("pk").values_list("seats", flat=True)
    with committing():
        assert change_rules(world.lead, project, overlap=2)
        assert list(seats.all()) == [1, 0, 0]
    assert list(seats.all()) == [1, 1, 1]


@pytest.mark.parametrize(("seconds", "left"), [(0.09, 0), (0.11, 3)])
def test_a_request_that_cannot_finish_in_time_stops_at_once(world, monkeypatch, seconds, left):
    project, acts = world.project(traces=4), []
    monkeypatch.setattr(budget, "SLICE_TRACES", 1)
    monkeypatch.setattr(budget, "time", SimpleNamespace(monotonic=lambda: len(acts) * seconds))
    with world.tenant():
        rest = budget.act_in_request(
            project.pk, Trace.objects.all(), budget.answer_bytes(), acts.append
        )
    assert (len(acts), len(rest)) == (4 - left, left)


def test_the_wait_for_its_locks_counts_once_against_a_request(world, monkeypatch):
    project, clock = world.project(traces=4), chain([0], repeat(0.2))
    monkeypatch.setattr(budget, "SLICE_TRACES", 1)
    monkeypatch.setattr(budget, "time", SimpleNamespace(monotonic=lambda: next(clock)))
    with world.tenant():
        rest = budget.act_in_request(project.pk, Trace.objects.all(), budget.answer_bytes(), len)
    assert rest == []


def test_a_job_finishes_a_bulk_action_and_counts_all_of_it(world, monkeypatch):
    project, api = world.project(traces=5), world.api(world.lead)
    world.label(project, world.labeler, first_error(0))
    *chosen, other = Trace.objects.order_by("pk").values_list("pk", flat=True)
    monkeypatch.setattr(budget, "SLICE_TRACES", 2)
    monkeypatch.setattr(budget, "INLINE_SLICES", 1)
    answer = api.post("projects/p/traces/bulk/", {"action": "remove", "traces": [*chosen, 10**9]})
    assert api.result(answer) == {"changed": 3, "left_out": 2}
    assert set(Trace.objects.values_list("pk", flat=True)) == {chosen[0], other}


def test_a_job_undoes_a_large_import(world, monkeypatch):
    world.project()
    api = world.api(world.lead)
    imported = api.post("projects/p/imports/", [plain("a"), plain("b")]).json()["id"]
    monkeypatch.setattr(budget, "SLICE_BYTES", 0)
    assert api.result(api.post(f"projects/p/imports/{imported}/undo/")) == {"undone": 2}
    assert api.post(f"projects/p/imports/{imported}/undo/").json()["undone"] == 2
    assert (Trace.objects.count(), Job.objects.filter(kind="undo").count()) == (0, 1)


def test_large_traces_are_indexed_a_few_at_a_time_and_never_by_a_search(world, monkeypatch):
    project = world.project(traces=3)
    monkeypatch.setattr(index, "BYTES_AT_ONCE", 10)
    index.index_if_few(project)
    left = [index.waiting(project)]
    while index.index_next(project):
        left.append(index.waiting(project))
    assert left == [3, 2, 1, 0]
