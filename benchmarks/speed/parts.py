"""The parts of the benchmark. Each yields the rows of one Markdown table, header first."""

import statistics
import threading
from contextlib import ExitStack

from benchmarks.speed.live import live
from benchmarks.speed.long_traces import long, steps
from benchmarks.speed.meter import drive
from benchmarks.speed.neighbours import neighbours
from benchmarks.speed.ours import Ours
from benchmarks.speed.peers import LABELERS, TRACES, peers
from benchmarks.speed.scale import busy_pages
from benchmarks.speed.search import SEARCH_PARTS
from benchmarks.speed.tool import Rows, Setup

CROWD, CROWD_PAUSE, CROWD_SECONDS = 200, 10, 60
REPEATS = 60


def memory(setup: Setup) -> Rows:
    yield ["Traces", "Import", "Export"]
    with Ours(setup.folder / "ours", setup.environments) as ours:
        ours.start(1)
        for count in (TRACES, 10 * TRACES):
            imported = ours.import_traces(count)
            ours.skip_index()
            yield [f"{count:,}", str(imported), str(ours.export())]


def scale(setup: Setup) -> Rows:
    yield ["Median", f"{TRACES:,} traces", f"{100 * TRACES:,} traces", "Ratio"]
    with ExitStack() as servers:
        timers = []
        for count in (TRACES, 100 * TRACES):
            ours = servers.enter_context(Ours(setup.folder / str(count), setup.environments))
            ours.start(1)
            timers.append(busy_pages(ours, count))
        # The two servers take turns, so that a change in the machine's speed touches both alike.
        rounds = [[time_each() for time_each in timers] for _ in range(REPEATS)]
    for name in rounds[0][0]:
        small, large = (statistics.median(times[size][name] for times in rounds) for size in (0, 1))
        yield [name, f"{small:.1f} ms", f"{large:.1f} ms", f"{large / small:.2f}"]


def crowd(setup: Setup) -> Rows:
    yield [
        "Submit and next",
        "Submits",
        "Errors",
        "Median",
        "95th percentile",
        "To the idle median",
    ]
    with Ours(setup.folder / "ours", setup.environments) as ours:
        ours.start(CROWD)
        ours.import_traces(TRACES)
        ours.wait_for_index()
        labelers = [ours.labeler(number) for number in range(CROWD)]
        drive(labelers[:LABELERS], 3)
        idle = drive(labelers[:1], 10, pause=0.1)
        finished = threading.Event()

        def keep_exporting() -> None:
            while not finished.is_set():
                ours.job("exports/", json={"format": "annotations"})

        exporting = threading.Thread(target=keep_exporting)
        exporting.start()
        busy = drive(labelers, CROWD_SECONDS, pause=CROWD_PAUSE)
        finished.set()
        exporting.join()
    for name, load in (("Idle", idle), (f"{CROWD} labelers and an export", busy)):
        median, high = load.median, load.high
        counts = [str(len(load.latencies)), str(len(load.errors))]
        ratio = high / idle.median
        yield [name, *counts, f"{median * 1000:.0f} ms", f"{high * 1000:.0f} ms", f"{ratio:.1f}"]


PARTS = {part.__name__: part for part in (peers, memory, scale, crowd, long, steps, neighbours)}
PARTS |= {part.__name__: part for part in (*SEARCH_PARTS, live)}
