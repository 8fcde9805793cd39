from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from annotations.models import Purpose, Round, Trace
from annotations.reopening import confirmation_box
from annotations.work import rounds
from tenants.models import Project


class RoundForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=100)
    count = forms.IntegerField(
        label=_("How many traces"),
        min_value=1,
        max_value=rounds.MOST_TRACES,
        initial=5,
        help_text=_("They are drawn at random from the front of the queue."),
    )
    traces = forms.CharField(
        label=_("Or choose them: one trace id per line"),
        widget=forms.Textarea({"rows": 3, "class": "mono"}),
        max_length=20_000,
        required=False,
    )
    members: Any = forms.ModelMultipleChoiceField(
        None, label=_("Who labels them"), widget=forms.CheckboxSelectMultiple
    )
    reopen_released = confirmation_box()

    def __init__(self, project: Project, data: Any) -> None:
        name = _("Round %(n)s") % {"n": Round.objects.filter(project=project).count() + 1}
        super().__init__(data, initial={"name": name, "members": rounds.everyone(project)})
        self.project = project
        members: Any = self.fields["members"]
        members.queryset = rounds.may_take_part(project)

    def clean_traces(self) -> list[int]:
        ids = {line.strip() for line in self.cleaned_data["traces"].splitlines()} - {""}
        named = Trace.objects.filter(project=self.project, external_id__in=ids)
        found = dict(named.values_list("external_id", "pk"))
        if missing := ids - found.keys():
            raise forms.ValidationError(_("No such trace: %s.") % ", ".join(sorted(missing)[:5]))
        return list(found.values())


class CloseForm(forms.Form):
    """What becomes of each trace that is still work."""

    USES = [
        (Purpose.WORK, _("Keep as work")),
        (Purpose.PRACTICE, _("Make it practice")),
        (Purpose.GOLD, _("Make it gold")),
    ]

    def __init__(self, traces: list[Trace], data: Any) -> None:
        super().__init__(data)
        for trace in traces:
            if trace.purpose == Purpose.WORK:
                field = forms.ChoiceField(label=_("Afterwards"), choices=self.USES, required=False)
                self.fields[str(trace.pk)] = field
        if self.fields:
            self.fields["reopen_released"] = confirmation_box()

    def chosen(self, purpose: str) -> list[int]:
        return [int(pk) for pk, use in self.cleaned_data.items() if use == purpose]
