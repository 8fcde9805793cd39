"""Free disk space. Files and imports leave a reserve, so that the database can go on writing."""

import errno
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings
from django.utils.translation import gettext as _

from tenants.errors import Refused

_POSTGRES_DISK_FULL = "53100"


class DiskFull(Refused):
    status = 507

    def __init__(self) -> None:
        super().__init__(
            _(
                "The server does not have enough free disk space for this. "
                "Delete old exports or ask its operator for more space, then try again."
            )
        )


@dataclass(frozen=True)
class Disk:
    free: int
    reserve: int

    @classmethod
    def of(cls, path: Path) -> "Disk":
        usage = shutil.disk_usage(next(p for p in (path, *path.parents) if p.exists()))
        return cls(usage.free, min(settings.PRM_DISK_RESERVE, usage.total // 4))

    def has_room(self, size: int = 0) -> bool:
        return self.free - size >= self.reserve


def disks() -> dict[str, Disk]:
    return {
        "data": Disk.of(Path(settings.MEDIA_ROOT)),
        "temporary": Disk.of(Path(tempfile.gettempdir())),
    }


def require_room() -> None:
    """For work that grows as it goes: call this before each piece."""
    if not all(disk.has_room() for disk in disks().values()):
        raise DiskFull


def is_disk_full(error: BaseException | None) -> bool:
    """Whether this error, or its cause, says that a disk of ours or of Postgres is full."""
    if error is None:
        return False
    return (
        isinstance(error, DiskFull)
        or getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
        or getattr(error, "sqlstate", None) == _POSTGRES_DISK_FULL
        or is_disk_full(error.__cause__)
    )
