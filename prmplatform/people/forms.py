from typing import Any
from zoneinfo import available_timezones

from django import forms
from django.contrib.auth.password_validation import validate_password
from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from prmplatform.people.invitees import MAX_BYTES, MAX_PEOPLE
from prmplatform.people.services.teams import may_change
from tenants.merging import MergingForm
from tenants.models import Membership, Team
from tenants.roles import Role
from tenants.selectors import people_in, projects_of


class Ticks(forms.ModelMultipleChoiceField):
    widget = forms.CheckboxSelectMultiple

    def label_from_instance(self, obj: Any) -> str:
        return f"{obj} · {obj.get_role_display()}" if isinstance(obj, Membership) else str(obj)


class Picking(forms.Form):
    def offer(self, name: str, label: Any, rows: QuerySet[Any], help_text: Any = "") -> None:
        """A list to tick, unless there is nothing in it."""
        if rows.exists():
            self.fields[name] = Ticks(rows, label=label, required=False, help_text=help_text)


def _active(by: Membership) -> QuerySet[Membership]:
    return people_in(by.org_id).filter(is_active=True).order_by("user__name", "user__email")


def _open_projects(by: Membership) -> QuerySet[Any]:
    return projects_of(by).filter(archived_at=None).order_by("name")


class InviteForm(Picking):
    people = forms.CharField(
        label=_("E-mail addresses"),
        required=False,
        max_length=MAX_BYTES,
        widget=forms.Textarea({"rows": 4}),
        help_text=_("Paste a list, or cells from a spreadsheet."),
    )
    file = forms.FileField(
        label=_("Or a CSV file"),
        required=False,
        help_text=_(
            "It needs a column “email”. The columns “name”, “role” and “team” are optional."
        ),
    )
    uses = forms.IntegerField(
        label=_("Or one shared link, for this many people"),
        required=False,
        min_value=1,
        max_value=MAX_PEOPLE,
    )
    role = forms.ChoiceField(label=_("Role"), choices=Role.choices, initial=Role.LABELER)

    def __init__(self, by: Membership, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        if by.role != Role.OWNER:
            role: Any = self.fields["role"]
            role.choices = [choice for choice in Role.choices if choice[0] != Role.OWNER]
        reached = [team.pk for team in Team.objects.all() if may_change(by, team)]
        self.offer("projects", _("Projects"), _open_projects(by))
        self.offer("teams", _("Teams"), Team.objects.filter(pk__in=reached).order_by("name"))

    def clean(self) -> None:
        given = sum(bool(self.cleaned_data.get(name)) for name in ("people", "file", "uses"))
        if given != 1 and not self.errors:
            raise forms.ValidationError(
                _("Fill in exactly one: addresses, a CSV file or a number of people.")
            )


class MemberForm(forms.Form):
    role = forms.ChoiceField(choices=Role.choices, required=False)
    is_active = forms.NullBooleanField()


class TeamForm(Picking, MergingForm):
    name = forms.CharField(label=_("Name"), max_length=100)

    def __init__(self, by: Membership, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.offer("members", _("People"), _active(by).exclude(role=Role.CLIENT))


class AccessForm(Picking, MergingForm):
    def __init__(self, by: Membership, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.offer("teams", _("Teams"), Team.objects.order_by("name"))
        self.offer("members", _("Individual people"), _active(by))


class TokenForm(Picking):
    name = forms.CharField(
        label=_("Name"), max_length=100, help_text=_("For example, “Nightly export”.")
    )
    days = forms.IntegerField(
        label=_("Expires after this many days"),
        required=False,
        min_value=1,
        max_value=3650,
        initial=90,
        help_text=_("Leave it empty for a token that never expires."),
    )
    read_only = forms.BooleanField(
        label=_("Read only"), required=False, help_text=_("It can still start exports and reports.")
    )

    def __init__(self, by: Membership, *args: Any) -> None:
        super().__init__(*args)
        self.offer(
            "projects",
            _("Only these projects"),
            _open_projects(by),
            _("Tick none to allow all of your projects."),
        )


class OrganizationForm(MergingForm):
    name = forms.CharField(label=_("Name"), max_length=200)
    time_zone = forms.ChoiceField(
        label=_("Time zone"),
        choices=lambda: [(name, name) for name in sorted(available_timezones())],
        help_text=_(
            "Days in timesheets, due dates and filters are in this zone. "
            "So are times on pages, unless a person chooses their own."
        ),
    )
    require_totp = forms.BooleanField(
        label=_("Require two-step sign-in"),
        required=False,
        help_text=_(
            "Everyone, including you, must set up an authenticator app. API tokens still work."
        ),
    )


class SignUpForm(forms.Form):
    email = forms.EmailField(label=_("E-mail address"), max_length=254)
    name = forms.CharField(label=_("Your name"), max_length=200)
    password = forms.CharField(
        label=_("Choose a password"),
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        validators=[validate_password],
        help_text=_("At least 10 characters."),
    )


class AuditFilterForm(forms.Form):
    action = forms.CharField(
        label=_("Action"),
        required=False,
        widget=forms.TextInput({"placeholder": "export, file, sign_in"}),
    )
    project = forms.CharField(label=_("Project's short name"), required=False)
    actor = forms.CharField(label=_("Person's e-mail address"), required=False)
