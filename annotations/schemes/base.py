"""What every scheme has in common."""

import re
from collections.abc import Iterable, Iterator
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from annotations.schemes.stored import Stored
from traceformats.trace import Labels, Trace

Polarity = Literal[-1, 0, 1]

MAX_NOTE_LENGTH = 20_000


def _color(value: Any) -> str:
    if isinstance(value, str) and re.fullmatch(r"#([0-9a-fA-F]{3}){1,2}", value):
        return value
    raise ValueError('Write a colour in quotes, such as "#22c55e"')


Color = Annotated[str, BeforeValidator(_color)]
Name = Annotated[str, Field(min_length=1, max_length=100, pattern=r"^[^\x00-\x1f]*$")]
# The name that something had before, or "" to say that it is new.
FormerName = Annotated[str, Field(max_length=200)]
Wording = Annotated[str, Field(max_length=2000)]
Note = Annotated[str, Field(max_length=MAX_NOTE_LENGTH)]


def sign(score: float) -> Polarity:
    return 1 if score > 0 else -1 if score < 0 else 0


def distinct(values: Iterable[str]) -> None:
    seen = set()
    for value in values:
        if value in seen:
            raise ValueError(f"“{value}” appears twice")
        seen.add(value)


def one_of(values: Iterable[str]) -> str:
    return f"Choose one of: {', '.join(values)}."


class Settings(BaseModel):
    """A block of the configuration. Unknown keys are kept, so that they can be listed."""

    model_config = ConfigDict(extra="allow", frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _skip_blank_keys(cls, data: Any) -> Any:
        # An unquoted colour reads as blank, because "#" starts a comment: that one is refused.
        if not isinstance(data, dict):
            return data
        return {k: v for k, v in data.items() if v is not None or str(k).endswith("color")}

    def ignored(self) -> Iterator[str]:
        """The places of the keys that mean nothing here."""
        yield from self.model_extra or {}
        for name in type(self).model_fields:
            value = getattr(self, name)
            if isinstance(value, Settings):
                yield from (f"{name}.{place}" for place in value.ignored())
            elif isinstance(value, list):
                for index, item in enumerate(value):
                    if isinstance(item, Settings):
                        yield from (f"{name}.{index}.{place}" for place in item.ignored())


class Answer(BaseModel):
    """What a person sends. A misspelt key is refused, since dropping it would lose work."""

    model_config = ConfigDict(extra="forbid", strict=True)


class Scheme(Settings):
    """One thing that labelers are asked about a trace."""

    # The key of this scheme's answer that holds a person's decision.
    answer_key: ClassVar[str]

    annotation_type: str
    name: Name
    description: Wording = ""
    renamed_from: FormerName | None = None

    def derive(self, answer: Any, trace: Trace, *, partial: bool) -> Stored | None:
        """The stored shape of an answer, or None where there is nothing to store.

        `answer` is None when the scheme was left out. Raises `AnswerError` or pydantic's
        `ValidationError`, with places inside the answer.
        """
        raise NotImplementedError

    def from_labels(self, labels: Labels, trace: Trace) -> Stored | None:
        """The stored shape of labels that came in a file."""
        return None

    def warnings(self, stored: Stored, trace: Trace) -> dict[str, str]:
        """What is doubtful in an answer without being wrong, by place."""
        return {}

    def describe(self) -> dict[str, Any]:
        """What the browser needs to draw the controls."""
        return {"type": self.annotation_type, "name": self.name, "description": self.description}
