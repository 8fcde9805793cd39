"""Letting the quick requests of one process run one after another."""

import threading
import time


class Turns:
    """A lock that nobody waits for once its holder has had it for `seconds`."""

    def __init__(self, seconds: float) -> None:
        self._seconds, self._lock = seconds, threading.Lock()
        self._ends = 0.0

    def take(self) -> bool:
        """False if the turn is with someone slow. The caller then goes on without one."""
        while not self._lock.acquire(timeout=max(0, self._ends - time.monotonic())):
            if time.monotonic() >= self._ends:
                return False
        self._ends = time.monotonic() + self._seconds
        return True

    def give_back(self) -> None:
        self._lock.release()
