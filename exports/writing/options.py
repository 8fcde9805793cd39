"""The options of exports. Their titles and descriptions are also the export page's form."""

from datetime import date
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import (
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    model_validator,
)

from exports.writing import translatable as _
from traceformats.steptext import as_text

FINAL, ALL, EVERYTHING = "final", "all", "everything"
MAX_PAIRS_PER_TASK = 10_000
# A manifest lists any other option only where it is set, so that an export from before that
# option existed is still rebuilt to the same bytes.
_ALWAYS_LISTED = {
    *("labels", "trace_id", "task_id", "agent_model", "metadata", "labeler", "from", "to", "since"),
    *("fill_confidence", "names", "gold", "neutral", "min_score_gap", "score", "pairs", "seed"),
    *("max_pairs_per_task", "container", "split", "reasoning", "whole_traces"),
}

Name = Annotated[str, StringConstraints(max_length=500, pattern=r"^[^\x00]*$")]
Names = Annotated[
    list[Name],
    Field(max_length=10_000),
    BeforeValidator(lambda value: [value] if isinstance(value, str | int) else value),
]


class OptionError(ValueError):
    def __init__(self, errors: dict[str, str]) -> None:
        super().__init__(" ".join(f"{name}: {text}" for name, text in errors.items()))
        self.errors = errors


class Options(BaseModel):
    model_config = ConfigDict(
        extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True, serialize_by_alias=True
    )

    labels: Name = Field(FINAL, title=_("Labels"), min_length=1)
    search: str = Field("", title=_("Only traces that match"), max_length=2000)
    batch: int | None = Field(None, title=_("Batch"), ge=1, lt=2**63)
    trace_id: Names = Field(
        [], title=_("Trace ids"), validation_alias=AliasChoices("trace_id", "id")
    )
    task_id: Names = Field([], title=_("Task ids"))
    exclude_tasks: Names = Field(
        [],
        title=_("Tasks to exclude"),
        description=_("Task ids, such as a benchmark's. For a task without an id, give its text."),
    )
    agent_model: Names = Field([], title=_("Agent models"))
    metadata: dict[Name, Annotated[Name, BeforeValidator(as_text)]] = Field({}, title=_("Metadata"))
    labeler: Name | None = Field(None, title=_("Labeler"))
    from_: date | None = Field(None, alias="from", title=_("Labeled from"))
    to: date | None = Field(None, title=_("Labeled until"))
    since: int | None = Field(None, title=_("Only what changed since this export"), ge=1, lt=2**63)
    fill_confidence: float | None = Field(
        None,
        title=_("Fill with the panel's labels"),
        description=_(
            "Enter a confidence from 0 to 1. Open traces get the panel's labels where it is at "
            "least this sure; 0 takes them all. Leave it empty to export no labels of the panel."
        ),
        ge=0,
        le=1,
    )
    certified: bool = Field(
        False,
        title=_("Certified labels"),
        description=_(
            "The traces for which the project's accuracy target is proven, with people's labels "
            "and the panel's. The manifest holds the certificate."
        ),
    )
    names: bool = Field(False, title=_("Show labelers' names"))
    gold: bool = Field(False, title=_("Include gold, practice and test traces"))

    @classmethod
    def read(cls, given: dict[str, Any]) -> Self:
        """Raises `OptionError`."""
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            known = ", ".join(field.alias or name for name, field in cls.model_fields.items())
            unknown = f"There is no such option. This format takes: {known}."
            raise OptionError(
                {
                    str(fault["loc"][0]) if fault["loc"] else "options": (
                        unknown
                        if fault["type"] == "extra_forbidden"
                        else fault["msg"].removeprefix("Value error, ") + "."
                    )
                    for fault in error.errors()
                }
            ) from None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.from_ and self.to and self.from_ > self.to:
            raise ValueError("The first day comes after the last")
        if self.fill_confidence is not None and self.labels != FINAL:
            raise ValueError("The panel's labels can be added only to an export of final labels")
        others = (self.labels != FINAL, self.fill_confidence is not None, self.gold, self.since)
        if self.certified and any(others):
            raise ValueError(
                "A certified export holds exactly the certified labels. Leave out the options "
                "labels, fill_confidence, gold and since"
            )
        return self

    @property
    def listed(self) -> dict[str, Any]:
        """As the manifest has them."""
        given = _ALWAYS_LISTED | set(self.model_dump(exclude_defaults=True))
        return {name: v for name, v in self.model_dump(mode="json").items() if name in given}

    @property
    def narrowing(self) -> dict[str, Any]:
        """The filters that choose among a trace's annotations, as JSON values."""
        return self.model_dump(mode="json", include={"labeler", "from_", "to"}, exclude_none=True)

    def narrowed_to(self, narrowing: dict[str, Any]) -> Self:
        if narrowing == self.narrowing:
            return self
        other = Options.model_validate(narrowing)
        return self.model_copy(
            update={"labeler": other.labeler, "from_": other.from_, "to": other.to}
        )

    @property
    def marks_origin(self) -> bool:
        """Whether rows have to say whose labels they hold."""
        return self.labels != FINAL or self.fill_confidence is not None or self.certified


