from typing import Any

from django import forms
from django.utils.text import slugify
from django.utils.translation import gettext_lazy as _

from annotations.models import Rules
from annotations.models.rules import MAX_OVERLAP
from annotations.redacting.spans import KINDS
from annotations.reopening import confirmation_box
from prmplatform.projects.document import problems_in
from prmplatform.projects.services import RULE_FIELDS
from tenants.errors import Invalid
from tenants.models import Membership
from tenants.roles import Role
from tenants.stale import MergingForm

MODES = {
    "first_error": (
        _("First error"),
        _("Pick the step where the agent first goes wrong. The fastest way to label."),
    ),
    "per_step": (
        _("Every step"),
        _("Rate each step on a graded scale, with error categories and notes."),
    ),
    "ternary": (
        _("Three labels"),
        _("Helps, explores or harms. An error carries forward until it is repaired."),
    ),
    "edit": (
        _("Edit"),
        _("Rewrite what the agent should have done, to get corrected traces and preference pairs."),
    ),
    "yaml": (
        _("Your own YAML"),
        _("Paste a configuration with annotation_schemes. Potato's files work as they are."),
    ),
}
_SLUG_LENGTH = 50


def show_refusal(form: forms.BaseForm, refusal: Invalid) -> None:
    for name, message in refusal.errors.items():
        form.add_error(name if name in form.fields else None, message)


class YamlField(forms.CharField):
    def __init__(self, **options: Any) -> None:
        widget = forms.Textarea({"class": "mono", "rows": 16, "spellcheck": "false", "dir": "ltr"})
        super().__init__(
            label=_("Configuration"), strip=False, required=False, widget=widget, **options
        )

    def to_python(self, value: Any) -> str:
        return str(super().to_python(value)).replace("\r\n", "\n")


class NewProjectForm(forms.Form):
    name = forms.CharField(
        label=_("Name"), max_length=200, widget=forms.TextInput({"autofocus": True})
    )
    slug = forms.SlugField(
        label=_("Short name"),
        max_length=_SLUG_LENGTH,
        required=False,
        help_text=_("For addresses and scripts. Leave it empty to make it from the name."),
    )
    mode = forms.ChoiceField(choices=[(name, name) for name in MODES], initial="first_error")
    config = YamlField()
    overlap = forms.IntegerField(
        label=_("Labelers per trace"),
        initial=1,
        min_value=1,
        max_value=MAX_OVERLAP,
        help_text=_("With two or more you can measure agreement, and disputes go to a reviewer."),
    )
    members = forms.MultipleChoiceField(
        label=_("People"),
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text=_("You and the owners are always in. You can add people and teams later."),
    )

    def __init__(self, by: Membership, data: Any = None) -> None:
        super().__init__(data)
        others = (
            Membership.objects.select_related("user")
            .filter(org_id=by.org_id, is_active=True)
            .exclude(pk=by.pk)
            .exclude(role=Role.OWNER)
            .order_by("user__email")
        )
        members: Any = self.fields["members"]
        members.choices = [
            (m.user.email, f"{m.user.email} ({m.get_role_display()})") for m in others
        ]

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        if data.get("name") and data.get("slug") == "":
            data["slug"] = slugify(data["name"])[:_SLUG_LENGTH]
            if not data["slug"]:
                self.add_error("slug", _("Give a short name in Latin letters, digits and hyphens."))
        mode, config = data.pop("mode", None), data.pop("config", "")
        if mode != "yaml":
            return data | {"preset": mode}
        for problem in problems_in(config):
            self.add_error("config", str(problem))
        return data | {"config": config}


class TicksField(forms.MultipleChoiceField):
    widget = forms.CheckboxSelectMultiple

    def to_python(self, value: Any) -> list[str]:
        return sorted(set(super().to_python(value) or ()))


class LinesField(forms.Field):
    widget = forms.Textarea({"class": "mono", "rows": 3, "spellcheck": "false", "dir": "ltr"})

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def to_python(self, value: Any) -> list[str]:
        text = forms.CharField(required=False).clean(value)
        return [line.strip() for line in text.split("\n") if line.strip()]


class SettingsForm(MergingForm, forms.ModelForm):
    name = forms.CharField(label=_("Name"), max_length=200)
    redact = TicksField(label=_("Replace"), choices=list(KINDS.items()), required=False)
    redact_patterns = LinesField(
        label=_("Your own patterns"),
        required=False,
        help_text=_(r"One regular expression on each line, such as CUST-\d{6}."),
    )
    reopen_released = confirmation_box()

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["otlp_idle_seconds"].required = False
        self.fields["clients_see"].required = False

    def clean_clients_see(self) -> str:
        return str(self.cleaned_data["clients_see"] or self.instance.clients_see)

    def clean(self) -> None:
        """A form without these fields must not switch redaction off."""
        super().clean()
        if not {"redact", "redact_patterns"} & set(self.data):
            self.cleaned_data["redact"] = sorted(set(self.initial["redact"]))
            self.cleaned_data["redact_patterns"] = self.initial["redact_patterns"]

    def clean_otlp_idle_seconds(self) -> int:
        """Left out, it stays as it is."""
        given = self.cleaned_data["otlp_idle_seconds"]
        return int(self.instance.otlp_idle_seconds if given is None else given)

    class Meta:
        model = Rules
        fields = RULE_FIELDS
        labels = {
            "lease_seconds": _("Reserve a trace for (seconds)"),
            "adjudicate_edits": _("Different edits make a dispute"),
        }
        help_texts = {
            "overlap_share": _("From 0 to 1: 0.2 is one trace in five. The rest get one labeler."),
            "agree": _("Labelers are added until this many give the same answer."),
            "max_overlap": _("If this many still disagree, the trace becomes a dispute."),
            "lease_seconds": _("After this long without activity, it goes to someone else."),
            "clients_see": _("In traces, counts, reports and exports. Release under Deliveries."),
            "cap": _("Leave it empty for no limit."),
            "adjudicate_edits": _(
                "Two people rarely write the same edit. If this is off, both edits are kept."
            ),
            "show_ground_truth": _(
                "The right answer that came with a trace, in a panel beside it."
            ),
        }
