"""Which of a trace's annotations an export takes."""

from collections.abc import Callable
from datetime import date

from exports.writing.cases import ExportedLabels, ExportedTrace, Mark, Row
from exports.writing.options import ALL, EVERYTHING, FINAL, Options

Chooser = Callable[[ExportedTrace, Options], list[Row]]


class LeftOut(Exception):
    """Its argument is one of the ledger's reasons."""


def choose(
    case: ExportedTrace, options: Options, *, edits: bool, adjudicate_edits: bool
) -> list[Row]:
    """With `edits`, those that count stand in for the final label. Raises `LeftOut`."""
    if options.labels != FINAL:
        marks = _named(case, options.labels)
    elif edits:
        marks = _editors(case, adjudicate_edits)
    else:
        marks = []
    # A final label speaks for all who voted; any other annotation only for its own source.
    is_final = options.labels == FINAL and not marks
    if is_final:
        marks = _final(case, edits)
    if not marks:
        raise LeftOut("unlabeled")
    marks = [mark for mark in marks if _passes(case, mark, options, is_final)]
    if not marks:
        raise LeftOut("filtered")
    return [Row(case, mark, is_final=is_final) for mark in marks]


def _votes(case: ExportedTrace) -> list[Mark]:
    # Answers to gold never count, yet they are what someone who asks for gold is after.
    work = case.purpose == "work"
    return [mark for mark in case.marks if mark.kind == "human" and (mark.counts or not work)]


def _named(case: ExportedTrace, labels: str) -> list[Mark]:
    if labels == ALL:
        return _votes(case)
    if labels == EVERYTHING:
        in_force = [mark for mark in case.marks if mark.kind != "consensus" or mark.final]
        return in_force or [Mark("", "", {}, ExportedLabels(), counts=False)]
    return [mark for mark in case.marks if mark.source == labels][:1]


def _editors(case: ExportedTrace, adjudicate_edits: bool) -> list[Mark]:
    if case.status == "flagged":
        raise LeftOut("flagged")
    for mark in case.marks:
        if mark.final and mark.kind == "adjudication":
            # A decision about step labels alone says nothing against the labelers' rewrites.
            about_labels = mark.verdict.has_steps or mark.verdict.outcome
            if mark.edits or adjudicate_edits or not about_labels:
                return [mark] if mark.edits else []
    return [mark for mark in _votes(case) if mark.edits]


def _final(case: ExportedTrace, edits: bool) -> list[Mark]:
    final = [mark for mark in case.marks if mark.final or _may_fill(case, mark)]
    if final or case.status == "final":
        return final
    if case.status == "open" and not _votes(case):
        return []
    raise LeftOut("unedited" if edits else case.status)


def _may_fill(case: ExportedTrace, mark: Mark) -> bool:
    """The panel stands in for people. It never settles their dispute or overrules a vote."""
    if not mark.fills or case.status != "open":
        return False
    for vote in _votes(case):
        theirs, ours = vote.verdict, mark.verdict
        pairs = [*zip(theirs.labels, ours.labels, strict=False), (theirs.outcome, ours.outcome)]
        if any(one and other and one != other for one, other in pairs):
            return False
    return True


def _passes(case: ExportedTrace, mark: Mark, options: Options, is_final: bool) -> bool:
    behind = [mark, *_votes(case)] if is_final else [mark]
    if options.labeler and all(one.source != options.labeler for one in behind):
        return False
    if not (options.from_ or options.to):
        return True
    days = [one.labeled_at.date() for one in behind if one.labeled_at]
    return bool(days) and (options.from_ or date.min) <= max(days) <= (options.to or date.max)
