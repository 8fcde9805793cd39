import errno
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import OperationalError, connection
from django.utils import timezone
from kombu.exceptions import OperationalError as BrokerError
from psycopg.errors import DiskFull

from jobs import runner
from jobs.claims import claim
from jobs.models import Job
from jobs.services import MAX_CRASHES, cancel_job, rescue_jobs, start_job
from jobs.tasks import run_job
from jobs.webhooks.lanes import Lanes
from tenants.errors import Refused
from tenants.rls import tenant
from tests.processes import wait_for


@pytest.fixture
def handle(monkeypatch):
    """Makes a function the handler of every kind of job."""
    return lambda handler: monkeypatch.setattr(runner, "import_string", lambda path: handler)


@pytest.fixture
def sweep(django_capture_on_commit_callbacks):
    """Lets all leases run out, and rescues the jobs."""

    def later():
        Job.objects.update(lease_until=timezone.now() - timedelta(seconds=1))
        with django_capture_on_commit_callbacks(execute=True):
            rescue_jobs()

    return later


def queued(kind="export"):
    return Job.objects.create(kind=kind)


def deliver(job):
    run_job(job.org_id, job.pk)
    return fresh(job)


def fresh(job):
    with tenant(job.org_id):
        return Job.objects.get(pk=job.pk)


def raising(error):
    def handler(run):
        raise error

    return handler


def test_a_job_delivered_to_many_workers_at_once_runs_once(live_world, handle):
    runs, together = [], threading.Barrier(4)
    handle(lambda run: runs.append(run.job.attempts) or {"rows": 3})
    with live_world.tenant():
        job = queued()

    def worker(_):
        together.wait()
        deliver(job)
        connection.close()

    with ThreadPoolExecutor(4) as workers:
        list(workers.map(worker, range(4)))
    job = deliver(job)
    assert (runs, job.state, job.result) == ([1], "succeeded", {"rows": 3})


def test_a_dead_workers_job_goes_on_from_its_checkpoint(world, handle, sweep):
    job = queued()
    runner.Run(claim(job.pk)).progress(0.5, {"line": 40})
    handle(lambda run: run.job.checkpoint)
    sweep()
    assert (fresh(job).state, fresh(job).result) == ("succeeded", {"line": 40})


def test_a_worker_taken_for_dead_can_no_longer_write(world):
    job = queued()
    first = runner.Run(claim(job.pk))
    Job.objects.update(lease_until=timezone.now())
    rescue_jobs()
    claim(job.pk)
    with pytest.raises(runner.Stopped):
        first.progress(0.9)
    assert fresh(job).progress == 0


def test_a_job_that_keeps_losing_the_database_fails_with_that_reason(world, handle, sweep):
    handle(raising(OperationalError("the connection is lost")))
    job = deliver(queued())
    for _ in range(MAX_CRASHES):
        assert not fresh(job).finished
        sweep()
    assert fresh(job).state == "failed"
    assert "lost its worker or the database 3 times" in fresh(job).error


def test_planned_restarts_never_use_up_a_jobs_attempts(world, handle, sweep):
    restarts = MAX_CRASHES + 2

    def handler(run):
        if run.job.attempts <= restarts:
            runner.hand_back()
        run.progress(1)

    handle(handler)
    job = deliver(queued())
    for _ in range(restarts):
        assert fresh(job).state == "queued"
        sweep()
    assert fresh(job).state == "succeeded"


def test_the_heartbeat_keeps_a_silent_jobs_lease(live_world, handle, settings):
    settings.PRM_JOB_LEASE_SECONDS = 0.2
    handle(lambda run: wait_for(lambda: fresh(job).lease_until > run.job.lease_until, "a beat"))
    with live_world.tenant():
        job = queued()
    assert deliver(job).result is True


def test_a_job_started_while_the_broker_is_down_runs_once_it_is_back(
    world, handle, sweep, monkeypatch, django_capture_on_commit_callbacks
):
    handle(lambda run: {})
    with monkeypatch.context() as down, django_capture_on_commit_callbacks(execute=True):
        down.setattr(run_job, "delay", lambda *_: raising(BrokerError())(None))
        job = start_job("export", None, world.lead, {})
    assert fresh(job).state == "queued"
    sweep()
    assert fresh(job).state == "succeeded"


