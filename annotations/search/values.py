"""Reading a filter's values."""

import math
import re
from collections.abc import Collection, Iterable
from functools import reduce
from operator import or_

from django.db.models import Q, Value
from django.utils.translation import gettext as _

from annotations.search.line import Term, problem

_LOOKUPS = {"": "exact", "<": "lt", "<=": "lte", ">": "gt", ">=": "gte"}
_NUMBER = re.compile(r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")
_YES_OR_NO = {"true": True, "yes": True, "false": False, "no": False}


def any_of(conditions: Iterable[Q]) -> Q:
    return reduce(or_, conditions, Q(pk__in=[]))


def as_number(text: str) -> float | None:
    return float(text) if _NUMBER.fullmatch(text) and math.isfinite(float(text)) else None


def bounds(term: Term, value: str) -> list[tuple[str, str]]:
    """The signs and limits that one value stands for. `1..5` includes both ends."""
    low, dots, high = value.partition("..")
    if dots and not term.sign and not term.quoted and (low or high):
        return [(sign, end) for sign, end in ((">=", low), ("<=", high)) if end]
    return [(term.sign, value)]


def numbers(term: Term, field: str, shift: int = 0) -> Q:
    """`field` against numbers and ranges, with `shift` added. `none` is no value, and `*` any."""

    def one(value: str) -> Q:
        if value.lower() in ("none", "*") and not term.sign:
            return Q(**{f"{field}__isnull": value != "*"})
        wanted = Q()
        for sign, limit in bounds(term, value):
            if (number := as_number(limit)) is None:
                text = _("%(term)s needs a number, as in %(key)s:1, %(key)s:>1 or %(key)s:1..5.")
                raise problem(text % {"term": term.written, "key": term.key})
            # As a `Value`, since Django would round a fraction to the type of a whole column.
            wanted &= Q(**{f"{field}__{_LOOKUPS[sign]}": _exact(number + shift)})
        return wanted

    return any_of(map(one, term.values))


def _exact(number: float) -> Value:
    return Value(int(number) if number.is_integer() and abs(number) < 2**31 else number)


def choices(term: Term, allowed: Collection[str]) -> list[str]:
    """The values as `allowed` spells them."""
    spelled = {name.casefold(): name for name in allowed}
    if unknown := [value for value in term.values if value.casefold() not in spelled]:
        raise no_such(term, unknown[0], allowed)
    return [value if value in allowed else spelled[value.casefold()] for value in term.values]


def no_such(term: Term, value: str, allowed: Iterable[str]) -> Exception:
    text = _("%(term)s: there is no “%(value)s”.") % {"term": term.written, "value": value}
    names = list(dict.fromkeys(allowed))
    listed = ", ".join(names[:12]) + (", …" if names[12:] else "")
    return problem(f"{text} {_('Choose from: %s.') % listed}" if names else text)


def yes_or_no(term: Term, condition: Q) -> Q:
    return any_of(condition if _YES_OR_NO[v] else ~condition for v in choices(term, _YES_OR_NO))
