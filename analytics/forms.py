from typing import Any

from django import forms
from django.utils.translation import gettext as _

from analytics.kinds import KINDS, compare
from analytics.scope import named_sources
from analytics.selectors import fields_of
from analytics.tables import field_name
from analytics.training import training_exports
from annotations.models import Kind, RewardModel
from annotations.released import batches_for, sees_released_only
from annotations.search.forms import search_field
from annotations.search.viewer import Viewer
from tenants.models import Membership, Project
from tenants.roles import MANAGE


class ReportForm(forms.Form):
    """The options that one kind of report takes from this person."""

    def __init__(self, member: Membership, project: Project, kind: str, data: Any = None) -> None:
        super().__init__(data)
        is_lead = member.role in MANAGE
        sources = named_sources(project, names=is_lead)
        models_first = sorted(sources, key=lambda name: sources[name].kind != Kind.MODEL)
        batches = list(batches_for(member, project).order_by("-pk").values_list("pk", "name"))
        groups = [(name, field_name(name)) for name in fields_of(project, member)]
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
            "search": search_field(Viewer(member, project)),
            "from": forms.DateField(label=_("From"), widget=day),
            "to": forms.DateField(label=_("To"), widget=day),
        }
        if kind == "reward_model":
            fields |= _reward_model_fields(member, project)
        if kind == "compare":
            fields |= _compare_fields(member, project)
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


def _reward_model_fields(member: Membership, project: Project) -> dict[str, forms.Field]:
    models = RewardModel.objects.filter(project=project).order_by("-pk")
    names = list(models.values_list("name", "name"))
    fields: dict[str, forms.Field] = {
        "source": forms.ChoiceField(label=_("Reward model"), choices=names),
        "sources": forms.MultipleChoiceField(
            label=_("Compare it with"), choices=names, widget=forms.CheckboxSelectMultiple
        ),
        "exclude_export": forms.TypedChoiceField(
            label=_("Leave out the training tasks of this export"),
            choices=[("", _("None")), *training_exports(member, project)],
            coerce=int,
            help_text=_("A model looks better than it is on the tasks that it was trained on."),
        ),
    }
    if len(names) < 2:
        fields["sources"].widget = forms.MultipleHiddenInput()
    return fields


def _compare_fields(member: Membership, project: Project) -> dict[str, forms.Field]:
    drawn = [] if sees_released_only(member, project) else compare.samples_to_compare(project)[:50]
    samples = [
        (one.pk, _("Sample %(id)s: %(tasks)s tasks") % {"id": one.pk, "tasks": one.size})
        for one in drawn
    ]
    return {
        "sample": forms.TypedChoiceField(
            label=_("Random sample"),
            choices=samples or [("", _("None yet: show only the judges' figures"))],
            coerce=int,
            help_text=_("People's labels on these tasks correct the judges."),
        ),
        "sources": forms.MultipleChoiceField(
            label=_("Judges"),
            choices=list(compare.judges_to_compare(project).values_list("name", "name")),
            widget=forms.CheckboxSelectMultiple,
            help_text=_("Tick none to include every judge."),
        ),
    }
