"""The configuration as a form. It changes the YAML that it was made from, and keeps the rest."""

import copy
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from django import forms
from django.forms import BoundField
from pydantic import ValidationError

from annotations.schemes import Config, ConfigError, Label
from annotations.schemes.outcome import Outcome
from annotations.schemes.per_step import PerStep
from annotations.schemes.questions import Choice, Question
from prmplatform.projects import document
from prmplatform.projects.catalog import COMMON, KINDS, SHORTCUT, SchemeKind, Setting, kind_of
from prmplatform.projects.document import ROOT

_TRUE = ("true", "yes", "on", "1", "t", "y")
_NEW = {"renamed_from": ""}


@dataclass
class Card:
    """One scheme's part of the form."""

    kind: SchemeKind
    block: dict[str, Any]
    common: list[BoundField] = field(default_factory=list)
    groups: list[list[BoundField]] = field(default_factory=list)
    rows: list[list[BoundField]] = field(default_factory=list)

    @property
    def labels(self) -> list[dict[str, Any]]:
        return document.get(self.block, self.kind.rows_place) or []


def _default(model: Any, place: str) -> Any:
    name, *rest = place.split(".")
    value = None if model.model_fields[name].is_required() else model.model_fields[name].default
    for name in rest:
        value = getattr(value, name)
    return value


def _field(setting: Setting, value: Any) -> forms.Field:
    options: dict[str, Any] = {"label": setting.label, "required": False}
    if setting.input == "check":
        return forms.BooleanField(initial=str(value).lower() in _TRUE, **options)
    if setting.input == "lines":
        lines = [str(line) for line in value] if isinstance(value, list) else []
        widget = forms.Textarea({"rows": min(len(lines) + 2, 10), "dir": "auto"})
        return forms.CharField(initial="\n".join(lines), widget=widget, **options)
    text = "" if value is None else str(value)
    if setting.input == "color":
        # A colour input knows only six lower-case digits.
        text = "#" + "".join(digit * 2 for digit in text[1:]) if len(text) == 4 else text
        return forms.CharField(initial=text.lower(), widget=forms.ColorInput, **options)
    return forms.CharField(initial=text, widget=forms.TextInput({"dir": "auto"}), **options)


def _written(setting: Setting, value: Any) -> Any:
    if setting.input == "check":
        return "true" if value else "false"
    if setting.input == "lines":
        return [line.strip() for line in value.splitlines() if line.strip()]
    return value or None


def _spell_out(kind: SchemeKind, block: dict[str, Any]) -> None:
    """Rewrites the short and the older ways to say a thing as the one that the form edits."""
    if (required := document.get(block, "label_requirement.required")) is not None:
        block["required"] = required
        del block["label_requirement"]["required"]
    if not kind.rows_place:
        return
    rows = document.get(block, kind.rows_place)
    if kind.model is PerStep and rows is None:
        with suppress(ValidationError):
            rows = [
                {"value": label.value, "display": label.display, "score": f"{label.score:g}"}
                for label in PerStep.model_validate({"name": "steps"} | block).labels
            ]
            block.pop("allow_neutral", None)
            block.pop("reward_labels", None)
    rows, first = rows if isinstance(rows, list) else [], kind.columns[0].place
    document.put(block, kind.rows_place, [r if isinstance(r, dict) else {first: r} for r in rows])


def _cell(block: dict[str, Any], row: dict[str, Any], column: Setting) -> Any:
    shortcuts = block.get("keyboard_shortcuts")
    if column is SHORTCUT:
        return shortcuts.get(str(row.get("value"))) if isinstance(shortcuts, dict) else None
    if column.input == "color":
        with suppress(ValidationError):
            return Label.model_validate(row).color
        return row.get("color") or "#6b7280"
    return row.get(column.place)


def _note_rename(block: dict[str, Any], old: str | None, new: str | None, saved: Config) -> None:
    """Keeps `renamed_from` at the saved name, however often the name changes before a save."""
    listed = {(scheme.name, scheme.renamed_from) for scheme in saved.schemes}
    for scheme in saved.schemes:
        if isinstance(scheme, PerStep):
            listed |= {(label.value, label.renamed_from) for label in scheme.labels}
        elif isinstance(scheme, Choice):
            listed |= {(option.name, option.renamed_from) for option in scheme.labels}
    if (old, block.get("renamed_from")) in listed:
        block["renamed_from"] = old
    elif block.get("renamed_from") == new:
        block.pop("renamed_from", None)


