"""Writing a large file to the disk while its next piece is being made."""

import hashlib
import io
import os
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

PIECE = 1 << 20
_WAITING = 8  # pieces, so that a slow write does not stop the making of the next ones


def _synced(path: str, flags: int) -> int:
    """Each piece goes to the disk at once.

    Left to itself, the kernel writes a whole export in one burst, and Postgres's commits wait.
    """
    return os.open(path, flags | os.O_DSYNC, 0o666)


class Pieces(io.RawIOBase):
    """A piece that could not be written raises its error at a later one, or at the close."""

    def __init__(self, path: Path, *, synced: bool) -> None:
        self._file = open(path, "wb", opener=_synced if synced else None)  # noqa: SIM115
        self._thread = ThreadPoolExecutor(1)
        self.digest = hashlib.sha256()
        self._waiting: deque[Future[None]] = deque()

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        if len(self._waiting) == _WAITING:
            self._waiting.popleft().result()
        self._waiting.append(self._thread.submit(self._store, piece := bytes(data[:PIECE])))
        return len(piece)

    def _store(self, piece: bytes) -> None:
        self._file.write(piece)
        self.digest.update(piece)

    def close(self) -> None:
        if not self.closed:
            super().close()
            with self._file, self._thread:
                for piece in self._waiting:
                    piece.result()
