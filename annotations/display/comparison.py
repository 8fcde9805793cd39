"""Several answers to one trace, side by side: where they differ, and what they agree on."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

from annotations.display.opinions import Opinion, word_diff
from annotations.schemes import Config, Label, Scheme, StepScheme, StoredAnswer
from annotations.schemes.outcome import Outcome
from annotations.schemes.stored import StepDetail, Stored, details_in, edits_in
from annotations.schemes.trajectory_edit import TrajectoryEdit

Step = int | None  # None: the whole-trace questions and the final answer


@dataclass
class Cell:
    """What one person said at one place."""

    name: str
    labels: list[Label]
    remarks: list[dict[str, Any]]
    edits: list[dict[str, Any]]
    answers: list[tuple[str, str]]

    @property
    def is_empty(self) -> bool:
        return not (self.labels or self.remarks or self.edits or self.answers)


@dataclass
class Place:
    step: Step
    cells: list[Cell]
    differs: bool


def answers_under(config: Config, stored: StoredAnswer) -> StoredAnswer:
    """The parts of an answer that `config` asks for. Pass `rules.read(revision).content`."""
    parts = {scheme.name: config.answer_to(scheme, stored) for scheme in config.schemes}
    return {name: part for name, part in parts.items() if part is not None}


def places(config: Config, opinions: list[Opinion], total_steps: int) -> list[Place]:
    """Schemes that have been removed are compared too, since a dispute about one stays open."""
    asked = opinions[0].reading.config if opinions else config
    answers = [opinion.reading.content for opinion in opinions]
    differing: set[Step] = set()
    for scheme in asked.schemes:
        differing |= _differences(scheme, _parts(scheme, answers))
    columns = [_cells(opinion, total_steps) for opinion in opinions]
    found = []
    for step in (*range(total_steps), None):
        cells = [column[step] for column in columns]
        if step is not None or not all(cell.is_empty for cell in cells):
            found.append(Place(step, cells, step in differing))
    return found


def _cells(opinion: Opinion, total_steps: int) -> dict[Step, Cell]:
    config, content = opinion.reading.config, opinion.reading.content
    cells: dict[Step, Cell] = {s: Cell(opinion.name, [], [], [], []) for s in range(total_steps)}
    cells[None] = Cell(opinion.name, [], [], [], opinion.answers)
    for scheme in config.schemes:
        part = content.get(scheme.name)
        for edit in edits_in(part):
            diff = word_diff(edit["original_text"], edit["edited_text"])
            cells[edit["step_index"]].edits.append({**edit, "diff": diff})
        if part and "mode" in part and isinstance(scheme, StepScheme):
            labels, details = config.labels_for(scheme, part), details_in(part)
            for step, value in enumerate(scheme.values(part)):
                if label := labels.get(value or ""):
                    cells[step].labels.append(label)
                remark: dict[str, Any] = dict(details.get(str(step), {}))
                if part.get("first_error_step") == step:
                    remark["is_first_error"] = True
                if remark.keys() - {"label"}:
                    cells[step].remarks.append(remark)
    return cells


def _parts(scheme: Scheme, answers: list[StoredAnswer]) -> list[Stored]:
    return [answer[scheme.name] for answer in answers if scheme.name in answer]


def _differences(scheme: Scheme, parts: list[Stored]) -> set[Step]:
    """The places at which people decided differently under one scheme."""
    if isinstance(scheme, TrajectoryEdit):
        rewrites: list[dict[Step, set[Hashable]]] = [defaultdict(set) for _ in parts]
        for own, part in zip(rewrites, parts, strict=True):
            for edit in edits_in(part):
                own[edit["step_index"]].add((edit["field"], edit["edited_text"]))
        edited = {step for own in rewrites for step in own}
        return {step for step in edited if any(own[step] != rewrites[0][step] for own in rewrites)}
    if not isinstance(scheme, StepScheme):
        return {None} if any(part != parts[0] for part in parts) else set()
    picks = [part["first_error_step"] for part in parts if "first_error_step" in part]
    if len(picks) == len(parts):
        # The steps after a first error only follow from it, so the dispute is at the picks.
        return set(picks) - {None} if len(set(picks)) > 1 else set()
    columns = zip(*(scheme.values(part) for part in parts if "mode" in part), strict=True)
    return {step for step, values in enumerate(columns) if len(set(values) - {None}) > 1}


def agreed_answer(config: Config, votes: list[StoredAnswer], total_steps: int) -> dict[str, Any]:
    """What a reviewer starts from: everything on which the votes do not differ.

    `disputed_steps` and `disputed` tell the editor what it must not leave open or fill in.
    """
    answers = [answers_under(config, vote) for vote in votes]
    agreed: dict[str, Any] = {}
    for scheme in config.schemes:
        if not (parts := _parts(scheme, answers)):
            continue
        differing = _differences(scheme, parts)
        if isinstance(scheme, TrajectoryEdit):
            edits = [edit for edit in edits_in(parts[0]) if edit["step_index"] not in differing]
            agreed[scheme.name] = {"edits": edits}
        elif isinstance(scheme, StepScheme) and scheme.mode == "per_step":
            steps = range(total_steps)
            details = {str(s): _agreed_detail(parts, s) for s in steps if s not in differing}
            agreed[scheme.name] = {"step_details": {s: d for s, d in details.items() if d}}
            if differing:
                agreed[scheme.name]["disputed_steps"] = [s for s in steps if s in differing]
        elif not differing:
            agreed[scheme.name] = parts[0]
        elif isinstance(scheme, Outcome) and not scheme.is_required:
            agreed[scheme.name] = {"disputed": True}
    return agreed


def _agreed_detail(parts: list[Stored], step: int) -> StepDetail:
    said = (details_in(part).get(str(step), {}) for part in parts)
    detail = max(said, key=lambda one: (bool(one.get("label")), len(one))).copy()
    # A filled-in label becomes a set one, since the step that it followed from may be disputed.
    detail.pop("caused_by", None)
    return detail
