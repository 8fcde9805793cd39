"""Using the embedded server: the first process to need it starts it, the last one stops it.

Three locks in the data folder arrange that. Every user shares `users`, the keeper holds `keeper`
while it lives, and `door` lets one process at a time come or go.
"""

import fcntl
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psycopg
from psycopg.conninfo import make_conninfo

from prmplatform.embedded.checks import obstacle, remove_socket_link
from prmplatform.embedded.folder import ADMIN_ROLE, APP_ROLE, DATABASE, DataFolder

PACKAGE_PARENT = Path(__file__).parents[2]


class StartError(Exception):
    pass


@contextmanager
def running(folder: DataFolder, *, durable: bool = True) -> Iterator[None]:
    """Keep Postgres up on `folder`. Without `durable`, a power cut may destroy the data."""
    folder.create()
    keeper = None
    use = ExitStack()
    try:
        with folder.lock("door"):
            use.enter_context(folder.lock("users", fcntl.LOCK_SH))
            if not (folder.socket_link.is_symlink() and folder.is_locked("keeper")):
                keeper = _start_keeper(folder, durable)
            with _wait_for_server(folder, keeper) as admin:
                _create_app_database(admin)
        yield
    finally:
        with suppress(FileNotFoundError), folder.lock("door"):
            use.close()
            if not folder.is_locked("users"):
                _stop_keeper(folder)
                if keeper:
                    keeper.terminate()
                    keeper.wait()


def connect_as_admin(folder: DataFolder, dbname: str = "postgres") -> psycopg.Connection:
    return psycopg.connect(
        make_conninfo("", **folder.connection(ADMIN_ROLE, dbname)), autocommit=True
    )


def _start_keeper(folder: DataFolder, durable: bool) -> subprocess.Popen[bytes]:
    with folder.lock("keeper"):  # An earlier keeper may still be stopping.
        if reason := obstacle(folder):
            raise StartError(reason)
        remove_socket_link(folder)
    durability = "durable" if durable else "throwaway"
    with folder.log.open("ab") as log:
        return subprocess.Popen(
            [sys.executable, "-m", "prmplatform.embedded.keeper", folder.path, durability],
            cwd=PACKAGE_PARENT,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,  # Ctrl-C must not stop the database before its users.
        )


def _stop_keeper(folder: DataFolder) -> None:
    if folder.is_locked("keeper") and folder.socket_link.is_symlink():
        with suppress(ProcessLookupError):
            os.kill(int((folder.path / "keeper.pid").read_text()), signal.SIGTERM)
        with folder.lock("keeper"):
            pass


def _wait_for_server(
    folder: DataFolder, keeper: subprocess.Popen[bytes] | None
) -> psycopg.Connection:
    """There is no time limit, since recovery after a crash takes as long as it takes."""
    while keeper.poll() is None if keeper else folder.is_locked("keeper"):
        if folder.socket_link.is_symlink():
            with suppress(psycopg.OperationalError):
                return connect_as_admin(folder)
        time.sleep(0.05)
    last_lines = "\n".join(folder.log.read_text(errors="replace").splitlines()[-8:])
    raise StartError(f"Postgres did not start. The end of {folder.log}:\n{last_lines}")


def _create_app_database(admin: psycopg.Connection) -> None:
    """The platform gets a plain role, because superusers bypass row-level security."""
    if not admin.execute("SELECT 1 FROM pg_roles WHERE rolname = %s", [APP_ROLE]).fetchone():
        admin.execute(f"CREATE ROLE {APP_ROLE} LOGIN")
    if not admin.execute("SELECT 1 FROM pg_database WHERE datname = %s", [DATABASE]).fetchone():
        admin.execute(f"CREATE DATABASE {DATABASE} OWNER {APP_ROLE}")
