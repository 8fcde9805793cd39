"""Which of a trace's annotations an export takes."""

from datetime import date

from exports.writing.cases import ExportedLabels, ExportedTrace, Mark, Row
from exports.writing.options import ALL, EVERYTHING, FINAL, Options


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
    return [Row(case, mark, _is_new(case, mark, options, is_final)) for mark in marks]


def _votes(case: ExportedTrace) -> list[Mark]:
    # Answers to gold never count, yet they are what someone who asks for gold is after.
    work = case.purpose == "work"
    return [mark for mark in case.marks if mark.kind == "human" and (mark.counts or not work)]


def _named(case: ExportedTrace, labels: str) -> list[Mark]:
    if labels == ALL:
        return _votes(case)
    if labels == EVERYTHING:
        in_force = [mark for mark in case.marks if mark.kind != "consensus" or mark.final]
        return in_force or [Mark("", "", {}, ExportedLabels(), counts=False, known=case.known)]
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
    final = [mark for mark in case.marks if mark.final or mark.fills]
    if final or case.status == "final":
        return final
    if case.status == "open" and not _votes(case):
        return []
    raise LeftOut("unedited" if edits else case.status)


def _passes(case: ExportedTrace, mark: Mark, options: Options, is_final: bool) -> bool:
    behind = [mark, *_votes(case)] if is_final else [mark]
    if options.labeler and all(one.source != options.labeler for one in behind):
        return False
    if not (options.from_ or options.to):
        return True
    days = [one.labeled_at.date() for one in behind if one.labeled_at]
    return bool(days) and (options.from_ or date.min) <= max(days) <= (options.to or date.max)


def _is_new(case: ExportedTrace, mark: Mark, options: Options, is_final: bool) -> bool:
    if is_final:
        return not mark.was_final
    return not mark.known or (options.labels == EVERYTHING and mark.final != mark.was_final)
