from django import forms
from django.utils.translation import gettext_lazy as _

from annotations.guidelines import services as guidelines


class GuidelinesForm(forms.Form):
    text = forms.CharField(
        label=_("Markdown"),
        help_text=_("Labelers and reviewers read every version. So do clients who get releases."),
        widget=forms.Textarea({"rows": 14, "class": "mono", "dir": "auto"}),
        max_length=guidelines.MAX_LENGTH,
        strip=False,
        required=False,
    )
    note = forms.CharField(label=_("What changed"), max_length=200, required=False)
    based_on = forms.IntegerField(widget=forms.HiddenInput)
