"""The Celery worker and the scheduler."""

import logging
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.db import connection
from django.urls import get_resolver

from jobs.processes import NICENESS, Processes
from jobs.runner import hand_back, use_processes
from prmplatform.celery import app
from prmplatform.ops.leftovers import tidy_forever
from prmplatform.ops.memory import settle_in
from prmplatform.tasks import sweep

logger = logging.getLogger(__name__)


def run_worker(alive_file: Path | None = None) -> None:
    _serve(_prepare_processes(), alive_file)


def run_worker_and_scheduler() -> None:
    """Beside the web server, in a session of its own."""
    # Linux may share the cores between sessions first, and heed `nice` only within each.
    with suppress(OSError):
        if os.getsid(0) == os.getpid():
            Path("/proc/self/autogroup").write_text(str(NICENESS))
    processes = _prepare_processes()
    threading.Thread(target=run_scheduler, daemon=True).start()
    _serve(processes)


def _prepare_processes() -> Processes:
    # An export's reading thread gives up the interpreter at each query, and by default would then
    # wait 5 ms for its writing thread to give it back.
    sys.setswitchinterval(0.001)
    get_resolver().reverse_dict  # noqa: B018 (loads the code, which the processes then share)
    settle_in()
    return use_processes()


def _serve(processes: Processes, alive_file: Path | None = None) -> None:
    """Celery's threads send webhooks, and watch over the processes that run the jobs."""
    os.environ["CELERY_SKIP_CHECKS"] = "1"
    worker = app.WorkController(
        pool_cls="threads",
        concurrency=settings.PRM_WORKER_THREADS,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )
    if alive_file:
        alive_file.touch()
        worker.timer.call_repeatedly(10, alive_file.touch)  # type: ignore[union-attr]
    signal.signal(signal.SIGTERM, _leave)
    signal.signal(signal.SIGINT, _leave)
    threading.Thread(target=_leave_after, args=(processes,), daemon=True).start()
    worker.start()
    sys.exit("The worker stopped by itself.")


def _leave_after(processes: Processes) -> None:
    processes.wait()
    logger.error("The worker can start no more processes, so it stops")
    _leave(status=1)


def _leave(*signalled: object, status: int = 0) -> None:
    """A job may take hours and is safe to run again, so it is handed back, not waited for."""
    try:
        hand_back()
    finally:
        os._exit(status)


def run_scheduler(alive_file: Path | None = None) -> None:
    """Sweeps run here and not on a worker, so a lost broker or busy workers cannot stop them."""
    threading.Thread(target=tidy_forever, daemon=True).start()
    while True:
        try:
            sweep()
            if alive_file:
                alive_file.touch()
        except Exception:
            logger.exception("The sweep failed")
        finally:
            connection.close()
        time.sleep(settings.PRM_SWEEP_SECONDS)
