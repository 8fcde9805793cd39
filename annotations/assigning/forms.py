from typing import Any

from django import forms
from django.core.validators import MaxLengthValidator
from django.utils.translation import gettext_lazy as _

from annotations.assigning.actions import ACTIONS
from annotations.assigning.bulk import MAX_CHOSEN, labelers_of, teams_of
from annotations.models import Kind, Purpose, Rules, Source, Status
from annotations.models.rules import MAX_OVERLAP
from annotations.models.traces import MAX_PRIORITY
from annotations.released import batches_for
from annotations.reopening import confirmation_box
from annotations.schemes import OUTCOME_SCORES
from annotations.traces.filters import filter_names
from tenants.models import Membership, Project

ANY = [("", _("Any"))]


def _choose(form: forms.Form, name: str, choices: Any) -> None:
    field: Any = form.fields[name]
    field.choices = [*field.choices, *choices]


def _batches(project: Project, member: Membership | None = None) -> Any:
    return batches_for(member, project).order_by("name").values_list("pk", "name")


class FilterForm(forms.Form):
    """Only draws the filters; `filter_traces` checks and applies them."""

    q = forms.CharField(
        label=_("Search"),
        required=False,
        widget=forms.SearchInput({"placeholder": _("Id or task"), "size": 14}),
    )
    status = forms.ChoiceField(label=_("Status"), choices=ANY + Status.choices, required=False)
    label = forms.ChoiceField(label=_("Final label"), choices=ANY, required=False)
    labeler = forms.ChoiceField(label=_("Labeler"), choices=ANY, required=False)
    batch = forms.ChoiceField(label=_("Batch"), choices=ANY, required=False)
    purpose = forms.ChoiceField(label=_("Purpose"), choices=ANY + Purpose.choices, required=False)
    agent_model = forms.CharField(
        label=_("Agent model"), required=False, widget=forms.TextInput({"size": 9})
    )
    metadata = forms.CharField(
        label=_("Metadata"),
        required=False,
        widget=forms.TextInput({"placeholder": "key=value", "size": 9}),
    )

    def __init__(self, member: Membership, rules: Rules, values: dict[str, str]) -> None:
        super().__init__(initial=values, auto_id="filter-%s")
        config, project = rules.config, rules.project
        if config.step_scheme:
            _choose(self, "label", ((x.value, x.display) for x in config.step_scheme.labels))
        if config.outcome_scheme:
            _choose(self, "label", ((name, name) for name in OUTCOME_SCORES))
        people = Source.objects.filter(project=project, kind=Kind.HUMAN).order_by("name")
        _choose(self, "labeler", people.values_list("name", "name"))
        _choose(self, "batch", _batches(project, member))
        allowed = filter_names(member)
        self.fields = {
            name: field
            for name, field in self.fields.items()
            if name in allowed and getattr(field, "choices", None) != ANY
        }


class Ids(forms.TypedMultipleChoiceField):
    def valid_value(self, value: Any) -> bool:
        return bool(value.isascii() and value.isdigit() and len(value) < 19)


class BulkForm(forms.Form):
    action = forms.ChoiceField(
        label=_("Action"), choices=[(name, action.title) for name, action in ACTIONS.items()]
    )
    holder = forms.ChoiceField(label=_("Take from"), choices=[("", _("Anyone"))], required=False)
    member = forms.ChoiceField(label=_("Give to"), required=False)
    team = forms.ChoiceField(
        label=_("Team"), choices=[("", _("No team (anyone may label)"))], required=False
    )
    batch = forms.ChoiceField(label=_("Batch"), choices=[("", _("No batch"))], required=False)
    priority = forms.IntegerField(
        label=_("Priority (higher is labeled first)"),
        min_value=-MAX_PRIORITY,
        max_value=MAX_PRIORITY,
        required=False,
        initial=1,
    )
    overlap = forms.IntegerField(
        label=_("Labelers per trace"), min_value=1, max_value=MAX_OVERLAP, required=False, initial=3
    )
    purpose = forms.ChoiceField(
        label=_("Purpose"), choices=Purpose.choices, required=False, initial=Purpose.GOLD
    )
    with_labels = forms.BooleanField(
        label=_("Also remove traces that people have worked on"), required=False
    )
    traces = Ids(coerce=int, required=False, validators=[MaxLengthValidator(MAX_CHOSEN)])
    everything = forms.BooleanField(
        label=_("Select all matching traces, on every page"), required=False
    )
    up_to = forms.IntegerField(required=False, min_value=0, max_value=2**62)
    reopen_released = confirmation_box()

    def __init__(self, project: Project, data: Any = None) -> None:
        super().__init__(data, auto_id="bulk-%s")
        people = [(member.user.email, str(member)) for member in labelers_of(project)]
        _choose(self, "member", people)
        _choose(self, "holder", people)
        _choose(self, "team", teams_of(project).values_list("pk", "name"))
        _choose(self, "batch", _batches(project))

    def arguments(self) -> list[tuple[forms.BoundField, str]]:
        """Each argument's field, with the actions that it belongs to."""
        users = {
            name: " ".join(key for key, a in ACTIONS.items() if name in a.needs + a.takes)
            for name in self.fields
        }
        return [(self[name], actions) for name, actions in users.items() if actions]


class BatchForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=100)
    due = forms.DateField(
        label=_("Due"), required=False, widget=forms.DateInput({"type": "date"}, "%Y-%m-%d")
    )


class SaveFilterForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=60)
