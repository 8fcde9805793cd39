"""What one organization's heavy use does to another's, and what a push and a cancel cost."""

import json
import multiprocessing
import os
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import cycle

from benchmarks.speed.long_traces import STEPS, change_rules, import_long, import_votes
from benchmarks.speed.meter import Load, drive, measure
from benchmarks.speed.ours import Ours
from benchmarks.speed.tool import Rows, Setup, verdict
from benchmarks.speed.work import Record, chat_records, small_records
from tests.processes import wait_for

TRACES, PUSHES, PUSHES_ALONE = 100, 2000, 500
SUBMIT_PAUSE, IMPORT_PAUSE, LEAD_PAUSE = 0.1, 2, 0.5  # seconds
IDLE_SECONDS = 10  # before and again afterwards, since the machine's speed drifts


def _push(ours: Ours, records: list[Record]) -> None:
    """One request each, without a pause. Returns when all are stored."""
    jobs = [ours.post("imports/", json=[record]) for record in records]
    for job in jobs:
        assert ours.finish(job)["created"] == 1


def _cancel_an_export(ours: Ours) -> float:
    """Seconds from the request until its worker has stopped."""
    job = ours.post("exports/", json={"format": "trl_kto"})
    with ours.database() as db:

        def holds(condition: str) -> bool:
            query = f"SELECT 1 FROM jobs_job WHERE id = %s AND {condition}"
            return bool(db.execute(query.encode(), [job["id"]]).fetchone())

        wait_for(lambda: holds("state <> 'queued'"), "the export")
        time.sleep(LEAD_PAUSE)
        started = time.monotonic()
        ours.api.post(f"jobs/{job['id']}/cancel/")
        wait_for(lambda: holds("state <> 'running' AND NOT stopping"), "the stop")
        return time.monotonic() - started


def _lead(ours: Ours, pushing: Future[None]) -> list[float]:
    """Previews, exports, cancels and changes rules until the pushes end. Returns the stop times."""
    stops: list[float] = []
    rules = cycle(("majority", "unanimous"))
    export = None
    while not (stops and pushing.done()):
        if not export or ours.api.get(export["url"]).json()["finished_at"]:
            export = ours.post("exports/", json={"format": "annotations"})
        ours.post("exports/preview/", json={"format": "trl_kto"})
        stops.append(_cancel_an_export(ours))
        change_rules(ours, next(rules))
        time.sleep(LEAD_PAUSE)
    return stops


def until(done: Callable[[], bool], action: Callable[[], object], pause: float) -> Load:
    total = Load()
    while not done():
        started, load = time.monotonic(), drive([action], IMPORT_PAUSE, pause)
        total.latencies += load.latencies
        total.errors += load.errors
        time.sleep(max(0, started + IMPORT_PAUSE - time.monotonic()))
    return total


@contextmanager
def _labeling_apart(submit: Callable[[], object]) -> Iterator[Load]:
    """In a process and a session of its own, or its wait for this one would count as ours."""

    def label() -> None:
        os.setsid()
        results.put(until(lambda: done.is_set() or os.getppid() != parent, submit, SUBMIT_PAUSE))

    forks = multiprocessing.get_context("fork")
    done, results, total = forks.Event(), forks.SimpleQueue(), Load()
    parent, labeler = os.getpid(), forks.Process(target=label)
    labeler.start()
    try:
        yield total
    finally:
        done.set()
        vars(total).update(vars(results.get()))
        labeler.join()


def _longest_wait(ours: Ours) -> float:
    with ours.database() as db:
        [(wait,)] = db.execute(
            """SELECT max(started_at - j.created_at) FROM jobs_job j
               JOIN tenants_organization o ON o.id = j.org_id WHERE o.slug = %s""",
            [ours.org],
        )
    return float(wait.total_seconds())


def neighbours(setup: Setup) -> Rows:
    traces, pushes = (10, 100) if setup.quick else (TRACES, PUSHES)
    yield ["", "Measured", "Target", ""]
    with Ours(setup.folder / "ours", setup.environments) as ours:
        ours.start(1)
        other = ours.neighbour()
        other.import_traces(pushes * 3 // 2)
        import_long(ours, "long", traces, STEPS)
        import_votes(ours, traces, STEPS)
        ours.wait_for_index()
        records = list(chat_records(PUSHES_ALONE + pushes))
        with measure(ours.pids) as cost:
            _push(ours, records[:PUSHES_ALONE])
            ours.wait_for_index()
        each = cost.cpu_seconds / PUSHES_ALONE * 1000
        yield [
            "CPU of a push of one trace, with its indexing",
            f"{each:.0f} ms",
            "25 ms",
            verdict(each <= 25),
        ]

        submit = other.labeler(0)
        drive([submit], 2)  # warms caches and pools
        idle = drive([submit], IDLE_SECONDS, SUBMIT_PAUSE)
        file = ("small.jsonl", "\n".join(map(json.dumps, small_records(10))))
        with _labeling_apart(submit) as busy, ThreadPoolExecutor() as threads:
            pushing = threads.submit(_push, ours, records[PUSHES_ALONE:])
            leading = threads.submit(_lead, ours, pushing)
            importing = threads.submit(
                until,
                leading.done,
                lambda: other.job("imports/", files={"file": file}),
                IMPORT_PAUSE,
            )
        pushing.result()
        ours.wait_for_index()
        idle.latencies += drive([submit], IDLE_SECONDS, SUBMIT_PAUSE).latencies
        stop, wait, ratio = max(leading.result()), _longest_wait(other), busy.high / idle.median
        errors = len(busy.errors + importing.result().errors)
    times = f"{busy.high * 1000:.0f} ms, {ratio:.1f} times the idle median"
    name = f"The neighbour's {len(busy.latencies)} submits, 95th percentile"
    yield [name, times, "3 times", verdict(ratio <= 3)]
    yield ["Its imports' longest wait to start", f"{wait:.2f} s", "2 s", verdict(wait <= 2)]
    yield ["Its errors", str(errors), "0", verdict(not errors)]
    yield ["Longest time from a cancel to the stop", f"{stop:.2f} s", "2 s", verdict(stop <= 2)]
