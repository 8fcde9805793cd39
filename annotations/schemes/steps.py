"""What the two modes of `process_reward` share: labels and shortcuts."""

from collections.abc import Iterator
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field

from annotations.schemes.base import (
    Color,
    FormerName,
    Name,
    Polarity,
    Scheme,
    Settings,
    Wording,
    distinct,
    sign,
)
from annotations.schemes.errors import ConfigError
from annotations.schemes.stored import StoredSteps

COLORS = {1: "#22c55e", 0: "#eab308", -1: "#ef4444"}
_POLARITIES = {"negative": -1, "neutral": 0, "positive": 1, "-1": -1, "0": 0, "1": 1, "+1": 1}
_NAMED_KEYS = {"arrowup", "arrowdown", "arrowleft", "arrowright", "space"}


def _polarity(value: Any) -> int:
    if str(value) not in _POLARITIES:
        raise ValueError("Choose one of: negative, neutral, positive")
    return _POLARITIES[str(value)]


def _key(value: Any) -> str:
    key = value.lower() if isinstance(value, str) else ""
    if key in _NAMED_KEYS or (len(key) == 1 and key not in "? "):
        return key
    raise ValueError("A shortcut is one character other than “?”, an arrow key or “space”")


Key = Annotated[str, BeforeValidator(_key)]


class Label(Settings):
    """One rating that a step can get."""

    value: Name
    score: float = Field(ge=-1e6, le=1e6)
    display_: Wording = Field("", alias="display")
    color_: Color | None = Field(None, alias="color")
    polarity_: Annotated[Polarity, BeforeValidator(_polarity)] | None = Field(
        None, alias="polarity"
    )
    definition: Wording = ""
    offer_categories: bool | None = None
    renamed_from: FormerName | None = None

    @property
    def display(self) -> str:
        return self.display_ or self.value.replace("_", " ").capitalize()

    @property
    def polarity(self) -> Polarity:
        return sign(self.score) if self.polarity_ is None else self.polarity_

    @property
    def color(self) -> str:
        return self.color_ or COLORS[self.polarity]

    @property
    def takes_category(self) -> bool:
        # A score cannot tell "partly correct" from "recovery", so the name has to.
        if self.offer_categories is None:
            return self.polarity < 0 or self.value.lower().startswith(("partial", "partly"))
        return self.offer_categories


class Shortcuts(Settings):
    """Any other key of this block is a label's value."""

    enabled: bool = True
    next_step: Key = "j"
    prev_step: Key = "k"


class StepScheme(Scheme):
    """A scheme that gives each step a label."""

    mode: Literal["first_error", "per_step"] = "first_error"
    target: Wording = "agentic_steps"
    steps_key: Name = "steps"
    step_text_key: Name = "action"
    keyboard_shortcuts: Shortcuts = Shortcuts()

    @property
    def labels(self) -> list[Label]:
        raise NotImplementedError

    def values(self, stored: StoredSteps) -> list[str | None]:
        """Each step's label value in a stored answer, of either mode."""
        if stored["mode"] == "first_error":
            return ["correct" if score > 0 else "incorrect" for score in stored["labels"]]
        details = stored["step_details"]
        return [details.get(str(i), {}).get("label") for i in range(stored["total_steps"])]

    @cached_property
    def by_value(self) -> dict[str, Label]:
        return {label.value: label for label in self.labels}

    @cached_property
    def keys(self) -> dict[str, str]:
        """Each label's shortcut: its own, or else the next free digit."""
        shortcuts = self.keyboard_shortcuts
        keys = {}
        for value, key in (shortcuts.model_extra or {}).items():
            if value in self.by_value:
                try:
                    keys[value] = _key(key)
                except ValueError as error:
                    raise ConfigError({f"keyboard_shortcuts.{value}": f"{error}."}) from None
        taken = [shortcuts.next_step, shortcuts.prev_step, *keys.values()]
        try:
            distinct(taken)
        except ValueError as error:
            raise ConfigError({"keyboard_shortcuts": f"The key {error}."}) from None
        free = (digit for digit in "1234567890" if digit not in taken)
        return keys | dict(zip((v for v in self.by_value if v not in keys), free, strict=False))

    def checked(self) -> Self:
        """Raises `ConfigError` for shortcuts that cannot work."""
        _ = self.keys
        return self

    def ignored(self) -> Iterator[str]:
        used = {f"keyboard_shortcuts.{value}" for value in self.by_value}
        return (place for place in super().ignored() if place not in used)

    def describe(self) -> dict[str, Any]:
        shortcuts = self.keyboard_shortcuts
        return super().describe() | {
            "mode": self.mode,
            "shortcuts": shortcuts.model_dump(include={"enabled", "next_step", "prev_step"}),
            "labels": [
                {
                    "value": label.value,
                    "display": label.display,
                    "color": label.color,
                    "score": label.score,
                    "polarity": label.polarity,
                    "takes_category": label.takes_category,
                    "key": self.keys.get(label.value),
                }
                | ({"tooltip": label.definition} if label.definition else {})
                for label in self.labels
            ],
        }


def step_index(key: str, total: int) -> int | None:
    """The step that a key of `step_details` names, if the trace has it."""
    if key.isascii() and key.isdigit() and len(key) < 10 and key == str(int(key)):
        return int(key) if int(key) < total else None
    return None


def no_such_step(total: int) -> str:
    return f"No such step: this trace has {total}, counted from 0."
