"""`meta.path:value`. Values are stored as text, and compared as numbers where they are numbers."""

import json

from django.db.models import BooleanField, Func, JSONField, Q, Value
from django.db.models.functions import Coalesce
from django.utils.translation import gettext as _

from annotations.search.line import Term, problem
from annotations.search.values import any_of, as_number, bounds
from annotations.search.viewer import Viewer


def metadata_at(path: str) -> Coalesce:
    """A text, a list of texts, or null."""
    places = (
        Func(column, Value(path), function="jsonb_extract_path", output_field=JSONField())
        for column in ("facets", "more_facets")
    )
    return Coalesce(*places)


def has_metadata(viewer: Viewer, term: Term) -> Q:
    if not term.of:
        raise problem(_("Name the field, as in meta.region:eu."))
    tests = (Value(f"lax $[*] ? ({_test(term, value)})") for value in term.values)
    template = "coalesce(jsonb_path_exists(%(expressions)s::jsonpath), false)"
    return any_of(
        Q(Func(metadata_at(term.of), test, template=template, output_field=BooleanField()))
        for test in tests
    )


def _test(term: Term, value: str) -> str:
    limits = bounds(term, value)
    if limits[0][0]:
        return " && ".join(_compared(sign, limit) for sign, limit in limits)
    if value == "*" and not term.quoted:
        return "exists(@)"
    spellings = {value}
    if not term.quoted:
        number = as_number(value)
        if number is not None and abs(number) < 2**53:
            spellings |= {repr(number), repr(number).removesuffix(".0")}
        if value.lower() in ("true", "false"):
            spellings.add(value.lower())
    return " || ".join(f"@ == {json.dumps(text)}" for text in sorted(spellings))


def _compared(sign: str, limit: str) -> str:
    """Other text compares by its characters, which puts ISO dates in order."""
    number = as_number(limit)
    return f"@ {sign} {json.dumps(limit)}" if number is None else f"@.double() {sign} {number!r}"