@pytest.mark.parametrize(
    ("error", "reason"),
    [
        (Refused("The file is empty."), "The file is empty."),
        (KeyError("text of a trace"), "An internal error (KeyError)."),
        (
            OSError(errno.EACCES, "Permission denied", "/srv/files"),
            "The file store failed (Permission denied). Start the job again once it works.",
        ),
    ],
)
def test_a_failed_job_gives_a_reason_that_quotes_no_data(world, handle, error, reason):
    handle(raising(error))
    job = deliver(queued())
    assert (job.state, job.error) == ("failed", reason)


def test_a_job_that_fills_a_disk_says_so_and_is_not_tried_again(world, handle):
    in_postgres = OperationalError()
    in_postgres.__cause__ = DiskFull()
    for error in (in_postgres, OSError(errno.ENOSPC, "No space left on device")):
        handle(raising(error))
        job = deliver(queued())
        assert (job.state, "enough free disk space" in job.error) == ("failed", True)


def test_a_cancelled_job_stays_cancelled_though_its_handler_returns(world, handle):
    handle(lambda run: cancel_job(run.job) or {"rows": 1})
    job = deliver(queued())
    assert (job.state, job.result) == ("cancelled", None)


def test_a_backlog_of_one_kind_leaves_room_for_other_kinds_and_organizations(world):
    imports = [claim(queued("import").pk) for _ in range(3)]
    exports = [claim(queued("export").pk) for _ in range(2)]
    assert [job is not None for job in imports + exports] == [True, True, False, True, True]
    assert claim(queued("report").pk) is None
    with tenant(world.stranger.org_id):
        assert claim(queued("import").pk)


def test_held_back_jobs_run_in_order_as_soon_as_there_is_room(world, handle, settings):
    settings.PRM_JOBS_PER_ORG = 1
    first, *others = jobs = [queued() for _ in range(3)]
    order = []

    def handler(run):
        if run.job == first:
            assert [deliver(job).state for job in reversed(others)] == ["queued", "queued"]
        order.append(run.job)

    handle(handler)
    deliver(first)
    assert order == jobs


def test_a_cancelled_job_holds_its_slot_until_it_has_stopped(world, handle, settings):
    settings.PRM_JOBS_PER_ORG = 1
    first, second = queued(), queued()

    def handler(run):
        if run.job == first:
            cancel_job(run.job)
            assert deliver(second).state == "queued"

    handle(handler)
    assert (deliver(first).state, fresh(second).state) == ("cancelled", "succeeded")


def test_the_slot_of_a_cancelled_job_whose_worker_died_is_freed(world, handle, settings, sweep):
    settings.PRM_JOBS_PER_ORG = 1
    handle(lambda run: {})
    cancel_job(claim(queued().pk))
    waiting = deliver(queued())
    sweep()
    assert (waiting.state, fresh(waiting).state) == ("queued", "succeeded")


@pytest.fixture
def broker(monkeypatch):
    """The messages that wait for a worker, oldest first."""
    messages = []
    monkeypatch.setattr(run_job, "delay", lambda *message: messages.append(message))
    return messages


def test_organizations_take_turns(
    world, handle, settings, broker, django_capture_on_commit_callbacks
):
    settings.PRM_JOBS_PER_ORG, order = 1, []
    handle(lambda run: order.append(run.job.params["name"]))
    for member, name, count in ((world.lead, "a", 5), (world.stranger, "b", 2)):
        with django_capture_on_commit_callbacks(execute=True), tenant(member.org_id):
            for _ in range(count):
                start_job("import", None, member, {"name": name})
    while broker:
        run_job(*broker.pop(0))
    assert "".join(order) == "ababaaa"


def test_a_backlog_goes_on_when_its_first_job_is_cancelled(
    world, settings, broker, django_capture_on_commit_callbacks
):
    settings.PRM_JOBS_PER_ORG = 1
    first, second = (start_job("import", None, world.lead, {}) for _ in range(2))
    with django_capture_on_commit_callbacks(execute=True):
        cancel_job(first)
    assert broker == [(second.org_id, second.pk)]


def test_slow_deliveries_hold_only_their_organizations_share_of_threads():
    lanes, sent = Lanes(), []

    def send(org, pk):
        if pk == 1:  # while it waits for its receiver
            for other in ((7, 2), (7, 3), (7, 2), (8, 4)):
                lanes.work(*other, send, width=1)
        sent.append(pk)

    lanes.work(7, 1, send, width=1)
    assert sent == [4, 1, 2, 3]
