"""The processes that run a worker's jobs, one job each at a time.

A job with a process of its own shares no interpreter with the others, can be stopped wherever it
is, and gives its memory back. A process that stayed small is used again, which keeps small jobs
cheap. The standard library's pools cannot stop one call without breaking the others.
"""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle, send_handle
from typing import Any, NoReturn, TypeVar

import psutil

T = TypeVar("T")

LOOK_SECONDS = 0.4  # how often a running call is asked whether it is still wanted
CLEAN_UP_SECONDS = 1.0  # between the interruption and the kill
NICENESS = 10  # Where they share cores, labelers come first, and so does a cancel.
KEPT_IDLE = 3
KEPT_GROWTH_BYTES = 32 * 2**20


class Stopped(Exception):
    """The job was cancelled, or has been given to another worker."""


class Interrupted(Stopped, KeyboardInterrupt):
    """Raised wherever the job is. On a `KeyboardInterrupt`, psycopg cancels its running query."""


class ProcessLost(Exception):
    """The process ended by itself, for example because the system ran out of memory."""


class Processes:
    """Create it before the first thread and the first connection, which a fork must not copy."""

    def __init__(self) -> None:
        self._idle: list[_Process] = []
        self._lock = threading.Lock()
        self._requests, theirs = multiprocessing.Pipe()
        if not os.fork():
            self._requests.close()
            then_exit(_fork_on_request, theirs)
        theirs.close()

    def call(self, function: Callable[[Any], T], argument: Any, wanted: Callable[[], bool]) -> T:
        """Raises `Stopped` once `wanted` is false and the process has ended."""
        process = self._take()
        try:
            result, is_small = process.call(function, argument, wanted)
        except BaseException:
            process.stop()
            raise
        with self._lock:
            if is_small and len(self._idle) < KEPT_IDLE:
                self._idle.append(process)
            else:
                process.pipe.close()
        return result

    def wait(self) -> None:
        """Returns if the process that forks the others ends, after which no job could start."""
        self._requests.poll(None)

    def _take(self) -> "_Process":
        with self._lock:
            while self._idle:
                if not (process := self._idle.pop()).pipe.poll():
                    return process
                process.pipe.close()  # it was ended while idle
            ours, theirs = multiprocessing.Pipe()
            with theirs, suppress(OSError):
                send_handle(self._requests, theirs.fileno(), 0)
        try:
            return _Process(ours, pid=ours.recv())
        except (EOFError, OSError):
            raise ProcessLost from None


class _Process:
    def __init__(self, pipe: Connection, pid: int) -> None:
        self.pipe, self.pid = pipe, pid

    def call(
        self, function: Callable[[Any], Any], argument: Any, wanted: Callable[[], bool]
    ) -> Any:
        try:
            self.pipe.send((function, argument))
            while not self.pipe.poll(LOOK_SECONDS):
                if not wanted():
                    raise Stopped
            return self.pipe.recv()
        except (EOFError, OSError):
            raise ProcessLost from None

    def stop(self) -> None:
        """Returns when the process has answered or ended. Either makes the pipe readable."""
        with self.pipe, suppress(ProcessLookupError):
            for number, patience in ((signal.SIGUSR1, CLEAN_UP_SECONDS), (signal.SIGKILL, None)):
                if not self.pipe.poll():
                    os.kill(self.pid, number)
                    self.pipe.poll(patience)


def then_exit(function: Callable[[Connection], None], pipe: Connection) -> NoReturn:
    """A fork must never return into its parent's code, or run its parent's clean-up."""
    try:
        function(pipe)
    finally:
        os._exit(0)


def _fork_on_request(requests: Connection) -> None:
    """Runs until the worker ends, however it ends, and takes the jobs' processes along."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)  # The worker first hands the jobs back.
    signal.signal(signal.SIGCHLD, _collect_ended)
    os.nice(NICENESS)
    try:
        while True:
            with Connection(recv_handle(requests)) as pipe:
                if not os.fork():
                    requests.close()
                    then_exit(_answer_calls, pipe)
    finally:
        for child in psutil.Process().children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                child.kill()


def _collect_ended(number: int, frame: object) -> None:
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def _answer_calls(pipe: Connection) -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    signal.signal(signal.SIGUSR1, _interrupt)
    memory = psutil.Process().memory_info
    limit = memory().rss + KEPT_GROWTH_BYTES
    pipe.send(os.getpid())
    while True:
        function, argument = pipe.recv()
        pipe.send((function(argument), memory().rss < limit))


def _interrupt(number: int, frame: object) -> None:
    raise Interrupted
