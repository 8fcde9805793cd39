from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from annotations.work import purposes
from tenants.stale import MergingForm


class Percentage(forms.FloatField):
    """Stored from 0 to 1, and typed as a percentage."""

    def __init__(self, **options: Any) -> None:
        super().__init__(min_value=0, max_value=100, **options)

    def prepare_value(self, value: Any) -> Any:
        return value if value is None or isinstance(value, str) else f"{value * 100:g}"

    def clean(self, value: Any) -> float:
        return float(super().clean(value)) / 100


class QualityForm(MergingForm):
    gold_rate = Percentage(label=_("Share of gold in the work (%)"))
    min_accuracy = Percentage(
        label=_("Pause when gold accuracy is below (%)"),
        help_text=_("With 0, nobody is paused automatically."),
    )
    min_gold = forms.IntegerField(
        label=_("Gold traces needed before such a pause"), min_value=1, max_value=1000
    )
    serve_practice = forms.BooleanField(
        label=_("Give labelers the practice traces first"), required=False
    )
    require_test = forms.BooleanField(label=_("Require the qualifying test"), required=False)
    pass_mark = Percentage(label=_("Score needed to pass (%)"))
    review_rate = Percentage(label=_("Share of answers to review (%)"))
    tokens_acknowledge = forms.BooleanField(
        label=_("Scripts must acknowledge changed guidelines too"),
        required=False,
        help_text=_("On the pages, people always must. This holds back their API tokens as well."),
    )


class LabelerStatusForm(forms.Form):
    action = forms.ChoiceField(
        choices=[(act, act) for act in ("pause", "resume", "cap", "grant", "retake", "review")]
    )
    reason = forms.CharField(max_length=200, required=False)
    cap = forms.IntegerField(min_value=0, max_value=10**9, required=False)


class ExplanationForm(forms.Form):
    explanation = forms.CharField(
        label=_("Why this answer is right"),
        help_text=_(
            "Markdown. Labelers read it after a practice trace, never after gold or a test."
        ),
        widget=forms.Textarea({"rows": 10, "dir": "auto"}),
        max_length=purposes.MAX_EXPLANATION,
        required=False,
    )
