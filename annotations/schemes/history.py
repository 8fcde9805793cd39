"""Reading an answer that was given under one version of a configuration under another."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TypeVar

from annotations.schemes import per_step
from annotations.schemes.config import Config
from annotations.schemes.matching import Roster
from annotations.schemes.outline import Outline
from annotations.schemes.parsing import parse_config
from annotations.schemes.per_step import PerStep
from annotations.schemes.steps import Label, StepScheme
from annotations.schemes.stored import Stored, StoredAnswer, StoredPerStep
from annotations.schemes.trajectory_edit import TrajectoryEdit

T = TypeVar("T")
# An answer's labels, scores and polarities, by step.
Ratings = tuple[list[str | None], list[float | None], list[int | None]]


class History:
    """A project's versions, oldest first, each under a number of the caller's choice."""

    def __init__(self, texts: Mapping[int, str]) -> None:
        self.outlines: dict[int, Outline] = {}
        self._by_text: dict[str, Outline] = {}
        self._carriers: dict[tuple[int, int], Carrier] = {}
        self.latest = Outline()
        for version, text in texts.items():
            self.latest = self.outlines[version] = self._by_text[text] = self.next_outline(text)

    def next_outline(self, text: str) -> Outline:
        """What the outline would be if this text were saved. Raises `ConfigError`."""
        return self.latest.after(parse_config(text), self._by_text.get(text))

    def carrier_from_text(self, text: str) -> "Carrier | None":
        """To the latest version, if some version has this very text."""
        return Carrier(self._by_text[text], self.latest) if text in self._by_text else None

    @property
    def config(self) -> Config:
        """The latest configuration with all that was removed from it, to read answers by."""
        return self.latest.config

    def carrier(self, source: int, target: int | None = None) -> "Carrier":
        """From one version to another, by default the latest.

        A version that was saved after this history was read counts as the latest.
        """
        latest = next(reversed(self.outlines))
        ends = (source if source in self.outlines else latest, target or latest)
        if ends not in self._carriers:
            self._carriers[ends] = Carrier(self.outlines[ends[0]], self.outlines[ends[1]])
        return self._carriers[ends]

    def stored_as(self, value: str) -> dict[int, list[str]]:
        """What each version stored for the step label that has, or last had, this value."""
        labels = self.latest.labels.get(self.latest.first(StepScheme) or 0, Roster())
        today = labels.known[labels.identities[value]].name if value in labels.identities else value
        found = {}
        for version, outline in self.outlines.items():
            changed = self.carrier(version).step_labels
            found[version] = [old for old, label in changed.items() if label.value == today]
            scheme = outline.config.step_scheme
            if scheme and scheme.mode == "first_error":
                found[version] = [value]  # that mode's two labels are never renamed
            elif today not in changed:
                found[version].append(today)
        return found

    def categories_today(self) -> dict[tuple[int, str], str]:
        """Today's name of each error category, by its version and its name there."""
        return {
            (version, old): _name(self.latest.categories.get(key), roster, identity)
            for version, outline in self.outlines.items()
            for key, roster in outline.categories.items()
            for old, identity in roster.identities.items()
        }


def _name(target: Roster[T] | None, source: Roster[T], identity: int) -> str:
    if target and identity < len(target.known):
        return target.known[identity].name
    return f"{source.known[identity].name} (added later)"


def _renames(source: Roster[T] | None, target: Roster[T] | None) -> dict[str, str]:
    if source is None:
        return {}
    names = {old: _name(target, source, identity) for old, identity in source.identities.items()}
    return {old: new for old, new in names.items() if old != new}


def _changed_labels(source: Roster[Label] | None, target: Roster[Label] | None) -> dict[str, Label]:
    changed = {}
    for value, identity in source.identities.items() if source else ():
        assert source
        old = source.known[identity].entry.item
        new = target.known[identity].entry.item if target and identity < len(target.known) else old
        name = _name(target, source, identity)
        if (value, old.score, old.polarity) != (name, new.score, new.polarity):
            changed[value] = new.model_copy(update={"value": name})
    return changed


class Carrier:
    """Gives answers the names and scores of another version, and drops nothing.

    What that version has removed keeps its last name and score.
    """

    def __init__(self, source: Outline, target: Outline) -> None:
        self.source, self.target = source, target
        self._labels = {
            key: _changed_labels(roster, target.labels.get(key))
            for key, roster in source.labels.items()
        }
        self._categories = {
            key: _renames(roster, target.categories.get(key))
            for key, roster in source.categories.items()
        }
        self._options = {
            key: _renames(roster, target.options.get(key)) for key, roster in source.options.items()
        }

    def answer(self, stored: StoredAnswer) -> StoredAnswer:
        carried: StoredAnswer = {}
        for name, part in stored.items():
            key = self.source.schemes.identities.get(name)
            if key is None:
                carried.setdefault(name, part)
            else:
                carried[_name(self.target.schemes, self.source.schemes, key)] = self._part(
                    key, part
                )
        return carried

    @cached_property
    def step_labels(self) -> dict[str, Label]:
        """The labels that change, of the scheme that a revision's columns were taken from."""
        key = self.source.first(StepScheme)
        if key is None or not isinstance(self.source.scheme(key), PerStep):
            return {}
        return self._labels[key]

    def values(self, labels: Sequence[str | None]) -> list[str | None]:
        """A revision's column of labels."""
        changed = self.step_labels
        return [changed[value].value if value in changed else value for value in labels]

    def ratings(
        self,
        labels: Sequence[str | None],
        scores: Sequence[float | None],
        polarities: Sequence[int | None],
    ) -> Ratings:
        """A revision's columns, so that figures need not read the whole answer."""
        values, new_scores, new_polarities = list(labels), list(scores), list(polarities)
        for step, value in enumerate(labels if self.step_labels else ()):
            if label := self.step_labels.get(value or ""):
                values[step], new_scores[step] = label.value, label.score
                new_polarities[step] = label.polarity
        return values, new_scores, new_polarities

    def _part(self, key: int, part: Stored) -> Stored:
        if "cumulative_score" in part:
            return self._steps(key, part)
        if "edits" in part and key < len(self.target.schemes.known):
            scheme = self.target.scheme(key)
            assert isinstance(scheme, TrajectoryEdit)
            edits = [edit.copy() for edit in part["edits"]]
            for edit in edits:
                if edit["step_index"] is None:
                    edit["field"] = scheme.final_answer_key
            return {"edits": edits}
        if key not in self._options or "mode" in part:
            return part
        renames = self._options[key]
        if "label" in part:
            return {"label": renames.get(part["label"], part["label"])}
        if "labels" in part and (options := self.target.options.get(key)):
            # Equal choices have to be equal lists, also after the options were reordered.
            order = {options.known[i].name: place for place, i in enumerate(options.in_order)}
            chosen = (renames.get(value, value) for value in part["labels"])
            return {"labels": sorted(chosen, key=lambda value: order.get(value, len(order)))}
        return part

    def _steps(self, key: int, part: StoredPerStep) -> StoredPerStep:
        labels, categories = self._labels.get(key, {}), self._categories.get(key, {})
        if not labels and not categories:
            return part
        scores = list(part["labels"])
        details = {int(step): detail.copy() for step, detail in part["step_details"].items()}
        for step, detail in details.items():
            if label := labels.get(detail.get("label") or ""):
                detail["label"], scores[step] = label.value, label.score
            if category := categories.get(detail.get("error_category", "")):
                detail["error_category"] = category
        return per_step.stored_shape(details, scores)
