"""What the labeling page posts."""

import json
from typing import Any

from django import forms
from django.utils.translation import gettext as _

from annotations.work.editions import Seen
from annotations.work.questions import MAX_QUESTION
from tenants.errors import Invalid
from tenants.pages import PageRequest


class WorkForm(forms.Form):
    annotations = forms.CharField(required=False)
    active_seconds = forms.FloatField(required=False, min_value=0)
    reason = forms.CharField(required=False, max_length=2000)
    text = forms.CharField(required=False, max_length=MAX_QUESTION)
    step = forms.IntegerField(required=False, min_value=0)
    discard = forms.BooleanField(required=False)
    edition = forms.IntegerField(required=False, min_value=0)
    writer = forms.CharField(required=False, max_length=64)
    version = forms.IntegerField(required=False, min_value=0, max_value=2**63 - 1)
    guidelines = forms.IntegerField(required=False, min_value=0, max_value=2**31 - 1)

    def clean_annotations(self) -> dict[str, Any] | None:
        try:
            answers = json.loads(self.cleaned_data["annotations"] or "null")
            json.dumps(answers, allow_nan=False)
        except (ValueError, RecursionError):
            raise forms.ValidationError(_("This is not valid JSON.")) from None
        if answers is not None and not isinstance(answers, dict):
            raise forms.ValidationError(_("Give each answer under its scheme's name."))
        return answers

    def clean_active_seconds(self) -> float:
        return float(self.cleaned_data["active_seconds"] or 0)


class _SharedFields(dict[str, forms.Field]):
    """No form changes its fields, so it needs no copies of them."""

    def __deepcopy__(self, memo: Any) -> dict[str, forms.Field]:
        return dict(self)


WorkForm.base_fields = _SharedFields(WorkForm.base_fields)


def posted(request: PageRequest) -> dict[str, Any]:
    form = WorkForm(request.POST)
    if not form.is_valid():
        raise Invalid({field: str(errors[0]) for field, errors in form.errors.items()})
    sent = form.cleaned_data
    seen = None if sent["edition"] is None else Seen(sent["edition"], sent["writer"])
    return sent | {"seen": seen}
