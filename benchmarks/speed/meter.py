"""Wall time, CPU time and peak memory of process families, Postgres included."""

import itertools
import statistics
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

import psutil


@dataclass
class Cost:
    seconds: float = 0
    cpu_seconds: float = 0
    peak_mb: float = 0  # of the largest process that is not Postgres

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.cpu_seconds:.1f} CPU-s, {self.peak_mb:.0f} MB"


def _family(pids: Sequence[int]) -> Iterator[psutil.Process]:
    for pid in pids:
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(pid)
            yield from (parent, *parent.children(recursive=True))


def _cpu(pids: Sequence[int]) -> float:
    total = 0.0
    for process in _family(pids):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])  # its own, and its ended children's
    return total


def _outside_postgres(pids: Sequence[int]) -> list[psutil.Process]:
    found = []
    for process in _family(pids):
        with suppress(psutil.NoSuchProcess):
            if process.name() != "postgres":
                found.append(process)
    return found


def _largest_mb(processes: list[psutil.Process]) -> float:
    sizes = [0]
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            sizes.append(process.memory_info().rss)
    return max(sizes) / 1e6


@contextmanager
def measure(pids: Sequence[int]) -> Iterator[Cost]:
    """`pids` may grow inside the block, for a program whose start is what is measured."""
    cost, done = Cost(), threading.Event()

    def watch() -> None:
        for look in itertools.count():
            if done.wait(0.1):
                return
            if look % 10 == 0:  # Finding them reads every process of the machine.
                processes = _outside_postgres(pids)
            cost.peak_mb = max(cost.peak_mb, _largest_mb(processes))

    threading.Thread(target=watch, daemon=True).start()
    started, cpu = time.monotonic(), _cpu(pids)
    try:
        yield cost
    finally:
        done.set()
    cost.seconds, cost.cpu_seconds = time.monotonic() - started, _cpu(pids) - cpu
    cost.peak_mb = max(cost.peak_mb, _largest_mb(_outside_postgres(pids)))


@dataclass
class Load:
    latencies: list[float] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)

    @property
    def median(self) -> float:
        return statistics.median(self.latencies)

    @property
    def high(self) -> float:
        """The 95th percentile."""
        return statistics.quantiles(self.latencies, n=20, method="inclusive")[-1]


def drive(labelers: Sequence[Callable[[], object]], seconds: float, pause: float = 0) -> Load:
    """Call each labeler in a thread of its own, once every `pause` seconds, for `seconds`."""
    load, began = Load(), time.monotonic()

    def work(label: Callable[[], object], due: float) -> None:
        while max(due, time.monotonic()) < began + seconds:
            time.sleep(max(0, due - time.monotonic()))
            started, due = time.monotonic(), due + pause
            try:
                label()
            except Exception as error:
                load.errors.append(repr(error)[:200])
            else:
                load.latencies.append(time.monotonic() - started)

    threads = [
        threading.Thread(target=work, args=(label, began + pause * index / len(labelers)))
        for index, label in enumerate(labelers)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    return load
