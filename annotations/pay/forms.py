from decimal import Decimal
from typing import Any

from django import forms
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from annotations.pay.rates import CURRENCY, payable_in, rates_of
from tenants.models import Membership, Project
from tenants.roles import MANAGE
from tenants.selectors import projects_of


class Day(forms.DateField):
    widget = forms.DateInput({"type": "date"}, format="%Y-%m-%d")


def _currency() -> forms.Field:
    wrong = {"invalid": _("Write three letters, such as EUR.")}
    return forms.RegexField(CURRENCY, label=_("Currency"), initial="USD", error_messages=wrong)


def _rate(label: Any, places: int) -> forms.Field:
    return forms.DecimalField(
        label=label, min_value=0, max_digits=12, decimal_places=places, required=False
    )


class PersonForm(forms.Form):
    def __init__(self, project: Project, data: Any) -> None:
        super().__init__(data)
        field: Any = self.fields["member"]
        field.queryset = payable_in(project)
        if latest := rates_of(project).order_by("pk").last():
            self.initial["currency"] = latest.currency


class RateForm(PersonForm):
    member = forms.ModelChoiceField(
        Membership.objects.none(), label=_("Person"), required=False, empty_label=_("Everyone else")
    )
    hourly = _rate(_("Per hour"), 2)
    per_trace = _rate(_("Per trace"), 4)
    per_step = _rate(_("Per step"), 4)
    currency = _currency()
    since = Day(label=_("From"))

    def __init__(self, project: Project, data: Any) -> None:
        super().__init__(project, data)
        self.initial["since"] = timezone.localdate(timezone=project.org.zone)

    def clean(self) -> dict[str, Any]:
        parts = {name: self.cleaned_data.get(name) for name in ("hourly", "per_trace", "per_step")}
        if not self.errors and set(parts.values()) == {None}:
            self.add_error("hourly", _("Give a rate per hour, per trace or per step."))
        return self.cleaned_data | {name: value or Decimal(0) for name, value in parts.items()}


class CorrectionForm(PersonForm):
    prefix = "correction"
    member = forms.ModelChoiceField(Membership.objects.none(), label=_("Person"))
    amount = forms.DecimalField(
        label=_("Amount"),
        max_digits=12,
        decimal_places=2,
        help_text=_("A negative amount is taken from their pay."),
    )
    currency = _currency()
    reason = forms.CharField(label=_("Reason, shown to this person"), max_length=200)


class CloseForm(forms.Form):
    last = Day(label=_("Last day of the period"))


class TimesheetForm(forms.Form):
    def __init__(self, member: Membership, data: Any) -> None:
        super().__init__(data)
        periods = {
            "total": _("Whole range"),
            "month": _("Month"),
            "week": _("Week"),
            "day": _("Day"),
        }
        projects = [
            ("", _("All")),
            *projects_of(member).order_by("name").values_list("slug", "name"),
        ]
        self.fields = {
            "from": Day(label=_("From"), required=False),
            "to": Day(label=_("To"), required=False),
            "period": forms.ChoiceField(label=_("One line per"), choices=periods, required=False),
            "project": forms.ChoiceField(label=_("Project"), choices=projects, required=False),
        }
        if member.role in MANAGE:
            self.fields["person"] = forms.EmailField(label=_("Person's e-mail"), required=False)
