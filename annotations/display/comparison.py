"""Several answers to one trace, side by side: where they differ, and what they agree on."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from annotations.display.opinions import Opinion, word_diff
from annotations.schemes import Config, Label, Scheme, StepScheme
from annotations.schemes.trajectory_edit import TrajectoryEdit

Stored = dict[str, Any]


@dataclass
class Cell:
    """What one person said at one place."""

    name: str
    labels: list[Label]
    remarks: list[Stored]
    edits: list[Stored]
    answers: list[tuple[str, str]]

    @property
    def is_empty(self) -> bool:
        return not (self.labels or self.remarks or self.edits or self.answers)


@dataclass
class Place:
    step: int | None  # None: the whole-trace questions and the final answer
    cells: list[Cell]
    differs: bool


def answers_under(config: Config, stored: Stored) -> Stored:
    """An annotation under today's scheme names, whichever version it was made with."""
    parts = {scheme.name: config.answer_to(scheme, stored) for scheme in config.schemes}
    return {name: part for name, part in parts.items() if part is not None}


def places(config: Config, opinions: list[Opinion], total_steps: int) -> list[Place]:
    answers = [answers_under(config, o.annotation.current.content) for o in opinions]
    found = []
    for step in (*range(total_steps), None):
        cells = [_cell(opinion, step) for opinion in opinions]
        differs = any(len(_stances(scheme, answers, step)) > 1 for scheme in config.schemes)
        if step is not None or not all(cell.is_empty for cell in cells):
            found.append(Place(step, cells, differs))
    return found


def _cell(opinion: Opinion, step: int | None) -> Cell:
    revision = opinion.annotation.current
    cell = Cell(opinion.name, [], [], [], opinion.answers if step is None else [])
    for scheme in revision.version.config.schemes:
        part = revision.content.get(scheme.name)
        if part and isinstance(scheme, TrajectoryEdit):
            cell.edits += [
                edit | {"diff": word_diff(edit["original_text"], edit["edited_text"])}
                for edit in _edits_at(part, step)
            ]
        elif part and isinstance(scheme, StepScheme) and step is not None:
            if label := scheme.by_value.get(scheme.values(part)[step] or ""):
                cell.labels.append(label)
            detail = part.get("step_details", {}).get(str(step), {})
            if "first_error_step" in part and part["first_error_step"] == step:
                detail = detail | {"is_first_error": True}
            if detail.keys() - {"label"}:
                cell.remarks.append(detail)
    return cell


def _edits_at(part: Stored, step: int | None) -> list[Stored]:
    return [edit for edit in part["edits"] if edit["step_index"] == step]


def _parts(scheme: Scheme, answers: Iterable[Stored]) -> list[Stored]:
    return [answer[scheme.name] for answer in answers if scheme.name in answer]


def _stances(scheme: Scheme, answers: list[Stored], step: int | None) -> set[Any]:
    """The different things that people decided under one scheme at one place."""
    parts = _parts(scheme, answers)
    if isinstance(scheme, TrajectoryEdit):
        return {
            frozenset((e["field"], e["edited_text"]) for e in _edits_at(p, step)) for p in parts
        }
    if not isinstance(scheme, StepScheme):
        return {repr(part) for part in parts} if step is None else set()
    if step is None:
        return set()
    if scheme.mode == "first_error":
        # The steps after a first error only follow from it, so the dispute is at the picks.
        return {part.get("first_error_step") == step for part in parts}
    return {scheme.values(part)[step] for part in parts} - {None}


def agreed_answer(config: Config, votes: list[Stored], total_steps: int) -> Stored:
    """What a reviewer starts from: everything on which the votes do not differ."""
    answers = [answers_under(config, vote) for vote in votes]
    agreed: Stored = {}
    for scheme in config.schemes:
        parts = _parts(scheme, answers)
        steps = [s for s in (*range(total_steps), None) if len(_stances(scheme, answers, s)) < 2]
        if not parts:
            continue
        if isinstance(scheme, TrajectoryEdit):
            agreed[scheme.name] = {"edits": [e for s in steps for e in _edits_at(parts[0], s)]}
        elif isinstance(scheme, StepScheme) and scheme.mode == "per_step":
            said = {str(s): [p.get("step_details", {}).get(str(s)) for p in parts] for s in steps}
            details = {s: max(filter(None, ds), key=len) for s, ds in said.items() if any(ds)}
            agreed[scheme.name] = {"step_details": {s: _own(d) for s, d in details.items()}}
        elif len(steps) > total_steps:
            agreed[scheme.name] = parts[0]
    return agreed


def _own(detail: Stored) -> Stored:
    """A filled-in label becomes a set one, since the step that it followed from may be disputed."""
    return {key: value for key, value in detail.items() if key != "caused_by"}
