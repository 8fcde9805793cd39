"""What the server answers. Fields that a newer server adds are ignored."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from msgspec import Struct

T = TypeVar("T")
# Called with the name of a stage, and the share of it that is done.
OnProgress = Callable[[str, float], None]


class Page(Struct, Generic[T]):
    results: list[T]
    next: str | None


class Job(Struct):
    id: int
    kind: str
    state: str
    progress: float
    project: str | None = None
    result: Any = None
    error: str | None = None

    @property
    def finished(self) -> bool:
        return self.state not in ("queued", "running")


class Counts(Struct):
    total: int
    open: int
    disputed: int
    flagged: int
    final: int


class Project(Struct):
    slug: str
    name: str
    overlap: int
    traces: Counts | None  # None for a labeler


class Problem(Struct):
    line: int
    message: str
    file: str = ""  # within an archive


class Imported(Struct):
    created: int
    unchanged: int
    rejected: int
    problems: list[Problem]
    format: str | None = None
    steps: int = 0
    warnings: list[Problem] = []


class ExportFile(Struct):
    name: str
    bytes: int
    sha256: str
    rows: int


class Export(Struct):
    id: int
    files: list[ExportFile]
    stats: dict[str, Any] | None
    state: str = "succeeded"
    dataset: str | None = None
    version: int | None = None
    warnings: list[str] = []


@dataclass(frozen=True)
class Download:
    """An export on disk. Its `id` is what a later pull gives as `since`."""

    id: int
    folder: Path
    files: list[ExportFile]
    stats: dict[str, Any]
    dataset: str | None = None
    version: int | None = None
    warnings: tuple[str, ...] = ()

    @property
    def path(self) -> Path:
        """The main file."""
        return self.folder / self.files[0].name


class Updated(Struct):
    changed: int
    unknown: list[str]  # ids that no trace has
