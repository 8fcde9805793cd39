from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from analytics.training import training_exports
from annotations.models import RewardModel
from annotations.quality.forms import Percentage
from judges.forms import KeyFields
from scoring.label_next import REASONS
from scoring.services import ENDPOINT, LABEL_NEXT_COUNT, MOST_LABEL_NEXT, SECOND_LOOK_CONFIDENCE
from tenants.models import Membership, Project


def _trained_on(member: Membership, project: Project, current: int | None = None) -> forms.Field:
    """`current` stays a choice even if it is old or deleted, or saving the form would forget it."""
    exports = dict(training_exports(member, project))
    if current:
        exports.setdefault(current, str(current))
    return forms.TypedChoiceField(
        label=_("Trained on"),
        choices=[("", _("Not known, or other data")), *exports.items()],
        coerce=int,
        empty_value=None,
        required=False,
        help_text=_("Reports then warn you when the model is tested on tasks that it has seen."),
    )


def _search() -> forms.Field:
    return forms.CharField(
        label=_("Only traces that match"),
        required=False,
        widget=forms.TextInput({"placeholder": "model:v2 steps:>5"}),
    )


class ScoreFileForm(forms.Form):
    file = forms.FileField(
        label=_("File of scores"),
        help_text=_(
            'A line for each trace, such as {"id": "trace-1", "step_scores": [0.9, 0.2, null]}. '
            "Higher is better."
        ),
    )
    source = forms.CharField(
        label=_("Reward model"),
        max_length=100,
        widget=forms.TextInput({"list": "reward-model-names", "autocomplete": "off"}),
        help_text=_("Give each checkpoint a name of its own, to compare them later."),
    )

    def __init__(self, member: Membership, project: Project, *args: Any) -> None:
        super().__init__(*args)
        self.fields["trained_on"] = _trained_on(member, project)


class RewardModelForm(KeyFields, forms.ModelForm):
    """Only its fields are used: the service saves."""

    class Meta:
        model = RewardModel
        fields = ("name", *ENDPOINT)

    def __init__(self, member: Membership, project: Project, data: Any, initial: Any) -> None:
        super().__init__(data, initial=initial)
        self.fields["trained_on"] = _trained_on(member, project, initial.get("trained_on"))


class FetchForm(forms.Form):
    prefix = "fetch"
    search = _search()
    again = forms.BooleanField(label=_("Also traces that already have scores"), required=False)


class LabelNextForm(forms.Form):
    prefix = "next"
    count = forms.IntegerField(
        label=_("Number of traces"),
        min_value=1,
        max_value=MOST_LABEL_NEXT,
        initial=LABEL_NEXT_COUNT,
    )
    reasons = forms.MultipleChoiceField(
        label=_("Choose traces where"),
        choices=REASONS,
        initial=list(REASONS),
        widget=forms.CheckboxSelectMultiple,
    )
    search = _search()


class SecondLookForm(forms.Form):
    prefix = "look"
    confidence = Percentage(
        label=_("Confidence needed to question a label (%)"), initial=SECOND_LOOK_CONFIDENCE
    )

    def clean_confidence(self) -> float:
        if self.cleaned_data["confidence"] < 0.5:
            raise forms.ValidationError(_("Give 50 or more."))
        return float(self.cleaned_data["confidence"])
