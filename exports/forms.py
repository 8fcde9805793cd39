"""The form of a format, drawn from its options."""

from typing import Any

from django import forms
from django.db.models import Q
from django.utils.timezone import localtime
from django.utils.translation import gettext as _

from analytics.certificates import certificates_of
from annotations.models import Kind, Rules
from annotations.released import batches_for
from annotations.search.forms import search_field
from annotations.search.viewer import Viewer
from exports.formats import FORMATS
from exports.models import Export
from exports.selectors import exports_of
from exports.snapshots import public_name
from exports.wording import CHOICES
from exports.writing.options import ALL, EVERYTHING, FINAL
from judges.models import PANEL
from tenants.models import Membership
from tenants.roles import MANAGE

FILTERS = (
    "batch",
    "trace_id",
    "task_id",
    "exclude_tasks",
    "agent_model",
    "metadata",
    "labeler",
    "from",
    "to",
    "since",
)
LENGTHS = ("max_result_chars", "max_history_bytes")
SPLITS = ("validation", "split", "seed")
FOR_LEADS = ("names", "gold")
EARLIER_EXPORTS = 50


class Lines(forms.CharField):
    widget = forms.Textarea(attrs={"rows": 2, "class": "mono"})

    def clean(self, value: Any) -> Any:
        return [line.strip() for line in super().clean(value).splitlines() if line.strip()]


class Pairs(Lines):
    def clean(self, value: Any) -> Any:
        pairs = [line.partition("=") for line in super().clean(value)]
        if not all(equals for _key, equals, _value in pairs):
            raise forms.ValidationError(_("Write key=value."))
        return {key.strip(): value.strip() for key, _equals, value in pairs}


class ExportForm(forms.Form):
    """It only turns text into values. The options check themselves, as they do over REST."""

    def __init__(self, data: Any, member: Membership, rules: Rules, format: str) -> None:
        super().__init__(data)
        schema = FORMATS[format].options.model_json_schema()["properties"]
        sources = list(rules.project.sources.exclude(kind=Kind.CONSENSUS).order_by("kind", "name"))
        named = [(s, s.name if member.role in MANAGE else public_name(s)) for s in sources]
        labels = [
            (FINAL, _("Final labels, or references where nobody voted")),
            (ALL, _("Each labeler's votes")),
        ]
        if schema["labels"]["default"] == EVERYTHING:
            labels.insert(0, (EVERYTHING, _("Everything: people, judges and references")))
        choices = {
            "labels": labels
            + [(public_name(s), f"{n} ({s.get_kind_display()})") for s, n in named],
            "labeler": [("", _("Anyone"))]
            + [(public_name(s), name) for s, name in named if s.kind == Kind.HUMAN],
            "batch": [
                ("", _("Any")),
                *batches_for(member, rules.project).values_list("pk", "name"),
            ],
            "since": [("", _("No earlier export: include everything")), *_earlier(member, rules)],
        }
        hidden = set() if member.role in MANAGE else set(FOR_LEADS)
        if all((source.kind, source.name) != (Kind.MODEL, PANEL) for source in sources):
            hidden.add("fill_confidence")
        if not (certificates_of(rules).exists() or "certified" in (data or ())):
            hidden.add("certified")
        for name, option in schema.items():
            if name not in hidden:
                self.fields[name] = _field(option, choices.get(name))
        self.fields["search"] = search_field(Viewer(member, rules.project))
        if member.role in MANAGE:
            self.fields["dataset"] = forms.CharField(
                label=_("Dataset name"),
                help_text=_(
                    "Optional. Exports with the same name are numbered versions, "
                    "in which each task keeps its split."
                ),
                required=False,
            )

    def start_from(self, export: Export) -> None:
        """Fills the form with the options and the dataset of an earlier export."""
        for name, value in export.options.items():
            shown = [f"{k}={v}" for k, v in value.items()] if isinstance(value, dict) else value
            self.initial[name] = "\n".join(shown) if isinstance(shown, list) else shown
        self.initial["dataset"] = export.dataset and export.dataset.name

    @property
    def options(self) -> dict[str, Any]:
        given = {name: v for name, v in self.cleaned_data.items() if v not in ("", None)}
        given.pop("dataset", None)
        return given

    @property
    def main(self) -> list[forms.BoundField]:
        grouped = (*FILTERS, *FOR_LEADS, *LENGTHS, *SPLITS, "dataset")
        return [field for field in self if field.name not in grouped]

    @property
    def lengths(self) -> list[forms.BoundField]:
        return [self[name] for name in LENGTHS if name in self.fields]

    @property
    def splits(self) -> list[forms.BoundField]:
        return [self[name] for name in ("dataset", *SPLITS) if name in self.fields]

    @property
    def filters(self) -> list[forms.BoundField]:
        return [self[name] for name in FILTERS]

    @property
    def filters_open(self) -> bool:
        return any(field.errors or field.value() for field in self.filters)

    @property
    def for_leads(self) -> list[forms.BoundField]:
        return [field for field in self if field.name in FOR_LEADS]


def _earlier(member: Membership, rules: Rules) -> list[tuple[str, str]]:
    """The latest exports, and those of accepted batches however old."""
    frozen = exports_of(member, rules.project).filter(built_at__isnull=False).order_by("-pk")
    listed = frozen.filter(Q(pk__in=frozen.values("pk")[:EARLIER_EXPORTS]) | Q(kept=True))
    return [
        (
            str(pk),
            f"{pk}: {_(FORMATS[format].title)}, {localtime(time, member.zone):%-d %b %Y, %H:%M}",
        )
        for pk, format, time in listed.values_list("pk", "format", "frozen_at")
    ]


def _field(option: dict[str, Any], choices: Any) -> forms.Field:
    shape = option.get("anyOf", [option])[0]
    common: dict[str, Any] = {
        "label": _(option["title"]),
        "help_text": _(option["description"]) if "description" in option else "",
        "initial": option["default"] if option["default"] not in ([], {}) else "",
        "required": False,
    }
    if choices or "enum" in shape:
        return forms.ChoiceField(
            choices=choices or [(v, CHOICES.get(v, v)) for v in shape["enum"]], **common
        )
    if shape.get("format") == "date":
        return forms.DateField(widget=forms.DateInput(attrs={"type": "date"}), **common)
    if shape["type"] == "array":
        common["help_text"] = f"{common['help_text']} {_('One on each line.')}".strip()
        return Lines(**common)
    if shape["type"] == "object":
        common["help_text"] = _("One key=value on each line.")
        return Pairs(**common)
    simple = {"boolean": forms.BooleanField, "integer": forms.IntegerField}
    field: forms.Field = simple.get(shape["type"], forms.FloatField)(**common)
    return field
