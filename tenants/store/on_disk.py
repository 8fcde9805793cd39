import errno
import secrets
import time
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from django.core.files.storage import FileSystemStorage

from tenants.disk import Disk, DiskFull, is_disk_full
from tenants.store.base import PARTIAL, Store

ABANDONED_SECONDS = 3600


class DiskStore(Store, FileSystemStorage):
    def __init__(self, **options: Any) -> None:
        # After a restore, ids are given out again, and so are the names that are made from them.
        super().__init__(allow_overwrite=True, **options)

    def _save(self, name: str, content: Any) -> str:
        """Written under another name first, so that a failure leaves no part of the file."""
        self._require_room(content)
        draft, target = f"{PARTIAL}/{secrets.token_hex(16)}", Path(self.path(name))
        try:
            super()._save(draft, content)  # type: ignore[misc]
            target.parent.mkdir(parents=True, exist_ok=True)
            Path(self.path(draft)).replace(target)
        except BaseException as error:
            with suppress(OSError):
                self.delete_now(draft)
            if is_disk_full(error):
                raise DiskFull from error
            raise
        return name

    def _require_room(self, content: Any) -> None:
        root, size = Path(self.location), content.size
        if not size:
            return
        if hasattr(content, "temporary_file_path") and root.exists():
            is_moved = Path(content.temporary_file_path()).stat().st_dev == root.stat().st_dev
            size = 0 if is_moved else size
        if not Disk.of(root).has_room(size):
            raise DiskFull

    def open_range(self, name: str, span: range) -> IO[bytes]:
        file = Path(self.path(name)).open("rb")  # noqa: SIM115
        file.seek(span.start)
        return file

    def delete_now(self, name: str) -> None:
        try:
            FileSystemStorage.delete(self, name)
        except OSError as error:
            if error.errno != errno.ENOTEMPTY:  # Its files are waiting to be deleted.
                raise

    def discard_partial_files(self) -> None:
        for name in self.children(PARTIAL)[1]:
            with suppress(FileNotFoundError):
                file = Path(self.path(f"{PARTIAL}/{name}"))
                if file.stat().st_ctime < time.time() - ABANDONED_SECONDS:
                    file.unlink()
