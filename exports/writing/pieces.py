"""Writing a large file to the disk while its next piece is being made."""

import hashlib
import os
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

PIECE = 1 << 20
_AHEAD = 8  # pieces, so that a slow write does not stop the making of the next ones


def _synced(path: str, flags: int) -> int:
    """Each piece goes to the disk at once.

    Left to itself, the kernel writes a whole export in one burst, and Postgres's commits wait.
    """
    return os.open(path, flags | os.O_DSYNC, 0o666)


class Pieces:
    """A piece that could not be written raises its error at a later one, or at the close."""

    def __init__(self, path: Path, *, synced: bool) -> None:
        self._file = open(path, "wb", opener=_synced if synced else None)  # noqa: SIM115
        self._thread = ThreadPoolExecutor(1)
        self.digest = hashlib.sha256()
        self._parts: list[bytes] = []
        self._size = 0
        self._waiting: deque[Future[None]] = deque()

    def write(self, data: bytes) -> None:
        for start in range(0, len(data), PIECE):
            self._parts.append(part := data[start : start + PIECE])
            self._size += len(part)
            if self._size >= PIECE:
                self._hand_over(leaving=_AHEAD)

    def _hand_over(self, leaving: int) -> None:
        self._waiting.append(self._thread.submit(self._store, self._parts))
        self._parts, self._size = [], 0
        while len(self._waiting) > leaving:
            self._waiting.popleft().result()

    def _store(self, parts: list[bytes]) -> None:
        self._file.write(piece := b"".join(parts))
        self.digest.update(piece)

    def close(self) -> None:
        with self._file, self._thread:
            self._hand_over(leaving=0)
