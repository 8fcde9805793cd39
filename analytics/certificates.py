"""A target's certificate: whether it still holds, and how reports show it."""

from collections.abc import Iterable
from typing import Any

from django.db.models import Case, OuterRef, Q, QuerySet, When
from django.utils.translation import gettext as _

from analytics.models import Certificate
from analytics.stats.bootstrap import Result
from analytics.tables import Table, TableCell, tiles
from annotations.models import Annotation, Kind, Purpose, Rules, Status
from annotations.models.labels import TARGET_PANEL

Labels = Iterable[tuple[int, str, int | None, int | None]]  # trace, purpose, final, the panel's


def panel_label() -> Case:
    """For a query of traces: the revision by the target's panel, where nobody has voted."""
    said = Annotation.objects.filter(
        trace=OuterRef("pk"), source__kind=Kind.MODEL, source__name=TARGET_PANEL
    )
    untouched = Q(final=None, status=Status.OPEN, votes=0)
    return Case(When(untouched, then=said.values("current_id")))


def certificates_of(rules: Rules) -> QuerySet[Certificate]:
    return Certificate.objects.filter(project_id=rules.project_id)


def holds(certificate: Certificate, rules: Rules, labels: Labels) -> bool:
    """Traces may have been added since. Those that it speaks of must be as they were."""
    now = {
        pk: (final or panel or 0) * (1 if purpose == Purpose.WORK else -1)
        for pk, purpose, final, panel in labels
    }
    return certificate.facts["scheme_version"] == rules.version.number and all(
        now.get(pk) == revision
        for pk, revision in zip(certificate.traces, certificate.revisions, strict=True)
    )


def rounded_down(share: float) -> float:
    """To a tenth of a percent, so that no page claims more than was proven."""
    return int(share * 1000 + 1e-9) / 1000


def statement(facts: dict[str, Any]) -> str:
    return _(
        "With %(confidence)s confidence, at least %(bound)s of the %(steps)s step labels in the "
        "%(traces)s certified traces are right. A final label or a reference counts as right. "
        "This holds for these traces together, and not for each part of them."
    ) % {
        "confidence": f"{facts['confidence'] * 100:g}%",
        "bound": f"{rounded_down(facts['lower_bound']):.1%}",
        "steps": f"{facts['human_steps'] + facts['panel_steps']:,}",
        "traces": f"{facts['traces']:,}",
    }


def agreement_cell(figures: Result) -> TableCell:
    if figures["human_agreement"] is None:
        reason = _("No trace has two votes. Give some traces overlap to measure it.")
        return TableCell(None, reason=reason)
    return TableCell(
        figures["human_agreement"],
        "{:.1%}",
        n=figures["human_agreement_steps"],
        meaning=_("How often two people gave the same step the same label."),
    )


def certificate_table(facts: dict[str, Any]) -> Table:
    cells = {
        _("Steps right, at least"): TableCell(rounded_down(facts["lower_bound"]), "{:.1%}"),
        _("Steps labeled by people"): TableCell(facts["human_steps"]),
        _("Steps labeled by the panel"): TableCell(facts["panel_steps"]),
        _("Traces audited at random"): TableCell(facts["audited_traces"]),
        _("People's own agreement"): agreement_cell(facts),
    }
    return tiles("certificate", _("Certificate of accuracy"), statement(facts), cells)
