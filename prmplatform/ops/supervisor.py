"""Running the platform's parts as child processes that restart, and never outlive their parent."""

import logging
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from multiprocessing.process import BaseProcess

from tenants.scratch import own_temporary_files

GRACE_SECONDS = 5
STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)

logger = logging.getLogger(__name__)


def supervise(parts: Mapping[str, Callable[[], None]], may_go_on: Callable[[], bool]) -> None:
    """Run the parts until a signal asks to stop, or `may_go_on` is false."""
    stops: list[int] = []
    for number in STOP_SIGNALS:
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
            signal.signal(number, lambda number, frame: stops.append(number))
    children: dict[str, BaseProcess] = {}
    try:
        children.update((name, _start(part)) for name, part in parts.items())
        while not stops and may_go_on():
            for name, child in children.items():
                if not child.is_alive():
                    logger.error("The %s ended with status %s; restarting", name, child.exitcode)
                    _kill_group(child)
                    time.sleep(1)
                    children[name] = _start(parts[name])
            time.sleep(0.2)
    finally:
        _stop(list(children.values()))


def _start(part: Callable[[], None]) -> BaseProcess:
    child = multiprocessing.get_context("fork").Process(target=_run, args=(part, os.getpid()))
    child.start()
    return child


def _run(part: Callable[[], None], parent: int) -> None:
    start_session(parent)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    with own_temporary_files():
        part()


def start_session(parent: int) -> None:
    """One that ends with `parent`. Ctrl-C then reaches that alone, which stops things in order.

    Linux may also share the cores between sessions first, so that a busy one slows only itself.
    """
    os.setsid()
    threading.Thread(target=_end_after, args=(parent,), daemon=True).start()


def _end_after(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    os.killpg(0, signal.SIGKILL)


def _stop(children: list[BaseProcess]) -> None:
    for child in children:
        child.terminate()
    deadline = time.monotonic() + GRACE_SECONDS
    while any(child.is_alive() for child in children) and time.monotonic() < deadline:
        time.sleep(0.05)
    for child in children:
        _kill_group(child)
        child.join()


def _kill_group(child: BaseProcess) -> None:
    if child.pid:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)
