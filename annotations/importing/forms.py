from collections.abc import Iterable
from typing import Any

from django import forms
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _

from annotations.importing.answers import MAX_SOURCE_NAME
from annotations.importing.preview import ImportPreview
from annotations.importing.services import LABEL_KINDS
from traceformats.mapping.options import RUN_KEYS, STEP_KEYS, Names
from traceformats.mapping.outline import Field
from traceformats.mapping.paths import EVERY
from traceformats.registry import FORMATS

_AUTOMATIC = ("", _("Automatic"))
_SECTIONS = (
    (_("Runs and steps"), ("runs_key", "group_key", "order_key", "steps_key", "split")),
    (_("Fields of a run"), ("task_key", "id_key", "task_id_key", "model_key", "final_answer_key")),
    (
        _("Fields of a step"),
        (
            *("step_text_key", "thought_key", "observation_key", "tool_key", "arguments_key"),
            *("speaker_key", "agent_name"),
        ),
    ),
    (_("Labels in the file"), ("first_error_key", "count_from", "label_key", "zero_means")),
)
# Each is asked for only when the other one is set.
_NEEDS = {
    "order_key": "group_key",
    "arguments_key": "tool_key",
    "agent_name": "speaker_key",
    "count_from": "first_error_key",
    "zero_means": "label_key",
}


def _named(label: Any, help_text: Any = "", among: str = "") -> Any:
    attrs = {"autocomplete": "off", "spellcheck": "false"} | ({"list": among} if among else {})
    widget = forms.TextInput(attrs)
    return forms.CharField(
        label=label, required=False, max_length=200, widget=widget, help_text=help_text
    )


class ReadingForm(forms.Form):
    """How to read an upload: its format, and its mapping."""

    format = forms.ChoiceField(
        label=_("Format"),
        required=False,
        choices=[
            _AUTOMATIC,
            *sorted(((name, f.title) for name, f in FORMATS.items()), key=lambda c: c[1].lower()),
        ],
    )
    runs_key = _named(_("List of runs"), _("If one record holds several runs. A run is a trace."))
    group_key = _named(_("Group rows by"), _("If each row is one step: the column with its run."))
    order_key = _named(_("Sort rows by"))
    steps_key = _named(_("Steps"), _("A list, or one long text."))
    split = _named(
        _("Cut a long text at"), _("blank_lines, numbering, lines, or your own marker."), "splits"
    )
    task_key = _named(_("Task"))
    id_key = _named(_("Trace id"))
    task_id_key = _named(_("Task id"))
    model_key = _named(_("Agent model"))
    final_answer_key = _named(_("Final answer"))
    step_text_key = _named(_("Text or action"))
    thought_key = _named(_("Reasoning"))
    observation_key = _named(_("Result"))
    tool_key = _named(_("Tool name"))
    arguments_key = _named(_("Tool arguments"))
    speaker_key = _named(_("Speaker"), _("If the list also has the user's messages."))
    agent_name = _named(_("The agent's name"), _("Separate several names with commas."))
    first_error_key = _named(
        _("First wrong step"), _("Empty or -1 means no error. It becomes the reference.")
    )
    count_from = forms.ChoiceField(
        label=_("The first step has the number"), required=False, choices=[("", "0"), ("1", "1")]
    )
    label_key = _named(_("Label of each step"), _("The labels become the reference."))
    zero_means = forms.ChoiceField(
        label=_("The label 0 means"),
        required=False,
        choices=[("", _("Not chosen")), ("wrong", _("Wrong")), ("neutral", _("Neutral"))],
    )

    @property
    def options(self) -> Names:
        return {key: name for key, name in self.cleaned_data.items() if key != "format" and name}

    @property
    def sections(self) -> list[tuple[Any, list[forms.BoundField]]]:
        def is_asked(name: str) -> bool:
            return name not in _NEEDS or bool(self[_NEEDS[name]].value())

        return [(title, [self[n] for n in names if is_asked(n)]) for title, names in _SECTIONS]

    def offer_fields(self, preview: ImportPreview) -> None:
        """Turns the boxes for paths into lists of the file's own fields."""
        single = [f for f in preview.structure if f.kind not in ("list", "object")]
        of_run = [f for f in preview.run_structure if not f.in_list]
        beside = [f for f in of_run if f.kind == "list" and not f.holds_objects]
        offers = {
            "runs_key": _choices(f for f in preview.structure if f.holds_objects),
            "group_key": [*_choices(single), (EVERY, _("The whole file is one run"))],
            "order_key": _choices(single),
            "steps_key": _choices(f for f in of_run if f.kind in ("list", "text", "object")),
            **dict.fromkeys(RUN_KEYS, _choices(preview.run_structure)),
            **dict.fromkeys(STEP_KEYS, _choices([*preview.step_structure, *beside])),
        }
        for name, choices in offers.items():
            chosen = self[name].value()
            own = [(chosen, chosen)] if chosen and chosen not in dict(choices) else []
            self.fields[name].widget = forms.Select(choices=[_AUTOMATIC, *own, *choices])


def _choices(fields: Iterable[Field]) -> list[tuple[str, Any]]:
    def shown(field: Field) -> str:
        has_sample = field.sample and field.kind not in ("list", "object")
        return f"{field.path}: {Truncator(field.sample).chars(30)}" if has_sample else field.path

    return [(field.path, shown(field)) for field in fields]


class LabelImportForm(forms.Form):
    file = forms.FileField(
        label=_("Label file"),
        help_text=_("An Annotations export, or a label file in the format of AgentProcessBench."),
    )
    source = forms.CharField(
        label=_("Source"),
        required=False,
        max_length=MAX_SOURCE_NAME,
        help_text=_("Who gave the labels: the name of a person, a model or a data set."),
    )
    kind = forms.ChoiceField(
        label=_("Kind"),
        required=False,
        choices=[("", _("As written in the export")), *LABEL_KINDS],
        help_text=_(
            "Labels by people count as votes. Labels by a model do not. A reference is used as"
            " the final label until someone votes. If an export has several sources, each keeps"
            " its own name and kind."
        ),
    )
