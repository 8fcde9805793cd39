from typing import Any

from django import forms
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _

from annotations.models.labels import TARGET_PANEL
from annotations.quality.forms import Percentage
from judges.models import Judge
from judges.providers import OTHER
from judges.selectors import model_sources, panel_choices
from judges.serializers import MAX_BUDGET
from judges.services import ASKING, TRIAGE_DEFAULTS
from tenants.models import Project
from tenants.stale import MergingForm

SETTINGS = ("concurrency", *ASKING)


class KeyFields(forms.Form):
    """An endpoint's key, which is never shown again."""

    api_key = forms.CharField(
        label=_("API key"),
        required=False,
        max_length=4000,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text=_(
            "Stored encrypted, and never shown again. Leave it empty to keep the stored key."
        ),
    )
    remove_key = forms.BooleanField(label=_("Remove the stored key"), required=False)

    def changes(self) -> dict[str, Any]:
        changes = dict(self.cleaned_data)
        unset = "" if changes.pop("remove_key") else None
        return changes | {"api_key": changes["api_key"] or unset}


class _Prompt(forms.CharField):
    def to_python(self, value: Any) -> str:
        return str(super().to_python(value)).replace("\r\n", "\n")


class JudgeForm(KeyFields, MergingForm, forms.ModelForm):
    """Only its fields are used: the service saves."""

    name = forms.CharField(
        label=_("Name"), max_length=100, help_text=_("Its labels are stored under this name.")
    )

    class Meta:
        model = Judge
        fields = SETTINGS
        labels = {"structured": _("Require replies to follow a JSON schema")}
        help_texts = {
            "temperature": _("Leave it empty to use the model's default."),
            "prompt": _("Until you edit it, it follows the project's labels and guidelines."),
        }
        field_classes = {"prompt": _Prompt}
        widgets = {"prompt": forms.Textarea({"class": "mono", "rows": 14, "dir": "auto"})}

    def __init__(self, data: Any, settings: dict[str, Any], name: str | None) -> None:
        """A judge that exists has a `name`."""
        super().__init__(data, initial=settings)
        self.settings, self.initial["name"] = settings, name
        self.fields["name"].disabled = name is not None
        self.fields["provider"].required = False

    def clean_provider(self) -> str:
        return str(self.cleaned_data["provider"] or OTHER)

    def changes(self) -> dict[str, Any]:
        return {name: value for name, value in super().changes().items() if name != "shown"}

    def edits(self) -> dict[str, Any] | None:
        """What this person changed in a judge. None if someone else has changed the same."""
        key, edits = self.changes()["api_key"], self.own_changes(self.settings)
        return None if edits is None else edits | {"api_key": key}

    def _as_shown(self, name: str, value: Any) -> str:
        return Truncator(super()._as_shown(name, value)).chars(300)


class VersionsForm(forms.Form):
    before = forms.TypedChoiceField(label=_("Compare version"), coerce=int)
    after = forms.TypedChoiceField(label=_("With version"), coerce=int)

    def __init__(self, numbers: list[int], data: dict[str, Any]) -> None:
        """A version that `data` leaves out is the newest other one. `numbers` are descending."""
        after = data.get("after", numbers[0])
        before = next((number for number in numbers if str(number) != str(after)), after)
        super().__init__({"before": before, "after": after} | data)
        for field in self.fields.values():
            field.choices = [(number, number) for number in numbers]  # type: ignore[attr-defined]


class BudgetForm(forms.Form):
    token_budget = forms.IntegerField(
        label=_("Token budget"),
        required=False,
        min_value=1,
        max_value=MAX_BUDGET,
        help_text=_("The most tokens that the whole run may use. Leave it empty for no limit."),
    )


class SuggestionsForm(forms.Form):
    source = forms.ChoiceField(label=_("Suggest the labels of"), required=False)
    blind_share = Percentage(
        label=_("Traces without suggestions (%)"),
        help_text=_("The Labelers report compares work with and without suggestions."),
    )

    def __init__(self, project: Project, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        names = model_sources(project).exclude(name=TARGET_PANEL).values_list("name", "name")
        self.fields["source"].choices = [("", _("No suggestions")), *names]  # type: ignore[attr-defined]


class TriageForm(forms.Form):
    sources = forms.MultipleChoiceField(
        label=_("Judges"),
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text=_("Tick none to use every judge. A reward model is used only if ticked."),
    )
    audit_share = Percentage(
        label=_("Traces chosen at random (%)"),
        help_text=_(
            "People also label some random traces, so that accuracy can be estimated fairly."
        ),
    )
    doubt_confidence = Percentage(
        label=_("Confidence needed to question a label (%)"),
        help_text=_("A label is listed for a second look if the panel is this sure it is wrong."),
    )
    prioritize = forms.BooleanField(
        label=_("Give labelers the least certain traces first"),
        help_text=_("This replaces any priority that you set on traces that a judge has labeled."),
        required=False,
    )

    def __init__(self, project: Project, data: Any, last: dict[str, Any]) -> None:
        """It starts from the settings of the `last` fit."""
        super().__init__(data, initial={k: last.get(k, v) for k, v in TRIAGE_DEFAULTS.items()})
        names = [(name, name) for name in panel_choices(project)]
        self.fields["sources"].choices = names  # type: ignore[attr-defined]
