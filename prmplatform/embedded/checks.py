"""Why the embedded server could not start on a data folder, in words that say what to do."""

import shutil
from contextlib import suppress
from pathlib import Path

import psutil

from prmplatform.embedded.binaries import MAJOR_VERSION
from prmplatform.embedded.folder import DataFolder


def obstacle(folder: DataFolder) -> str | None:
    """Call this while holding the `keeper` lock, when no server of ours runs on the folder."""
    version_file = folder.cluster / "PG_VERSION"
    if version_file.exists() and (found := version_file.read_text().strip()) != str(MAJOR_VERSION):
        return (
            f"{folder.path} holds a database of Postgres {found}, and this version of the platform "
            f"has Postgres {MAJOR_VERSION}. Run `prmplatform backup` with the version that wrote "
            "the folder, then `prmplatform restore` with this one into a new folder."
        )
    pid_file = folder.cluster / "postmaster.pid"
    with suppress(FileNotFoundError, IndexError, ValueError, psutil.Error):
        process = psutil.Process(int(pid_file.read_text().split()[0]))
        if process.name() != "postgres":
            pid_file.unlink()  # After a restart of the machine, another program has that number.
        elif (original := Path(process.cwd())) != folder.cluster.resolve():
            return (
                f"{folder.path} seems to be a copy of {original.parent}, made while its server was "
                "running. Such a copy can be damaged. Use `prmplatform backup` and `restore`, or "
                "stop that server and copy again. If this folder is no copy, or comes from a "
                f"snapshot of the whole disk, delete {pid_file} and start again."
            )
    return None


def remove_socket_link(folder: DataFolder) -> None:
    """A copy that followed links has a folder in its place."""
    if folder.socket_link.is_dir() and not folder.socket_link.is_symlink():
        shutil.rmtree(folder.socket_link)
    folder.socket_link.unlink(missing_ok=True)
