from typing import Any

from django import forms
from django.utils.translation import gettext as _

from analytics.kinds import KINDS
from analytics.scope import named_sources
from analytics.selectors import fields_of
from analytics.tables import field_name
from annotations.models import Kind
from tenants.models import Membership, Project
from tenants.roles import MANAGE


class ReportForm(forms.Form):
    """The options that one kind of report takes from this person."""

    def __init__(self, member: Membership, project: Project, kind: str, data: Any = None) -> None:
        super().__init__(data)
        is_lead = member.role in MANAGE
        sources = named_sources(project, names=is_lead)
        models_first = sorted(sources, key=lambda name: sources[name].kind != Kind.MODEL)
        batches = list(project.batches.order_by("-pk").values_list("pk", "name"))
        groups = [(name, field_name(name)) for name in fields_of(project)]
        day = forms.DateInput({"type": "date"})
        fields = {
            "sources": forms.MultipleChoiceField(
                label=_("Whose labels to compare"),
                choices=[(name, name) for name in sources],
                widget=forms.CheckboxSelectMultiple,
                help_text=_("Tick none to include every judge.")
                if kind == "judges"
                else _("Tick none to include every labeler."),
            ),
            "source": forms.ChoiceField(label=_("Judge"), choices=[(n, n) for n in models_first]),
            "group_by": forms.ChoiceField(
                label=_("Group by"),
                choices=[("", _("Nothing")), *groups] if kind == "judges" else groups,
            ),
            "from": forms.DateField(label=_("From"), widget=day),
            "to": forms.DateField(label=_("To"), widget=day),
        }
        if batches:
            fields["batch"] = forms.TypedChoiceField(
                label=_("Batch"), choices=[("", _("All traces")), *batches], coerce=int
            )
        if is_lead:
            fields["pseudonyms"] = forms.BooleanField(
                label=_("Let clients read it: hide names, working time and test results")
            )
            fields["gold"] = forms.BooleanField(
                label=_("Add the team's accuracy on gold"),
                help_text=_("Clients cannot open such a report here. You can send them the file."),
            )
        self.fields = {name: fields[name] for name in KINDS[kind].OPTIONS if name in fields}
        for field in self.fields.values():
            field.required = False
