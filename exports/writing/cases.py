"""What an export is made from, whether it comes from the database or from a file."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any

import msgspec

from annotations.schemes.stored import StepDetail, StoredAnswer, StoredEdit, edits_in
from traceformats.trace import Trace

_TRACE = msgspec.json.Decoder(Trace)


class ExportedLabels(msgspec.Struct):
    """An annotation in the terms of every scheme. The lists go by step."""

    labels: list[str | None] = []
    scores: list[float | None] = []
    polarities: list[int | None] = []
    first_error: int | None = None
    outcome: str | None = None

    @property
    def has_steps(self) -> bool:
        return any(polarity is not None for polarity in self.polarities)

    @property
    def is_complete(self) -> bool:
        return bool(self.polarities) and None not in self.polarities


@dataclass(slots=True)
class Mark:
    """One annotation, as it stood when the snapshot was taken."""

    source: str
    kind: str
    content: StoredAnswer  # like `verdict`, in the names and scores of the export's version
    verdict: ExportedLabels
    counts: bool = True
    final: bool = False
    reason: str = ""
    suggestion_shown: bool = False
    labeled_at: datetime | None = None
    scheme_version: int | None = None
    # The panel's label for a trace that has no final one.
    fills: bool = False
    revision: int | None = None  # tells a `since` export whether it has changed
    # The answer as it was given under `scheme_version`, if `content` differs from that.
    as_given: StoredAnswer | None = None

    @property
    def edits(self) -> list[StoredEdit]:
        return [edit for shape in self.content.values() for edit in edits_in(shape)]

    def details(self, index: int) -> StepDetail:
        """A step's note, error category and cause."""
        for shape in self.content.values():
            if "step_details" in shape:
                return shape["step_details"].get(str(index), {}).copy()
        return {}


@dataclass
class ExportedTrace:
    """A trace with its annotations, oldest first."""

    id: str
    task_key: int
    # The trace as JSON. Bodies stay compressed, or on disk, until a format needs them.
    read: Callable[[], bytes]
    read_images: Callable[[list[str]], dict[str, bytes]]
    marks: list[Mark] = field(default_factory=list)
    status: str = "open"
    purpose: str = "work"
    earlier: "Earlier | None" = None
    fate: str = ""  # kept by the ledger
    pk: int = 0  # in the database, if it comes from there
    size: int = 0  # about how many bytes `read` gives

    @cached_property
    def trace(self) -> Trace:
        return _TRACE.decode(self.read())

    def forget(self) -> None:
        """Frees the memory of `trace`, which is read again if it is needed."""
        vars(self).pop("trace", None)


@dataclass
class Earlier:
    """A trace as the export named by `since` saw it."""

    case: ExportedTrace
    narrowing: dict[str, Any]  # see `Options.narrowing`
    was_first: bool


@dataclass(slots=True)
class Row:
    """A trace with one annotation that was chosen for the export."""

    case: ExportedTrace
    mark: Mark
    is_new: bool = True
    counted: bool = False  # kept by the ledger
    is_final: bool = False  # it stands for the trace, and not for one source
    was_rendered: bool = False  # as a side of a pair, so what it loses has been counted

    @property
    def trace(self) -> Trace:
        return self.case.trace

    @property
    def verdict(self) -> ExportedLabels:
        return self.mark.verdict

    @property
    def origin(self) -> str:
        mark = self.mark
        if mark.fills:
            return "panel"
        if mark.kind == "adjudication":
            return "adjudicated"
        return "agreed" if mark.final and mark.kind in ("human", "consensus") else mark.kind

    def provenance(self, prefix: str = "") -> dict[str, str]:
        return {f"{prefix}source": self.mark.source, f"{prefix}origin": self.origin}
