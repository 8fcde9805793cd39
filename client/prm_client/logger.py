"""Sending traces from a training loop without slowing or breaking it."""

import atexit
import logging
import os
import threading
import weakref
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import msgspec

log = logging.getLogger("prm_client")
_BATCH_TRACES, _BATCH_BYTES = 500, 2_000_000


@dataclass
class Counts:
    delivered: int = 0  # the server has them; the project's Live traces page shows what they became
    waiting: int = 0
    failed: int = 0  # they were no JSON, or the server refused them or never answered
    dropped: int = 0  # too many were waiting, or the logger was closed first
    last_error: str = ""

    @property
    def undelivered(self) -> int:
        return self.failed + self.dropped


def _plain(value: Any) -> Any:
    """Arrays, tensors and the Pydantic models of the LLM libraries."""
    return value.tolist() if hasattr(value, "tolist") else value.model_dump(mode="json")


class Logger:
    """Made by `Client.logger`. No method raises, and only `flush` and `close` wait."""

    def __init__(
        self,
        connect: Callable[[], Callable[[bytes], None]],
        interval: float,
        max_bytes: int,
        exit_timeout: float,
    ) -> None:
        self._connect, self._interval = connect, interval
        self._max_bytes, self._exit_timeout = max_bytes, exit_timeout
        self._closed = False
        self._start_anew()
        _loggers.add(self)

    def _start_anew(self) -> None:
        self._changed = threading.Condition()
        self._queue: deque[bytes] = deque()
        self._bytes = self._flushing = 0
        self._counts = Counts()
        self._sender: threading.Thread | None = None

    def __enter__(self) -> "Logger":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    @property
    def counts(self) -> Counts:
        with self._changed:
            return replace(self._counts)

    def log(self, trace: Any) -> bool:
        """Queue one trace, in any format that an import reads. False if it was not taken."""
        try:
            # Encoded now, since the caller may go on changing it.
            record = msgspec.json.encode(trace, enc_hook=_plain)
            if not record.startswith(b"{"):
                record = b'{"messages":%b}' % record
            with self._changed:
                return self._take(record)
        except Exception as error:
            self._fail(1, error)
            return False

    def _take(self, record: bytes) -> bool:
        if self._closed or self._bytes + len(record) > self._max_bytes:
            self._counts.dropped += 1
            return False
        if self._sender is None:
            sender = threading.Thread(target=self._send_all, name="prm-logger", daemon=True)
            sender.start()
            self._sender = sender
        self._queue.append(record)
        self._bytes += len(record)
        self._counts.waiting += 1
        self._changed.notify_all()
        return True

    def flush(self, timeout: float | None = None) -> bool:
        """Wait until nothing is waiting. False if `timeout` seconds passed first."""
        with self._changed:
            self._flushing += 1
            self._changed.notify_all()
            try:
                return self._changed.wait_for(lambda: not self._counts.waiting, timeout)
            finally:
                self._flushing -= 1

    def close(self, timeout: float | None = None) -> Counts:
        """Flush, for `exit_timeout` seconds unless given. It also happens when Python exits."""
        if not self._closed:
            self.flush(self._exit_timeout if timeout is None else timeout)
            with self._changed:
                self._closed, counts = True, self._counts
                counts.dropped, counts.waiting = counts.dropped + counts.waiting, 0
                self._queue.clear()
                self._changed.notify_all()
            if counts.undelivered:
                log.warning(
                    "%s traces were not delivered. %s", counts.undelivered, counts.last_error
                )
        return self.counts

    def _fail(self, traces: int, error: Exception) -> None:
        with self._changed:
            is_news = str(error) != self._counts.last_error
            self._counts.failed += traces
            self._counts.last_error = str(error)
        if is_news:
            log.warning("Traces could not be logged: %s", error)

    def _next_batch(self) -> list[bytes]:
        with self._changed:
            self._changed.wait_for(lambda: self._queue or self._closed)
            self._changed.wait_for(
                lambda: (
                    self._flushing
                    or len(self._queue) >= _BATCH_TRACES
                    or self._bytes >= _BATCH_BYTES
                ),
                self._interval,
            )
            batch: list[bytes] = []
            size = 0
            while self._queue and len(batch) < _BATCH_TRACES:
                if (size := size + len(self._queue[0])) > _BATCH_BYTES and batch:
                    break
                batch.append(self._queue.popleft())
            return batch

    def _send_all(self) -> None:
        send = None
        while batch := self._next_batch():
            trouble = None
            try:
                send = send or self._connect()
                send(b'{"traces":[%b]}' % b",".join(batch))
            except Exception as error:
                trouble = error
            with self._changed:
                if self._closed:
                    return
                if trouble:
                    self._fail(len(batch), trouble)
                else:
                    self._counts.delivered += len(batch)
                self._counts.waiting -= len(batch)
                self._bytes -= sum(map(len, batch))
                self._changed.notify_all()


_loggers: "weakref.WeakSet[Logger]" = weakref.WeakSet()


@atexit.register
def _close_all() -> None:
    for logger in list(_loggers):
        logger.close()


def _after_fork() -> None:
    """The parent sends what it had queued, and its thread does not exist here."""
    for logger in _loggers:
        logger._start_anew()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
