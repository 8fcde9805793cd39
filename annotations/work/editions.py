"""Noticing a write from a page that is out of date."""

import hashlib
from typing import NamedTuple

from django.utils.translation import gettext as _

from annotations.models import Assignment, Kind, Rules, Trace
from tenants.errors import Stale


class Seen(NamedTuple):
    """The edition of an assignment that a write builds on, and a random name for the writing page.

    A page that missed the reply to its own last write is not out of date.
    """

    edition: int
    writer: str = ""


def refuse_if_stale(assignment: Assignment, seen: Seen | None) -> None:
    if seen is None or seen.edition == assignment.edition:
        return
    if seen.writer and seen.writer == assignment.writer:
        return
    annotation = assignment.annotation
    current = {
        "edition": assignment.edition,
        "stage": assignment.stage,
        "draft": assignment.draft,
        "annotations": assignment.version.read(annotation.current).content if annotation else None,
    }
    raise Stale(
        _("Your work on this trace was changed somewhere else, as in another tab."), current
    )


def next_edition(assignment: Assignment, seen: Seen | None = None) -> None:
    assignment.edition += 1
    assignment.writer = seen.writer if seen else ""


def edition_of(rules: Rules, trace: Trace) -> str:
    """It changes with anything that a decision on the trace rests on."""
    people = trace.annotations.filter(counts=True).exclude(kind__in=(Kind.MODEL, Kind.CONSENSUS))
    revisions = sorted(people.values_list("current_id", flat=True))
    basis = (revisions, str(trace.flag), str(trace.purpose), rules.version_id)
    return hashlib.sha256(repr(basis).encode()).hexdigest()[:16]
