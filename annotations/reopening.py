"""Changing traces that the client already has. The lead must confirm that."""

from collections.abc import Callable

from django import forms
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext
from rest_framework import serializers

from annotations.models import Consensus, Origin, Purpose, Rules, Trace
from annotations.models.traces import RELEASED
from tenants.errors import Conflict

CONFIRMATION = "reopen_released"


def with_client(traces: QuerySet[Trace]) -> QuerySet[Trace]:
    return traces.filter(batch__state__in=RELEASED, purpose=Purpose.WORK)


def delivered(traces: QuerySet[Trace]) -> QuerySet[Trace]:
    """Those with an agreed label in a released or accepted batch. A decision takes no votes."""
    return with_client(traces).filter(origin=Origin.AGREED)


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


def consensus_warning(count: int) -> str:
    text = ngettext(
        "Under the new rule, %s trace in a released or accepted batch may lose its final label "
        "or get another.",
        "Under the new rule, up to %s traces in released or accepted batches may lose their final "
        "label or get another.",
        count,
    )
    effect = _("The client will see that at once. Accepted files do not change.")
    return f"{text % f'{count:,}'} {effect}"


def purpose_warning(count: int) -> str:
    text = ngettext(
        "This takes %s trace out of a released or accepted batch.",
        "This takes %s traces out of released or accepted batches.",
        count,
    )
    effect = _(
        "The client does not see gold, practice or test traces, and new exports leave them out. "
        "Accepted files do not change."
    )
    return f"{text % f'{count:,}'} {effect}"


def removal_warning(count: int) -> str:
    text = ngettext(
        "This deletes %s trace of a released or accepted batch.",
        "This deletes %s traces of released or accepted batches.",
        count,
    )
    effect = _("Accepted files do not change, but they cannot be built again.")
    return f"{text % f'{count:,}'} {effect}"


def refuse_to_reopen(count: int, warn: Callable[[int], str] = warning) -> None:
    if count:
        text = warn(count)
        how = _("To go on, send `%s: true`.") % CONFIRMATION
        raise Conflict(f"{text} {how}", {CONFIRMATION: text})


def refuse_new_rules(old: Rules, new: Rules) -> None:
    """Whether votes still agree is known only by reading them all, so that count is a limit."""
    traces = delivered(Trace.objects.filter(project_id=new.project_id))
    needed = max(new.overlap, new.agree) if new.consensus == Consensus.AGREE else new.overlap
    lacks_votes = Q(draw__lt=new.overlap_share, votes__lt=needed)
    if _may_agree_differently(old, new) and traces.filter(votes__gt=1).exists():
        refuse_to_reopen(traces.filter(lacks_votes | Q(votes__gt=1)).count(), consensus_warning)
    refuse_to_reopen(traces.filter(lacks_votes).count())


def _may_agree_differently(old: Rules, new: Rules) -> bool:
    if old.adjudicate_edits != new.adjudicate_edits:
        return True
    if old.consensus == new.consensus:
        return new.consensus == Consensus.AGREE and old.agree != new.agree
    return (old.consensus, new.consensus) != (Consensus.UNANIMOUS, Consensus.MAJORITY)


def confirmation_box() -> forms.BooleanField:
    """A page shows it once a refusal has given it an error."""
    label = gettext_lazy("Make this change when I send the form again")
    return forms.BooleanField(label=label, required=False)


def confirmation_field() -> serializers.BooleanField:
    text = "Without it, changing traces of released or accepted batches is a 409 that counts them."
    return serializers.BooleanField(required=False, write_only=True, help_text=text)
