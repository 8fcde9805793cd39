"""The shapes in which answers are stored, sent over REST and exported."""

from typing import Literal, NotRequired, TypedDict, final


class StepDetail(TypedDict, total=False):
    label: str | None  # None where a step has a note and no label
    error_category: str
    notes: str
    caused_by: int  # the error that this step's label was filled in from


@final
class StoredFirstError(TypedDict):
    mode: Literal["first_error"]
    first_error_step: int | None  # None: no error
    total_steps: int
    labels: list[int]
    step_details: NotRequired[dict[str, StepDetail]]


@final
class StoredPerStep(TypedDict):
    mode: Literal["per_step"]
    total_steps: int
    labels: list[float | None]  # scores, with None where a step is unrated
    cumulative_score: float
    step_details: dict[str, StepDetail]


class StoredEdit(TypedDict):
    step_index: int | None  # None: the final answer
    field: str
    original_text: str
    edited_text: str
    edit_distance_chars: int
    edit_distance_words: int
    reason: str


@final
class StoredEdits(TypedDict):
    edits: list[StoredEdit]


@final
class StoredChoice(TypedDict):
    label: str


@final
class StoredChoices(TypedDict):
    labels: list[str]


@final
class StoredPoint(TypedDict):
    value: int


@final
class StoredText(TypedDict):
    text: str


StoredSteps = StoredFirstError | StoredPerStep
StoredQuestion = StoredChoice | StoredChoices | StoredPoint | StoredText
# One scheme's part of an answer.
Stored = (
    StoredFirstError
    | StoredPerStep
    | StoredEdits
    | StoredChoice
    | StoredChoices
    | StoredPoint
    | StoredText
)
# A whole answer, by scheme name.
StoredAnswer = dict[str, Stored]


def details_in(part: Stored | None) -> dict[str, StepDetail]:
    return part["step_details"] if part and "step_details" in part else {}


def edits_in(part: Stored | None) -> list[StoredEdit]:
    return part["edits"] if part and "edits" in part else []


def notes_in(answer: StoredAnswer) -> list[tuple[int | None, str]]:
    """The free texts of an answer, each with its step if it has one."""
    found: list[tuple[int | None, str]] = []
    for part in answer.values():
        found += ((int(step), d.get("notes", "")) for step, d in details_in(part).items())
        found += ((edit["step_index"], edit["reason"]) for edit in edits_in(part))
        if "text" in part:
            found.append((None, part["text"]))
    return [(step, text) for step, text in found if text]
