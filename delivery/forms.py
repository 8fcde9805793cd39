from typing import Any

from django import forms
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from delivery.auditing import MAX_COMMENT, MAX_SAMPLE
from delivery.services import SAMPLE_SIZE
from exports.formats import FORMATS

STEP = "step-"


class _Text(forms.CharField):
    def __init__(self, **options: Any) -> None:
        widget = forms.Textarea({"rows": 3, "dir": "auto"})
        super().__init__(max_length=MAX_COMMENT, widget=widget, **options)

    def to_python(self, value: Any) -> str:
        return str(super().to_python(value)).replace("\r\n", "\n")


def _seen() -> forms.IntegerField:
    return forms.IntegerField(required=False, widget=forms.HiddenInput)


class SizeForm(forms.Form):
    sample_size = forms.IntegerField(
        label=_("Traces to audit"),
        min_value=1,
        max_value=MAX_SAMPLE,
        initial=SAMPLE_SIZE,
        help_text=_("They are drawn at random. The client can draw more."),
    )


class ReleaseForm(SizeForm):
    threshold = forms.FloatField(
        label=_("Agreed threshold (%)"),
        min_value=0,
        max_value=100,
        required=False,
        help_text=_("The highest share of wrong step labels that the client will accept."),
    )
    format = forms.ChoiceField(
        label=_("Export format"),
        choices=lambda: [(name, gettext(one.title)) for name, one in FORMATS.items()],
        help_text=_("Acceptance freezes the final labels in this format."),
    )
    note = _Text(label=_("Note for the client"), required=False)

    def clean_threshold(self) -> float | None:
        percent = self.cleaned_data["threshold"]
        return None if percent is None else round(percent / 100, 10)


class SeenForm(forms.Form):
    release = _seen()


class RejectForm(SeenForm):
    reason = _Text(label=_("Reason"), help_text=_("The project's leads and clients read it."))


class AuditForm(SeenForm):
    """Each step that is marked as wrong sends a field of its own."""

    revision = _seen()
    edition = _seen()
    comment = _Text(
        label=_("Anything else that is wrong"),
        required=False,
        help_text=_("Such as the outcome. It does not count in the error rate."),
    )

    @property
    def step_comments(self) -> dict[str, str]:
        sent = {name: self.data[name] for name in self.data if name.startswith(STEP)}
        return {name.removeprefix(STEP): text.replace("\r\n", "\n") for name, text in sent.items()}

    def clean(self) -> dict[str, Any]:
        if any(len(text) > MAX_COMMENT for text in self.step_comments.values()):
            text = _("A comment has at most %s characters.") % f"{MAX_COMMENT:,}"
            raise forms.ValidationError(text)
        return self.cleaned_data | {"step_comments": self.step_comments}
