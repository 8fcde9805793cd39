"""The filters of the trace table, of its REST list and of bulk actions."""

import re
from collections import defaultdict
from collections.abc import Collection
from functools import reduce
from operator import or_
from typing import Any

import django_filters as filters
from django import forms
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import QueryDict
from django.utils.translation import gettext as _

from annotations.models import Annotation, Assignment, Kind, Purpose, Stage, Status, Trace
from annotations.traces.label_filter import final_has_label
from tenants.errors import Invalid
from tenants.models import Membership
from tenants.roles import BROWSE, MANAGE

Traces = QuerySet[Trace]
MAX_VALUES = 100
_FOR_ANYONE = {"id", "q", "task_id", "agent_model"}
FOR_LEADS = {"purpose", "labeler", "skipped", "team", "imported_by"}


class Id(filters.NumberFilter):
    field_class = forms.IntegerField


class _YesOrNo(forms.BooleanField):
    """Django's own fields read any other word as "no filter"."""

    widget = forms.TextInput

    def to_python(self, value: Any) -> Any:
        meanings = {None: None, "true": True, "1": True, "false": False, "0": False}
        if (word := value and str(value).lower()) not in meanings:
            raise forms.ValidationError(_("Write true or false."))
        return meanings[word]


class YesOrNo(filters.BooleanFilter):
    field_class = _YesOrNo


class TraceFilter(filters.FilterSet):
    id = filters.CharFilter("external_id", strip=False)
    q = filters.CharFilter(method="search", help_text="Text in the id or the start of the task.")
    task_id = filters.CharFilter()
    agent_model = filters.CharFilter()
    status = filters.ChoiceFilter(choices=Status.choices)
    purpose = filters.ChoiceFilter(choices=Purpose.choices)
    labeler = filters.CharFilter(method="labeled_by", help_text="A labeler's e-mail address.")
    label = filters.CharFilter(method="has_label", help_text="A label in the final annotation.")
    metadata = filters.CharFilter(method="has_metadata", help_text="`key=value`.")
    skipped = YesOrNo(method="was_skipped")
    batch = Id("batch_id")
    team = Id("team_id")
    imported_by = Id("imported_by_id", help_text="An import job's id.")

    def search(self, traces: Traces, name: str, text: str) -> Traces:
        return traces.filter(Q(external_id__contains=text) | Q(task__icontains=text))

    def labeled_by(self, traces: Traces, name: str, labeler: str) -> Traces:
        theirs = Annotation.objects.filter(kind=Kind.HUMAN, source__name=labeler)
        return traces.filter(Exists(theirs.filter(trace=OuterRef("pk"))))

    def has_label(self, traces: Traces, name: str, label: str) -> Traces:
        return traces.filter(final_has_label(traces, label))

    def has_metadata(self, traces: Traces, name: str, pair: str) -> Traces:
        key, equals, value = pair.partition("=")
        if not equals:
            raise Invalid({"metadata": _("Write key=value.")})
        key, value = key.strip(), value.strip()
        wanted = Q(facets__contains={key: value}) | Q(more_facets__contains={key: [value]})
        if key == "reward" and re.fullmatch(r"-?[0-9]{1,30}(\.[0-9]{1,30})?", value):
            wanted |= Q(reward=float(value))
        return traces.filter(wanted)

    def was_skipped(self, traces: Traces, name: str, wanted: bool) -> Traces:
        skips = Exists(Assignment.objects.filter(trace=OuterRef("pk"), stage=Stage.SKIPPED))
        return traces.filter(skips if wanted else ~skips)


def filter_names(member: Membership) -> set[str]:
    """A filter answers questions, so each role gets only those that it could read anyway."""
    names = set(TraceFilter.base_filters)
    if member.role in MANAGE:
        return names
    return names - FOR_LEADS if member.role in BROWSE else _FOR_ANYONE


def filters_in(query: QueryDict, but: Collection[str] = ()) -> dict[str, Any]:
    """The filters of an address. One that is repeated has a list of values."""
    given = {name: [*filter(None, values)] for name, values in query.lists() if name not in but}
    return {name: values if values[1:] else values[0] for name, values in given.items() if values}


def filter_traces(member: Membership, traces: Traces, wanted: dict[str, Any]) -> Traces:
    """A trace must match every filter, and any one value of a filter that has a list."""
    wanted = {name: value for name, value in wanted.items() if value not in ("", None)}
    if unknown := sorted(wanted.keys() - filter_names(member)):
        raise Invalid(dict.fromkeys(unknown, _("There is no such filter.")))
    lists = {name: value for name, value in wanted.items() if isinstance(value, list)}
    traces = _apply(traces, {name: value for name, value in wanted.items() if name not in lists})
    for name, values in lists.items():
        if not 0 < len(values) <= MAX_VALUES:
            raise Invalid({name: _("Give from 1 to %s values.") % MAX_VALUES})
        for group in _alternatives(name, values):
            traces &= reduce(or_, (_apply(Trace.objects.all(), {name: one}) for one in group))
    return traces


def _alternatives(name: str, values: list[str]) -> list[list[str]]:
    """Each metadata key is a filter of its own."""
    groups = defaultdict(list)
    for value in values:
        groups[value.partition("=")[0].strip() if name == "metadata" else name].append(value)
    return list(groups.values())


def _apply(traces: Traces, wanted: dict[str, Any]) -> Traces:
    chosen = TraceFilter(wanted, traces)
    if not chosen.is_valid():
        raise Invalid({name: str(texts[0]) for name, texts in chosen.errors.items()})
    filtered: Traces = chosen.qs
    return filtered
