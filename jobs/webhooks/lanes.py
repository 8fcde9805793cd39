"""Limiting how many of a worker's threads one organization's deliveries take."""

import threading
from collections import Counter, defaultdict
from collections.abc import Callable


class Lanes:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._threads: Counter[int] = Counter()
        self._waiting: dict[int, dict[int, None]] = defaultdict(dict)  # in order, each once

    def work(self, org_id: int, pk: int, action: Callable[[int, int], None], width: int) -> None:
        """If `width` threads work for the organization already, leave it to them and return."""
        with self._lock:
            self._waiting[org_id][pk] = None
            if self._threads[org_id] >= width:
                return
            self._threads[org_id] += 1
        while following := self._next_or_leave(org_id):
            try:
                action(org_id, following)
            except BaseException:
                with self._lock:
                    self._threads[org_id] -= 1
                raise

    def _next_or_leave(self, org_id: int) -> int | None:
        with self._lock:
            if pk := next(iter(self._waiting[org_id]), None):
                del self._waiting[org_id][pk]
            else:
                self._threads[org_id] -= 1
            return pk
