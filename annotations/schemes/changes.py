"""What a new version of a configuration means for the answers that exist."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, TypeVar

from annotations.schemes.base import Scheme
from annotations.schemes.likert import Likert
from annotations.schemes.matching import Roster
from annotations.schemes.outcome import Outcome
from annotations.schemes.outline import Outline
from annotations.schemes.steps import StepScheme
from annotations.schemes.stored import StoredAnswer, details_in

T = TypeVar("T")
Subject = Literal["scheme", "label", "option", "category"]
Action = Literal["renamed", "rescored", "restored", "removed", "mode", "scale", "displaced"]
# A thing that an answer can use: its kind, its scheme's name, and its own name.
Use = tuple[Subject, str, str]


@dataclass(frozen=True)
class Change:
    """`scheme` and `name` are those from before the change."""

    subject: Subject
    scheme: str
    name: str
    action: Action
    to: str = ""  # the new name, score, mode or size
    guessed: bool = False  # taken for a rename only because it stands in the same place

    @property
    def carried(self) -> bool:
        """Whether earlier answers will read as if they had been given under the new version."""
        return self.action in ("renamed", "rescored", "restored")

    @property
    def use(self) -> Use:
        return self.subject, self.scheme, self.name


def changes_between(old: Outline, new: Outline) -> Iterator[Change]:
    for key in old.schemes.in_order:
        scheme = old.schemes.known[key].name
        yield from _of_item("scheme", scheme, old.schemes, new.schemes, key)
        if new.schemes.known[key].place is None:
            continue
        yield from _of_settings(scheme, old.scheme(key), new.scheme(key))
        for kind in (StepScheme, Outcome):
            if old.first(kind) == key != new.first(kind):
                yield Change("scheme", scheme, scheme, "displaced")
        if key in old.labels:
            yield from _of_list("label", scheme, old.labels[key], new.labels[key])
            yield from _of_list("category", scheme, old.categories[key], new.categories[key])
            for before, after in zip(old.labels[key].known, new.labels[key].known, strict=False):
                was, now = before.entry.item, after.entry.item
                if (was.score, was.polarity) != (now.score, now.polarity):
                    polarity = ("neutral", "positive", "negative")[now.polarity]
                    to = f"{now.score:g}" + (
                        f", {polarity}" if was.polarity != now.polarity else ""
                    )
                    yield Change("label", scheme, before.name, "rescored", to)
        if key in old.options:
            yield from _of_list("option", scheme, old.options[key], new.options[key])


def _of_list(subject: Subject, scheme: str, old: Roster[T], new: Roster[T]) -> Iterator[Change]:
    for identity in old.in_order if new is not old else ():
        yield from _of_item(subject, scheme, old, new, identity)


def _of_item(
    subject: Subject, scheme: str, old: Roster[T], new: Roster[T], identity: int
) -> Iterator[Change]:
    before, after = old.known[identity], new.known[identity]
    if after.place is None:
        if before.place is not None:
            yield Change(subject, scheme, before.name, "removed")
    elif before.place is None:
        yield Change(subject, scheme, before.name, "restored", after.name)
    elif before.name != after.name:
        yield Change(subject, scheme, before.name, "renamed", after.name, after.guessed)


def _of_settings(name: str, old: Scheme, new: Scheme) -> Iterator[Change]:
    if isinstance(old, StepScheme) and isinstance(new, StepScheme) and old.mode != new.mode:
        yield Change("scheme", name, name, "mode", new.mode)
    if isinstance(old, Likert) and isinstance(new, Likert) and old.size != new.size:
        yield Change("scheme", name, name, "scale", str(new.size))


def uses_in(answer: StoredAnswer) -> set[Use]:
    uses: set[Use] = set()
    for scheme, part in answer.items():
        uses.add(("scheme", scheme, scheme))
        for detail in details_in(part).values():
            uses.add(("label", scheme, detail.get("label") or ""))
            uses.add(("category", scheme, detail.get("error_category", "")))
        if "label" in part:
            uses.add(("option", scheme, part["label"]))
        elif "mode" not in part and "labels" in part:
            uses.update(("option", scheme, value) for value in part["labels"])
    return uses
