from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from annotations.quality.forms import Percentage
from judges.models import Judge
from judges.selectors import model_sources, panel_members
from judges.serializers import MAX_BUDGET
from judges.services import ASKING, TRIAGE_DEFAULTS
from tenants.models import Project


class JudgeForm(forms.ModelForm):
    """Only its fields are used: the service saves."""

    name = forms.CharField(
        label=_("Name"), max_length=100, help_text=_("Its labels are stored under this name.")
    )
    api_key = forms.CharField(
        label=_("API key"),
        required=False,
        max_length=4000,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text=_("Stored encrypted, and never shown again. Empty keeps the stored key."),
    )
    remove_key = forms.BooleanField(label=_("Remove the stored key"), required=False)

    class Meta:
        model = Judge
        fields = ("concurrency", *ASKING)
        widgets = {"prompt": forms.Textarea({"class": "mono", "rows": 14, "dir": "auto"})}

    def changes(self) -> dict[str, Any]:
        changes = dict(self.cleaned_data)
        unset = "" if changes.pop("remove_key") else None
        return changes | {"api_key": changes["api_key"] or unset}


class BudgetForm(forms.Form):
    token_budget = forms.IntegerField(
        label=_("Token budget"),
        required=False,
        min_value=1,
        max_value=MAX_BUDGET,
        help_text=_("Prompts and replies of the whole run. Empty: no limit."),
    )


class SuggestionsForm(forms.Form):
    source = forms.ChoiceField(label=_("Suggest the labels of"), required=False)
    blind_share = Percentage(
        label=_("Blind share (%)"),
        help_text=_("This share of traces gets none. The labelers report compares the two."),
    )

    def __init__(self, project: Project, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        names = model_sources(project).values_list("name", "name")
        self.fields["source"].choices = [("", _("Nobody: off")), *names]  # type: ignore[attr-defined]


class TriageForm(forms.Form):
    sources = forms.MultipleChoiceField(
        label=_("Judges"),
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text=_("With none ticked: all of them."),
    )
    audit_share = Percentage(
        label=_("Audit share (%)"),
        help_text=_(
            "This share of people's work is drawn at random, to keep the estimates honest."
        ),
    )
    doubt_confidence = Percentage(
        label=_("Second look from (%)"),
        help_text=_("The confidence with which the panel must contradict a final label."),
    )
    prioritize = forms.BooleanField(
        label=_("Serve the least certain traces first"),
        help_text=_("Replaces the priorities of judged traces."),
        required=False,
    )

    def __init__(self, project: Project, data: Any, last: dict[str, Any]) -> None:
        """It starts from the settings of the `last` fit."""
        super().__init__(data, initial={k: last.get(k, v) for k, v in TRIAGE_DEFAULTS.items()})
        names = list(panel_members(project).values_list("name", "name"))
        self.fields["sources"].choices = names  # type: ignore[attr-defined]
