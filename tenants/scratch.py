"""Temporary folders that are removed even after `kill -9`.

A folder's owner holds a lock in it, which the system frees when the owner dies. Whoever makes the
next folder in the same place removes those whose lock is free.
"""

import fcntl
import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

PREFIX = "prm-tmp-"
LOCK = "prm.lock"


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    parent = (parent or Path(tempfile.gettempdir())).absolute()
    remove_abandoned(parent)
    # It gets its name only once it is locked.
    draft = Path(tempfile.mkdtemp(prefix=f".{PREFIX}", dir=parent))
    with (draft / LOCK).open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        folder = draft.rename(draft.with_name(draft.name.removeprefix(".")))
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def own_temporary_files() -> Iterator[None]:
    """Whatever this process and its children make with `tempfile` goes into a scratch folder."""
    usual = tempfile.gettempdir()
    with ExitStack() as stack:
        with suppress(OSError):  # On a full disk, the work that frees space must still start.
            tempfile.tempdir = os.environ["TMPDIR"] = str(stack.enter_context(scratch_folder()))
        try:
            yield
        finally:
            tempfile.tempdir = os.environ["TMPDIR"] = usual


def remove_abandoned(parent: Path | None = None) -> None:
    for folder in (parent or Path(tempfile.gettempdir())).glob(f"{PREFIX}*"):
        with suppress(OSError):  # It is in use, or another process has just removed it.
            about = folder.lstat()
            if stat.S_ISDIR(about.st_mode) and about.st_uid == os.geteuid():
                with (folder / LOCK).open("r+") as lock:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    shutil.rmtree(folder)
