"""Asking for more votes on a trace that the client already has. The lead must confirm that."""

from django import forms
from django.db.models import QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext
from rest_framework import serializers

from annotations.models import Origin, Purpose, Trace
from annotations.models.traces import RELEASED
from tenants.errors import Conflict

CONFIRMATION = "reopen_released"


def delivered(traces: QuerySet[Trace]) -> QuerySet[Trace]:
    """Those with an agreed label in a released or accepted batch. A decision takes no votes."""
    return traces.filter(batch__state__in=RELEASED, purpose=Purpose.WORK, origin=Origin.AGREED)


def warning(count: int) -> str:
    text = ngettext(
        "This reopens %s trace in a released or accepted batch. The client will see that it has "
        "no final label until the new votes are in.",
        "This reopens %s traces in released or accepted batches. The client will see that they "
        "have no final label until the new votes are in.",
        count,
    )
    effect = _("A released batch cannot be accepted meanwhile. Accepted files do not change.")
    return f"{text % f'{count:,}'} {effect}"


def refuse_to_reopen(count: int) -> None:
    if count:
        text = warning(count)
        how = _("To go on, send `%s: true`.") % CONFIRMATION
        raise Conflict(f"{text} {how}", {CONFIRMATION: text})


def confirmation_box() -> forms.BooleanField:
    """A page shows it once a refusal has given it an error."""
    label = gettext_lazy("Reopen these traces when I send the form again")
    return forms.BooleanField(label=label, required=False)


def confirmation_field() -> serializers.BooleanField:
    text = "Without it, reopening traces of released or accepted batches is a 409 that counts them."
    return serializers.BooleanField(required=False, write_only=True, help_text=text)
