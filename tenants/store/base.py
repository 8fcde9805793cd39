"""What both kinds of store share: deleting waits for a running backup.

A backup dumps the database and then copies the files, so a file that the dump names must stay until
the backup ends. The backup holds `BACKUP_LOCK`. Meanwhile `delete` only leaves a note in the store,
and `finish_deleting` acts on the notes later.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO
from urllib.parse import quote, unquote

from django.core.files.base import ContentFile
from django.core.files.storage import Storage
from django.db import connection, transaction

BACKUP_LOCK = int.from_bytes(b"prm-back")
TO_DELETE = "to-delete"
PARTIAL = "partial"


@contextmanager
def _no_backup() -> Iterator[bool]:
    """If true, no backup starts before the caller's transaction ends."""
    with transaction.atomic(savepoint=False), connection.cursor() as cursor:
        cursor.execute("SELECT pg_try_advisory_xact_lock_shared(%s)", [BACKUP_LOCK])
        yield cursor.fetchone()[0]


class Store(Storage):
    def open_range(self, name: str, span: range) -> IO[bytes]:
        """A reader that starts at `span.start`. The caller reads no further than its end."""
        raise NotImplementedError

    def delete_now(self, name: str) -> None:
        raise NotImplementedError

    def discard_partial_files(self) -> None:
        """Remove what a crash left of files that were being saved."""

    def delete(self, name: str) -> None:
        with _no_backup() as allowed:
            if allowed:
                self.delete_now(name)
            else:
                self._save(f"{TO_DELETE}/{quote(name, safe='')}", ContentFile(b""))  # type: ignore[attr-defined]

    def finish_deleting(self) -> None:
        for note in sorted(self.children(TO_DELETE)[1], reverse=True):  # files before their folder
            with _no_backup() as allowed:
                if not allowed:
                    return
                self.delete_now(unquote(note))
                self.delete_now(f"{TO_DELETE}/{note}")

    def cancel_deleting(self) -> None:
        """For a restore, whose database may name those files again."""
        for note in self.children(TO_DELETE)[1]:
            self.delete_now(f"{TO_DELETE}/{note}")

    def children(self, folder: str) -> tuple[list[str], list[str]]:
        """The folders and files in `folder`, which need not exist."""
        try:
            return self.listdir(folder)
        except FileNotFoundError:
            return [], []

    def names(self, folder: str = "") -> Iterator[str]:
        """Every stored file, without the store's own notes and partial files."""
        folders, files = self.children(folder)
        yield from (folder + name for name in sorted(files))
        for name in sorted(folders):
            if folder or name not in (TO_DELETE, PARTIAL):
                yield from self.names(f"{folder}{name}/")
