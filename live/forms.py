from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from annotations.models import Batch
from annotations.quality.forms import Percentage
from judges.models import Judge
from live.models import ArrivalRule
from live.services import MAX_RULES, SETTINGS
from tenants.models import Project


class RuleForm(forms.ModelForm):
    """Only its fields are used: the service saves."""

    search = forms.CharField(
        label=_("For new traces that match"),
        required=False,
        widget=forms.TextInput({"placeholder": "meta.environment:production steps:>5"}),
        help_text=_("A filter, as on the Traces page. Leave it empty for all traces."),
    )
    keep_share = Percentage(
        label=_("Keep (%)"), initial=1, help_text=_("The others are deleted as they arrive.")
    )
    judges = forms.MultipleChoiceField(
        label=_("Run these judges"), required=False, widget=forms.CheckboxSelectMultiple
    )
    batch_id = forms.TypedChoiceField(
        label=_("Put in the batch"), coerce=int, empty_value=None, required=False
    )
    position = forms.IntegerField(
        label=_("Place in the list of rules"), min_value=1, max_value=MAX_RULES
    )

    class Meta:
        model = ArrivalRule
        fields = ("daily_tokens", "priority")
        help_texts = {"priority": _("A trace with a higher priority is labeled sooner.")}

    def __init__(self, project: Project, data: Any, rule: ArrivalRule) -> None:
        initial = {name: getattr(rule, name) for name in (*SETTINGS, "position")}
        super().__init__(data, initial=initial)
        fields: Any = self.fields
        names = Judge.objects.filter(project=project).values_list("source__name", flat=True)
        fields["judges"].choices = [(name, name) for name in sorted(names)]
        batches = Batch.objects.filter(project=project).order_by("name").values_list("pk", "name")
        fields["batch_id"].choices = [("", _("No batch")), *batches]
