"""Writing a large file to the disk while its next piece is being made."""

import hashlib
import io
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

PIECE = 1 << 20


def _synced(path: str, flags: int) -> int:
    """Each piece goes to the disk at once.

    Left to itself, the kernel writes a whole export in one burst, and Postgres's commits wait.
    """
    return os.open(path, flags | os.O_DSYNC, 0o666)


class Pieces(io.RawIOBase):
    """A piece that could not be written raises its error at the next one, or at the close."""

    def __init__(self, path: Path, *, synced: bool) -> None:
        self._file = open(path, "wb", opener=_synced if synced else None)  # noqa: SIM115
        self._thread = ThreadPoolExecutor(1)
        self.digest = hashlib.sha256()
        self._last = self._thread.submit(self._store, b"")

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._last.result()
        self._last = self._thread.submit(self._store, piece := bytes(data[:PIECE]))
        return len(piece)

    def _store(self, piece: bytes) -> None:
        self._file.write(piece)
        self.digest.update(piece)

    def close(self) -> None:
        if not self.closed:
            super().close()
            with self._file, self._thread:
                self._last.result()
