"""What the whole-trace questions share."""

from typing import Any, cast

from pydantic import Field, field_validator, model_validator

from annotations.schemes.base import FormerName, Name, Scheme, Settings, Wording, distinct
from annotations.schemes.errors import AnswerError
from annotations.schemes.stored import StoredQuestion
from traceformats.trace import Trace


class Requirement(Settings):
    required: bool = False


class Question(Scheme):
    """A scheme with one value for the whole trace, stored under `answer_key`."""

    required: bool = False
    label_requirement: Requirement = Requirement()

    @property
    def is_required(self) -> bool:
        if "required" in self.label_requirement.model_fields_set:
            return self.label_requirement.required
        return self.required

    def clean(self, value: Any) -> Any:
        """The value to store. Raises ValueError with a message for the labeler."""
        raise NotImplementedError

    def derive(self, answer: Any, trace: Trace, *, partial: bool) -> StoredQuestion | None:
        key = self.answer_key
        if answer is not None and (not isinstance(answer, dict) or set(answer) - {key}):
            raise AnswerError({"": f'Answer as {{"{key}": …}}.'})
        value = (answer or {}).get(key)
        if value is None or value == [] or (isinstance(value, str) and not value.strip()):
            if self.is_required and not partial:
                raise AnswerError({key: "Answer this question."})
            return None
        try:
            return cast(StoredQuestion, {key: self.clean(value)})
        except ValueError as error:
            raise AnswerError({key: str(error)}) from None

    def describe(self) -> dict[str, Any]:
        return super().describe() | {"required": self.is_required, "answer_key": self.answer_key}


class Option(Settings):
    name: Name
    displayed_label: Wording = ""
    tooltip: Wording = ""
    renamed_from: FormerName | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_bare_name(cls, data: Any) -> Any:
        return {"name": data} if isinstance(data, str) else data


class Choice(Question):
    """A question with a list of options."""

    labels: list[Option] = Field(min_length=1, max_length=200)

    @field_validator("labels")
    @classmethod
    def _distinct(cls, labels: list[Option]) -> list[Option]:
        distinct(option.name for option in labels)
        return labels

    @property
    def values(self) -> list[str]:
        return [option.name for option in self.labels]

    def describe(self) -> dict[str, Any]:
        options = [
            {"value": o.name, "display": o.displayed_label or o.name, "tooltip": o.tooltip}
            for o in self.labels
        ]
        return super().describe() | {"options": options}
