"""Running one attempt of a job, under a lease."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

from botocore.exceptions import ClientError
from django.conf import settings
from django.db import Error, InterfaceError, OperationalError, connection
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.module_loading import import_string

from jobs.claims import claim, let_through, new_lease
from jobs.models import HOLDS_A_SLOT, Job, State
from jobs.processes import Processes, ProcessLost
from jobs.processes import Stopped as Stopped
from jobs.webhooks.events import announce_job
from tenants.disk import DiskFull, is_disk_full
from tenants.errors import Refused
from tenants.fields import printable
from tenants.rls import tenant
from tenants.scratch import own_temporary_files, remove_abandoned
from tenants.store import STORE_ERRORS

T = TypeVar("T")
log = logging.getLogger(__name__)


class Run:
    """What a handler gets. It runs outside any transaction, and opens short ones itself.

    A cancel raises `Stopped` in the handler, wherever it is. A second later its process is killed.
    """

    def __init__(self, job: Job) -> None:
        self.job = job

    @property
    def row(self) -> QuerySet[Job]:
        """The job's row, for as long as this attempt owns it."""
        return Job.objects.filter(pk=self.job.pk, state=State.RUNNING, attempts=self.job.attempts)

    @property
    def slot(self) -> QuerySet[Job]:
        """The job's row, for as long as this attempt counts towards its organization's share."""
        return Job.objects.filter(HOLDS_A_SLOT, pk=self.job.pk, attempts=self.job.attempts)

    def progress(self, share: float, checkpoint: Any = None) -> None:
        """Report progress from 0 to 1. Raises `Stopped`.

        Called inside the transaction that stores a batch, it commits the batch and its
        checkpoint together, and only while this attempt owns the job.
        """
        if checkpoint is not None:
            self.job.checkpoint = checkpoint
        with tenant(self.job.org_id):
            if not self.row.update(progress=min(share, 1), checkpoint=self.job.checkpoint):
                raise Stopped


_running: set[Run] = set()
_processes: Processes | None = None


def use_processes() -> Processes:
    """From here on, each job runs in a process of its own, and not in the caller's thread."""
    global _processes
    _processes = Processes()
    return _processes


def run(org_id: int, job_id: int) -> list[int]:
    """Safe to call twice: only the call that claims the row does the work.

    Returns the jobs that were waiting for this one to end.
    """
    with tenant(org_id):
        job = claim(job_id)
    if job is None:
        return []
    attempt, started = Run(job), time.monotonic()
    with _heartbeat(attempt):
        end = _outcome_in(_processes, attempt) if _processes else _outcome(attempt)
        with tenant(org_id):
            following = let_through()
            if end and attempt.row.update(finished_at=timezone.now(), **end):
                announce_job(job_id)
            else:
                attempt.slot.update(stopping=False)
    fields = {"job": job_id, "org": org_id, "kind": job.kind, "attempt": job.attempts}
    fields |= {"state": end.get("state", "stopped"), "seconds": time.monotonic() - started}
    log.info("job", extra={"fields": fields})
    return following


def hand_back() -> None:
    """Before this process ends on purpose: other workers need not wait for its leases."""
    for attempt in list(_running):
        with tenant(attempt.job.org_id):
            attempt.row.update(state=State.QUEUED, lease_until=timezone.now())
            attempt.slot.update(stopping=False)


def run_apart(function: Callable[..., T], *arguments: Any) -> T:
    """For a task that is no job, and yet too heavy for the worker's own process."""
    call = partial(function, *arguments)
    return _processes.call(_call_and_close, call, lambda: True) if _processes else call()


def _outcome_in(processes: Processes, attempt: Run) -> dict[str, Any]:
    connection.close()
    try:
        return processes.call(
            _call_and_close, partial(_outcome, attempt), partial(_is_wanted, attempt)
        )
    except Stopped:
        return {}
    except ProcessLost:
        log.error("Job %s lost its process", attempt.job.pk)
        return {}  # The lease runs out, and the job is tried again.
    finally:
        remove_abandoned()  # the temporary files of a process that was killed


def _call_and_close(call: Callable[[], T]) -> T:
    try:
        with own_temporary_files():
            return call()
    except Exception:
        log.exception("A task failed")  # The worker learns only that the process ended.
        raise
    finally:
        connection.close()  # The process's next job then starts with a checked connection.


def _is_wanted(attempt: Run) -> bool:
    try:
        with tenant(attempt.job.org_id):
            return attempt.row.exists()
    except Error:
        return True
    finally:
        connection.close()


def _outcome(attempt: Run) -> dict[str, Any]:
    """The row's last change, or nothing if the job is not this attempt's to end."""
    job = attempt.job
    try:
        with timezone.override(job.org.zone):
            result = import_string(settings.JOB_KINDS[job.kind])(attempt)
        return {"state": State.SUCCEEDED, "result": result, "progress": 1}
    except Stopped:
        return {}
    except ProcessLost:
        log.error("Job %s lost its second process", job.pk)
        return {}
    except Refused as refusal:
        return {"state": State.FAILED, "error": printable(refusal.detail)}
    except Exception as error:
        if isinstance(error, OperationalError | InterfaceError) and not is_disk_full(error):
            # A lost connection or a deadlock: the lease runs out, and the job is tried again.
            log.exception("Job %s was interrupted by the database", job.pk)
            return {}
        log.exception("Job %s failed", job.pk)
        return {"state": State.FAILED, "error": _reason(error)}


def _reason(error: Exception) -> str:
    """For the job's owner, so it names no path or address of the operator's."""
    if is_disk_full(error):
        return DiskFull().detail
    if isinstance(error, STORE_ERRORS):
        code = error.response.get("Error", {}).get("Code") if isinstance(error, ClientError) else ""
        cause = code or getattr(error, "strerror", None) or type(error).__name__
        return f"The file store failed ({cause}). Start the job again once it works."
    return f"An internal error ({type(error).__name__})."


@contextmanager
def _heartbeat(attempt: Run) -> Iterator[None]:
    done = threading.Event()

    def beat() -> None:
        while not done.wait(settings.PRM_JOB_LEASE_SECONDS / 4):
            try:
                with tenant(attempt.job.org_id):
                    attempt.slot.update(lease_until=new_lease())
            except Error:
                log.warning("Job %s could not renew its lease", attempt.job.pk)
            finally:
                connection.close()

    threading.Thread(target=beat, daemon=True).start()
    _running.add(attempt)
    try:
        yield
    finally:
        _running.discard(attempt)
        done.set()