class ConfigForm(forms.Form):
    """A field is named by its place, so that a scheme's errors find their fields."""

    def __init__(self, text: str, data: Any = None) -> None:
        """Raises `ConfigError` if the text is too broken to be shown as a form."""
        super().__init__(data)
        self._text, self._document = text, document.load(text)
        self._targets: dict[str, tuple[dict[str, Any], Setting]] = {}
        self.cards: list[Card] = []
        blocks = document.get(self._document, ROOT)
        if not isinstance(blocks, list):
            raise ConfigError({ROOT: "List the schemes under this key."})
        for index, block in enumerate(blocks):
            if (kind := kind_of(block)) is None:
                raise ConfigError({f"{ROOT}.{index}": "This is no known kind of scheme."})
            _spell_out(kind, block)
            self.cards.append(self._card(f"{ROOT}.{index}", kind, block))

    def _add(self, prefix: str, target: dict[str, Any], setting: Setting, value: Any) -> BoundField:
        name = f"{prefix}.{setting.place}"
        self.fields[name] = _field(setting, value)
        self._targets[name] = target, setting
        return self[name]

    def _card(self, prefix: str, kind: SchemeKind, block: dict[str, Any]) -> Card:
        def add(setting: Setting) -> BoundField:
            value = document.get(block, setting.place)
            shown = _default(kind.model, setting.place) if value is None else value
            return self._add(prefix, block, setting, shown)

        card = Card(kind, block, [add(setting) for setting in COMMON])
        card.groups = [[add(setting) for setting in group] for group in kind.groups]
        for index, row in enumerate(card.labels):
            place = f"{prefix}.{kind.rows_place}.{index}"
            cells = [self._add(place, row, col, _cell(block, row, col)) for col in kind.columns]
            for cell in cells:
                cell.field.widget.attrs["aria-label"] = f"{cell.label} {index + 1}"
            card.rows.append(cells)
        return card

    def text_after(self, action: str, saved: Config | None = None) -> str:
        """The YAML with what was typed, and with a scheme or a label added or removed.

        Given the `saved` configuration, it also records renames, so that nothing is guessed.
        """
        self.is_valid()
        before = copy.deepcopy(self._document)
        for card in self.cards:
            self._take_out_shortcuts(card)
        for name in self.changed_data:
            target, setting = self._targets[name]
            if name in self.cleaned_data:
                value = _written(setting, self.cleaned_data[name])
                if saved and setting.place in ("name", "value"):
                    _note_rename(target, target.get(setting.place), value, saved)
                document.put(target, setting.place, value)
        self._restructure(action, _NEW if saved else {})
        for card in self.cards:
            self._put_back_shortcuts(card)
        # Dumping drops comments, so an untouched form leaves the text alone.
        return self._text if self._document == before else document.dump(self._document)

    def _take_out_shortcuts(self, card: Card) -> None:
        """A key moves into its label's row, so that it follows a label that is renamed."""
        shortcuts = card.block.get("keyboard_shortcuts")
        if SHORTCUT in card.kind.columns and isinstance(shortcuts, dict):
            for row in card.labels:
                row[SHORTCUT.place] = shortcuts.pop(str(row.get("value")), None)

    def _put_back_shortcuts(self, card: Card) -> None:
        for row in card.labels if SHORTCUT in card.kind.columns else ():
            if (key := row.pop(SHORTCUT.place, None)) and row.get("value"):
                shortcuts = card.block.get("keyboard_shortcuts")
                kept = shortcuts if isinstance(shortcuts, dict) else {}
                card.block["keyboard_shortcuts"] = kept | {str(row["value"]): key}

    def _restructure(self, action: str, new: dict[str, str]) -> None:
        blocks = self._document[ROOT]
        if kind := KINDS.get(action.removeprefix("add-scheme:")):
            block = copy.deepcopy(kind.start)
            if any(other.get("name") == block["name"] for other in blocks):
                block["name"] += f"_{len(blocks) + 1}"
            # A project has one of the other kinds as a rule, and its successor takes over.
            is_question = issubclass(kind.model, Question) and kind.model is not Outcome
            blocks.append(block | new if is_question else block)
        for index, card in enumerate(self.cards):
            if action == f"remove-scheme:{index}":
                del blocks[index]
            if action == f"add-label:{index}" and card.kind.columns:
                row = {card.kind.columns[0].place: f"label_{len(card.labels) + 1}"} | new
                rows = [*card.labels, row | ({"score": "0"} if card.kind.model is PerStep else {})]
                document.put(card.block, card.kind.rows_place, rows)
            for place in range(len(card.labels)):
                if action == f"remove-label:{index}:{place}":
                    del card.labels[place]

    def show(self, problems: list[document.ConfigProblem]) -> None:
        self.cleaned_data = {}
        for problem in problems:
            if problem.place in self.fields:
                self.add_error(problem.place, problem.message)
