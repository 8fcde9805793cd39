"""The data folder: what is kept where, and the locks by which processes share it."""

import fcntl
import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

APP_ROLE = "prm"
ADMIN_ROLE = "postgres"
DATABASE = "prm"


@dataclass(frozen=True)
class DataFolder:
    path: Path

    @classmethod
    def from_environment(cls) -> Self:
        return cls(Path(os.environ.get("PRM_DATA_DIR") or ".data").expanduser().absolute())

    @property
    def cluster(self) -> Path:
        return self.path / "postgres"

    @property
    def log(self) -> Path:
        return self.path / "postgres.log"

    @property
    def socket_link(self) -> Path:
        """Points at the running server's socket folder, whose own path has to be short."""
        return self.path / "postgres.socket"

    def connection(self, user: str = APP_ROLE, dbname: str = DATABASE) -> dict[str, str]:
        host = str(self.socket_link.resolve())
        return {"host": host, "port": "5432", "user": user, "dbname": dbname}

    def create(self) -> None:
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)

    def secret_key(self) -> str:
        """The installation's secret, generated on first use."""
        file = self.path / "secret-key"
        if not file.exists():
            self.create()
            with self.lock("secret"):
                if not file.exists():
                    self.store_secret_key(secrets.token_urlsafe(48))
        return file.read_text().strip()

    def store_secret_key(self, key: str) -> None:
        with tempfile.NamedTemporaryFile("w", dir=self.path, delete=False) as draft:
            draft.write(key)
            draft.flush()
            os.fsync(draft.fileno())
        Path(draft.name).replace(self.path / "secret-key")

    @contextmanager
    def lock(self, name: str, mode: int = fcntl.LOCK_EX) -> Iterator[None]:
        """Hold a lock that the system frees when its holder dies, however it dies."""
        locks = self.path / "locks"
        locks.mkdir(exist_ok=True)
        with (locks / name).open("a") as file:
            fcntl.flock(file, mode)
            try:
                yield
            finally:
                # A forked process shares the lock, and one that was just killed may still have it.
                fcntl.flock(file, fcntl.LOCK_UN)

    def is_locked(self, name: str) -> bool:
        try:
            with self.lock(name, fcntl.LOCK_EX | fcntl.LOCK_NB):
                return False
        except BlockingIOError:
            return True
