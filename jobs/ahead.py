"""Getting a job's next batch ready while it works on this one."""

import multiprocessing
import os
import signal
import threading
import traceback
from collections.abc import Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from multiprocessing.connection import Connection
from typing import TypeVar

from django.db import connection

from jobs.processes import ProcessLost, then_exit

T = TypeVar("T")


def read_ahead(batches: Iterator[T]) -> Generator[T, None, None]:
    """In a thread, for batches that are mostly waited for. Close the result to end the thread."""
    if connection.in_atomic_block:  # The thread's connection would not see this one's rows.
        yield from batches
        return
    with ThreadPoolExecutor(1) as reader:
        try:
            coming = reader.submit(lambda: next(batches, None))
            while batch := coming.result():
                coming = reader.submit(lambda: next(batches, None))
                yield batch
        finally:
            reader.submit(lambda: connection.close())


def made_ahead(items: Iterator[T]) -> Generator[T, None, None]:
    """In a fork, for items that take a core to make. Close the result to end the fork.

    `items` must not use the database, and what it changes stays in the fork. Its items and its
    exception come through `pickle`.
    """
    ours, theirs = multiprocessing.Pipe()
    if not (pid := os.fork()):
        ours.close()
        then_exit(lambda pipe: _send(items, pipe), theirs)
    theirs.close()
    # The thread unpickles the next item while the job waits for Postgres.
    with ours, ThreadPoolExecutor(1) as receiver:
        try:
            coming: Future[T | Exception] = receiver.submit(_receive, ours)
            while not isinstance(item := coming.result(), StopIteration):
                if isinstance(item, Exception):
                    raise item
                coming = receiver.submit(_receive, ours)
                yield item
        finally:
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)


def _receive(pipe: Connection) -> T | Exception:
    try:
        received: T | Exception = pipe.recv()
    except (EOFError, OSError):
        raise ProcessLost from None
    return received


def _send(items: Iterator[T], pipe: Connection) -> None:
    threading.Thread(target=_end_with_the_job, args=[pipe], daemon=True).start()
    try:
        while True:
            pipe.send(next(items))
    except Exception as error:
        error.add_note(traceback.format_exc())
        pipe.send(error)


def _end_with_the_job(pipe: Connection) -> None:
    """The fork holds copies of the job's connections, and so its locks, even if that is killed."""
    pipe.poll(None)
    os._exit(0)
