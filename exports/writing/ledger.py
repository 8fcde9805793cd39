"""What became of every trace."""

import hashlib
from array import array
from collections import Counter
from collections.abc import Callable
from typing import Any

import msgspec

from exports.writing import translatable as _
from exports.writing.cases import ExportedTrace, Row

EXPORTED = "exported"
SIDES = TRAIN, VALIDATION, TEST = ("train", "validation", "test")
# What is noted of each annotation in the files. `side` is a place in `SIDES`.
HELD = ("trace_pk", "task_key", "side", "digest")
REASONS = {
    "gold": _("Gold, practice or test traces"),
    "filtered": _("Outside the filters"),
    "excluded": _("Its task is on the list of tasks to exclude"),
    "not_certified": _("Not covered by the certificate"),
    "unchanged": _("Not changed since the earlier export"),
    "unlabeled": _("Not labeled yet"),
    "open": _("Still waiting for votes"),
    "disputed": _("Disputed, and waiting for a reviewer's decision"),
    "flagged": _("Flagged, and waiting for a lead"),
    "deleted": _("Deleted while the export ran"),
    "no_step_labels": _("No step has a label that this format can use"),
    "incomplete": _("Some steps have no label, so the result is unknown"),
    "unpaired": _(
        "Not in a pair: its score is too close to the others of its task, or the task already "
        "has the most pairs allowed"
    ),
    "no_patch": _("The trace has no patch"),
    "unedited": _("Nobody edited it"),
    "no_usable_edit": _("Its edits are all in parts that this format does not include"),
    "has_error": _("Not edited, and it has an error or a step without a label"),
    "panel_in_test": _("Labeled by the panel, but validation and test take only people's labels"),
    "too_long": _("Each of its rows is over 1 MB, too long for JSON Lines"),
}


class Ledger:
    """Each trace has exactly one fate, so the counts add up whatever a format does."""

    def __init__(self) -> None:
        self.fates: Counter[str] = Counter()
        self.origins: Counter[str] = Counter()
        self.versions: set[int] = set()
        self.held = array("q")
        self.takes_digests = False
        # Called after each row of a trace but its first, and may raise to end the export there.
        self.on_further_row: Callable[[], None] = lambda: None

    def leave(self, case: ExportedTrace, reason: str) -> None:
        """A trace of which any row was used stays exported."""
        if case.fate == EXPORTED:
            return
        if case.fate:
            self.fates[case.fate] -= 1
        case.fate = reason
        self.fates[reason] += 1

    def use(self, *rows: Row, side: str = TRAIN) -> None:
        further = any(row.counted for row in rows)
        for row in rows:
            self.leave(row.case, EXPORTED)
            if not row.counted and row.mark.kind:
                row.counted = True
                self.origins[row.origin] += 1
                if row.mark.scheme_version is not None:
                    self.versions.add(row.mark.scheme_version)
                digest = _digest(row) if self.takes_digests else 0
                self.held.extend((row.case.pk, row.case.task_key, SIDES.index(side), digest))
        if further:
            self.on_further_row()

    def summary(self) -> dict[str, Any]:
        always = dict.fromkeys(("adjudicated", "agreed", "reference"), 0)
        return {
            "traces": self.fates.total(),
            "exported": self.fates[EXPORTED],
            "left_out": {reason: self.fates[reason] for reason in REASONS if self.fates[reason]},
            "labels": always | dict(sorted(self.origins.items())),
        }


def _digest(row: Row) -> int:
    """Equal for equal labels and edits, whoever gave them."""
    edits = [(edit["step_index"], edit["field"], edit["edited_text"]) for edit in row.mark.edits]
    said = msgspec.json.encode((row.verdict, edits))
    return int.from_bytes(hashlib.blake2b(said, digest_size=8).digest(), signed=True)
