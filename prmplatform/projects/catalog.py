"""The settings that the configuration form offers for each kind of scheme.

Defaults and rules stay with the schemes themselves. What is not listed here is edited as YAML.
"""

from dataclasses import dataclass
from typing import Any, Literal

from django.utils.translation import gettext_lazy as _

from annotations.schemes import PRESETS
from annotations.schemes.first_error import FirstError
from annotations.schemes.likert import Likert
from annotations.schemes.multiselect import Multiselect
from annotations.schemes.outcome import Outcome
from annotations.schemes.per_step import PerStep
from annotations.schemes.radio import Radio
from annotations.schemes.text import Text
from annotations.schemes.trajectory_edit import TrajectoryEdit
from prmplatform.projects import document


@dataclass(frozen=True)
class Setting:
    place: str
    label: Any
    input: Literal["text", "check", "color", "lines"] = "text"


@dataclass(frozen=True)
class SchemeKind:
    title: Any
    model: Any
    groups: list[list[Setting]]
    start: dict[str, Any]  # a new scheme of this kind
    rows_place: str = ""  # of its list of labels
    columns: tuple[Setting, ...] = ()


def _checks(prefix: str = "", **labels: Any) -> list[Setting]:
    return [Setting(prefix + name, label, "check") for name, label in labels.items()]


def _preset(name: str) -> dict[str, Any]:
    return dict(document.load(PRESETS[name])[document.ROOT][0])


def _question(kind: str, **settings: Any) -> dict[str, Any]:
    return {"name": kind, "annotation_type": kind, **settings}


COMMON = [
    Setting("description", _("Question for the labeler")),
    Setting("name", _("Name in exports")),
]
# A column of the labels' table, though the YAML keeps it under `keyboard_shortcuts`.
SHORTCUT = Setting("shortcut", _("Key"))
_KEYS = [
    Setting("keyboard_shortcuts.next_step", _("Key for the next step")),
    Setting("keyboard_shortcuts.prev_step", _("Key for the previous step")),
]
_KEYS_ON = _checks("keyboard_shortcuts.", enabled=_("Keyboard shortcuts"))
_REQUIRED = _checks(required=_("An answer is required"))
_OPTIONS = (
    Setting("name", _("Value")),
    Setting("displayed_label", _("Shown as")),
    Setting("tooltip", _("Hint")),
)

KINDS = {
    "first_error": SchemeKind(
        _("First error"),
        FirstError,
        [
            _checks(
                "first_error.",
                require_confirmation=_("Ask to confirm the choice"),
                allow_no_error=_("Offer “All steps correct”"),
                show_step_content=_("Show each step's content"),
            )
            + _KEYS_ON,
            [
                Setting("first_error.labels.correct", _("Before the error")),
                Setting("first_error.labels.first_error", _("At the error")),
                Setting("first_error.labels.downstream", _("After the error")),
                Setting("first_error.labels.all_correct", _("With no error")),
            ],
            [
                Setting("first_error.correct_color", _("Colour before the error"), "color"),
                Setting("first_error.error_color", _("Colour at the error"), "color"),
                Setting("first_error.downstream_color", _("Colour after the error"), "color"),
                Setting("first_error.unmarked_color", _("Colour of unmarked steps"), "color"),
            ],
            _KEYS,
        ],
        _preset("first_error"),
    ),
    "per_step": SchemeKind(
        _("A label for every step"),
        PerStep,
        [
            _checks(
                "per_step.",
                require_all_steps=_("Every step needs a label"),
                allow_notes=_("Allow notes"),
                show_running_score=_("Show the running score"),
                error_propagation=_("Errors carry forward"),
            )
            + _checks("per_step.error_categories.", enabled=_("Offer error categories"))
            + _KEYS_ON,
            [
                Setting(
                    "per_step.error_categories.categories",
                    _("Error categories, one a line"),
                    "lines",
                )
            ],
            _KEYS,
        ],
        _preset("per_step"),
        "per_step.labels",
        (
            Setting("value", _("Value")),
            Setting("display", _("Shown as")),
            Setting("score", _("Score")),
            Setting("color", _("Colour"), "color"),
            SHORTCUT,
        ),
    ),
    "trajectory_edit": SchemeKind(
        _("Edits"),
        TrajectoryEdit,
        [
            [
                Setting(
                    "editable_fields",
                    _("Editable fields, one a line, such as action and thought"),
                    "lines",
                )
            ],
            _checks(
                edit_final_answer=_("Edit the final answer too"),
                require_reason_on_edit=_("An edit needs a reason"),
                show_diff=_("Show the difference"),
                show_edit_distance=_("Count changed words"),
                allow_reset=_("Offer Reset"),
            ),
        ],
        _preset("edit"),
    ),
    "outcome": SchemeKind(_("Outcome"), Outcome, [_REQUIRED], _question("outcome")),
    "radio": SchemeKind(
        _("One choice"),
        Radio,
        [_REQUIRED],
        _question("radio", labels=["yes", "no"]),
        "labels",
        _OPTIONS,
    ),
    "multiselect": SchemeKind(
        _("Several choices"),
        Multiselect,
        [_REQUIRED],
        _question("multiselect", labels=["slow", "unsafe"]),
        "labels",
        _OPTIONS,
    ),
    "likert": SchemeKind(
        _("Scale"),
        Likert,
        [
            [
                Setting("min_label", _("Low end")),
                Setting("max_label", _("High end")),
                Setting("size", _("Points")),
            ],
            _REQUIRED,
        ],
        _question("likert"),
    ),
    "text": SchemeKind(
        _("Free text"),
        Text,
        [[Setting("placeholder", _("Placeholder"))], _REQUIRED],
        _question("text"),
    ),
}


def kind_of(block: Any) -> SchemeKind | None:
    name = document.get(block, "annotation_type")
    if name == "process_reward":
        implied = "per_step" in block and "first_error" not in block
        name = block.get("mode") or ("per_step" if implied else "first_error")
    return KINDS.get(str(name))
