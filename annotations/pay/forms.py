from typing import Any

from django import forms
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from annotations.pay.rates import CURRENCY
from annotations.quality.overview import people_in
from tenants.models import Membership, Project
from tenants.roles import MANAGE
from tenants.selectors import projects_of


class Day(forms.DateField):
    widget = forms.DateInput({"type": "date"}, format="%Y-%m-%d")


class RateForm(forms.Form):
    member = forms.ModelChoiceField(
        Membership.objects.none(), label=_("Person"), required=False, empty_label=_("Everyone else")
    )
    hourly = forms.DecimalField(label=_("Per hour"), min_value=0, max_digits=12, decimal_places=2)
    currency = forms.RegexField(
        CURRENCY,
        label=_("Currency"),
        initial="USD",
        error_messages={"invalid": _("Write three letters, such as EUR.")},
    )
    since = Day(label=_("From"), initial=timezone.localdate)

    def __init__(self, project: Project, data: Any) -> None:
        super().__init__(data)
        field: Any = self.fields["member"]
        field.queryset = people_in(project).order_by("user__email")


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