class LabeledStep(NamedTuple):
    number: int
    text: str
    good: bool


class Binary(Options):
    neutral: Literal["positive", "negative", "skip"] = Field(
        "positive",
        title=_("Neutral steps"),
        description=_("A step without a label is kept as context for the next step."),
    )

    def is_good(self, polarity: int | None) -> bool | None:
        if polarity == 0:
            return {"positive": True, "negative": False, "skip": None}[self.neutral]
        return None if polarity is None else polarity > 0

    def labeled_steps(self, polarities: list[int | None], texts: list[str]) -> list[LabeledStep]:
        """A step without a label opens the text of the next that has one."""
        steps, start = [], 0
        for index, polarity in enumerate(polarities):
            if (good := self.is_good(polarity)) is not None:
                steps.append(LabeledStep(index, "\n".join(texts[start : index + 1]), good))
                start = index + 1
        return steps


class Paired(Options):
    min_score_gap: float = Field(0.5, title=_("Smallest score difference in a pair"), ge=0)
    score: Literal["sum", "mean"] = Field(
        "sum", title=_("A trace's score"), description=_("A sum favours long traces.")
    )
    max_pairs_per_task: int = Field(
        100,
        title=_("Most pairs per task"),
        description=_("Pairs with the largest score difference are kept."),
        ge=1,
        le=MAX_PAIRS_PER_TASK,
    )


class Training(Options):
    container: Literal["jsonl", "parquet"] = Field("jsonl", title=_("File type"))
    split: float = Field(
        0,
        title=_("Share for the test split"),
        description=_("From 0 to 1, such as 0.1. Traces of one task stay in the same split."),
        ge=0,
        lt=1,
    )
    validation: float = Field(0, title=_("Share for the validation split"), ge=0, lt=1)
    seed: int = Field(0, title=_("Random seed for the split"), ge=0, lt=2**63)
    max_result_chars: int | None = Field(
        None,
        title=_("Longest tool result, in characters"),
        description=_("A longer result keeps its start and end, with a mark where it was cut."),
        ge=100,
        lt=2**31,
    )

    @model_validator(mode="after")
    def _leaves_some_to_train_on(self) -> Self:
        if self.split + self.validation >= 1:
            raise ValueError("The shares for validation and test must add up to less than 1")
        return self


class Stepwise(Options):
    """For formats whose row is one step with its history."""

    max_history_bytes: int | None = Field(
        None,
        title=_("Longest history, in bytes"),
        description=_(
            "A longer history keeps the task and the latest steps that fit, with a mark where it "
            "was cut. A token is about 4 bytes."
        ),
        ge=1000,
        lt=2**31,
    )


Reasoning = Annotated[
    Literal["field", "inline", "omit"],
    Field(
        title=_("Reasoning"),
        description=_(
            "Where the agent's reasoning goes. Some chat templates drop reasoning_content."
        ),
    ),
]


class Conversational(Training):
    reasoning: Reasoning = "field"


class Supervised(Conversational):
    whole_traces: bool = Field(False, title=_("Also include whole traces that have no error"))
