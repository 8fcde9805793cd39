"""The process that owns the embedded server.

It creates the cluster, restarts Postgres after a crash, and stops it once no process uses the
data folder, even when the last one was killed.
"""

import fcntl
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

from prmplatform.embedded.binaries import ServerPrograms
from prmplatform.embedded.folder import ADMIN_ROLE, DataFolder
from tenants.scratch import scratch_folder

POLL_SECONDS = 0.2
STARTS_BEFORE_GIVING_UP = 8
# Commas separate socket folders, and a socket's path may have about 100 bytes: $TMPDIR is unfit.
SCRATCH_PARENT = "/tmp"
SETTINGS = {
    "listen_addresses": "",
    "port": "5432",
    "max_connections": "200",
    "jit": "off",
    "random_page_cost": "1.1",
    "work_mem": "16MB",
    "max_wal_size": "2GB",
    "io_method": "sync",
    # Statements and the details of their errors can quote a customer's traces.
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
    "log_checkpoints": "off",
}
# Where every row is rolled back, autovacuum notes that the tables' pages hold none. Postgres then
# joins thousands of rows as if they were one.
THROWAWAY_SETTINGS = {"fsync": "off", "full_page_writes": "off", "autovacuum": "off"}

stop_signals: list[int] = []


def create_cluster(folder: DataFolder, programs: ServerPrograms, durable: bool) -> None:
    """Build it under another name, so that an interrupted first start leaves no half of one."""
    draft = folder.cluster.with_suffix(".new")
    shutil.rmtree(draft, ignore_errors=True)
    programs.make_folder(draft)
    options = [
        f"--username={ADMIN_ROLE}",
        "--auth=trust",  # There is no TCP port, and only we can enter the socket's folder.
        "--encoding=UTF8",
        "--locale=C",
        "--locale-provider=builtin",
        "--builtin-locale=C.UTF-8",
        "--no-instructions",
        *([] if durable else ["--no-sync"]),
    ]
    if programs.start("initdb", draft, *options).wait():
        sys.exit("initdb failed")
    draft.rename(folder.cluster)


def is_abandoned(folder: DataFolder) -> bool:
    """Once this is true the link is gone, which tells newcomers to wait for a new keeper."""
    try:
        with folder.lock("door", fcntl.LOCK_EX | fcntl.LOCK_NB):
            if folder.is_locked("users"):
                return False
            folder.socket_link.unlink(missing_ok=True)
            return True
    except BlockingIOError:
        return False
    except FileNotFoundError:  # The data folder was deleted.
        return True


def outlasts_its_users(folder: DataFolder, server: subprocess.Popen[bytes]) -> bool:
    while not stop_signals and not is_abandoned(folder):
        if server.poll() is not None:
            return False
        time.sleep(POLL_SECONDS)
    return True


def keep(folder: DataFolder, scratch: Path, durable: bool) -> None:
    programs = ServerPrograms(scratch)
    if not folder.cluster.exists():
        create_cluster(folder, programs, durable)
    programs.make_folder(folder.cluster)
    programs.make_folder(scratch / "socket")
    folder.socket_link.symlink_to(scratch / "socket")
    settings = SETTINGS | ({} if durable else THROWAWAY_SETTINGS)
    settings["unix_socket_directories"] = str(scratch / "socket")
    options = [f"--{name}={value}" for name, value in settings.items()]
    short_runs = 0
    while short_runs < STARTS_BEFORE_GIVING_UP:
        started = time.monotonic()
        server = programs.start("postgres", folder.cluster, *options)
        try:
            if outlasts_its_users(folder, server) or server.returncode == 0:
                return
        finally:
            server.send_signal(signal.SIGINT)
            server.wait()
        short_runs = short_runs + 1 if time.monotonic() - started < 5 else 0
        time.sleep(0.5)  # The sessions of a crashed server take a moment to notice.


def main(path: str, durability: str) -> None:
    folder = DataFolder(Path(path))
    signal.signal(signal.SIGTERM, lambda number, frame: stop_signals.append(number))
    with folder.lock("keeper"), scratch_folder(Path(SCRATCH_PARENT)) as scratch:
        (folder.path / "keeper.pid").write_text(str(os.getpid()))
        try:
            keep(folder, scratch, durable=durability == "durable")
        finally:
            folder.socket_link.unlink(missing_ok=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
