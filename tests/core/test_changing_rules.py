"""New rules reach every trace, also those that other requests are writing at that moment."""

from annotations.rules import rules_of
from annotations.traces.store import store_traces
from annotations.work.submit import submit
from prmplatform.projects import services
from tests.world import first_error, plain
from traceformats.reading import read_record


def test_a_submit_that_read_the_old_overlap_does_not_leave_its_trace_final(
    world, django_capture_on_commit_callbacks
):
    project = world.project(traces=1)
    held, old = world.take(project, world.labeler), rules_of(project)
    with django_capture_on_commit_callbacks(execute=True):
        services.change_rules(world.lead, project, overlap=2)
        submit(old, world.labeler, held.pk, first_error(0))
    trace = world.trace(project)
    assert (trace.status, trace.seats) == ("open", 1)


def test_an_import_that_read_the_old_overlap_stores_the_new_one(world):
    project = world.project()
    old = rules_of(project)
    services.change_rules(world.lead, project, overlap=2)
    store_traces(old, [read_record(plain("t0"))])
    assert world.trace(project).seats == 2


def test_applying_new_rules_cannot_be_cancelled_halfway(world, monkeypatch):
    monkeypatch.setattr(services, "SETTLED_AT_ONCE", 0)
    job = services.change_rules(world.lead, world.project(traces=1), overlap=2)
    assert world.api(world.lead).post(f"jobs/{job.pk}/cancel/").status_code == 409
