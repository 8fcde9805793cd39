"""The orders of the trace list, and pages of it. To add an order, add it to `SORTS`."""

import base64
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import msgspec
from django.db.models import Case, F, FloatField, Func, Q, QuerySet, TextField, When
from django.db.models.functions import Cast
from django.db.models.lookups import Regex
from django.utils.translation import gettext as _

from annotations.models import Trace
from annotations.search.metadata_filter import metadata_at
from annotations.search.score_filter import lowest_score
from annotations.search.viewer import Viewer
from tenants.errors import Invalid
from tenants.roles import ANYONE, BROWSE, REVIEW, Roles


@dataclass(frozen=True)
class Sort:
    roles: Roles
    # Given the name after a dot, if any: expressions of numbers or texts. Traces are sorted by the
    # first, those where it is null by the second, and so on. The rest come last.
    by: Callable[[Viewer, str], list[Any]]
    ground_truth: bool = False  # as for a filter
    takes_name: bool = False


def _column(roles: Roles, name: str, ground_truth: bool = False) -> Sort:
    return Sort(roles, lambda viewer, of: [F(name)], ground_truth)


def _metadata(viewer: Viewer, path: str) -> list[Any]:
    """Numbers by size, and then texts."""
    text = Func(metadata_at(path), template="(%(expressions)s ->> 0)", output_field=TextField())
    is_number = Regex(text, r"^-?[0-9]{1,30}(\.[0-9]{1,30})?(e[-+]?[0-9]{1,2})?$")
    return [Case(When(is_number, Cast(text, FloatField()))), text]


SORTS: dict[str, Sort] = {
    "imported": Sort(ANYONE, lambda viewer, of: []),
    "id": _column(ANYONE, "external_id"),
    "task": _column(ANYONE, "task_id"),
    "model": _column(ANYONE, "agent_model"),
    "steps": _column(ANYONE, "total_steps"),
    "failed": _column(ANYONE, "failed_calls"),
    "reward": _column(BROWSE, "reward", ground_truth=True),
    "status": _column(BROWSE, "status"),
    "votes": _column(BROWSE, "votes"),
    "priority": _column(BROWSE, "priority"),
    "first_error": _column(BROWSE, "final__first_error"),
    "score": Sort(REVIEW, lowest_score, takes_name=True),
    "meta": Sort(BROWSE, _metadata, takes_name=True),
}


class BadCursor(ValueError):
    pass


def sort_keys(viewer: Viewer, order: str) -> list[Any]:
    name, _dot, of = (order.removeprefix("-") or "imported").partition(".")
    allowed = {n: sort for n, sort in SORTS.items() if viewer.may(sort.roles, sort.ground_truth)}
    if name not in allowed or allowed[name].takes_name != bool(of) or "\0" in of:
        names = (f"{n}.NAME" if sort.takes_name else n for n, sort in allowed.items())
        text = _("Sort by one of: %s. A minus before it reverses the order.")
        raise Invalid({"order": text % ", ".join(names)})
    return allowed[name].by(viewer, of)


def sorted_page(
    viewer: Viewer, traces: QuerySet[Trace], order: str, cursor: str, size: int
) -> tuple[list[Trace], str | None]:
    """The traces after `cursor`, and the cursor of the next page if there is one."""
    keys = sort_keys(viewer, order)
    found: list[tuple[int, Trace]] = []
    for part, rows in _runs(traces, keys, order.startswith("-"), cursor):
        found += [(part, trace) for trace in rows[: size + 1 - len(found)]]
        if len(found) > size:
            part, last = found[size - 1]
            place = [part, getattr(last, "sort_key", None), last.pk]
            following = base64.urlsafe_b64encode(json.dumps(place).encode()).decode()
            return [trace for _, trace in found[:size]], following
    return [trace for _, trace in found], None


def _runs(
    traces: QuerySet[Any], keys: list[Any], descending: bool, cursor: str
) -> Iterator[tuple[int, QuerySet[Trace]]]:
    """What is left of the order, as queries that an index can each answer from its start."""
    minus, beyond = ("-", "lt") if descending else ("", "gt")
    first, value, pk = _place(cursor) if cursor else (0, None, None)
    for part, key in enumerate(keys):
        rows = traces.annotate(sort_key=key).filter(sort_key__isnull=False)
        rows = rows.order_by(f"{minus}sort_key", f"{minus}pk")
        if part == first and pk is not None:
            try:
                ties = rows.filter(Q(sort_key=value), **{f"pk__{beyond}": pk})
                rows = rows.filter(**{f"sort_key__{beyond}": value})
            except (ValueError, TypeError, OverflowError):
                raise BadCursor from None
            yield part, ties
        if part >= first:
            yield part, rows
        traces = traces.alias(**{f"key{part}": key}).filter(**{f"key{part}__isnull": True})
    if first == len(keys) and pk is not None:
        traces = traces.filter(**{f"pk__{beyond}": pk})
    yield len(keys), traces.order_by(f"{minus}pk")


def _place(cursor: str) -> tuple[int, str | float | None, int]:
    try:
        place = msgspec.json.decode(
            base64.urlsafe_b64decode(cursor), type=tuple[int, str | int | float | None, int]
        )
    except ValueError:
        raise BadCursor from None
    if "\0" in str(place[1]):
        raise BadCursor
    return place
