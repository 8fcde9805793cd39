from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from analytics.certificates import agreement_cell, certificates_of, rounded_down, statement
from analytics.tables import SHARE, Table, TableCell, tiles
from annotations.quality.forms import Percentage
from annotations.rules import rules_of
from judges.selectors import panel_choices
from judges.target import services
from tenants.forms import explained_in
from tenants.pages import PageRequest, page, posted, to
from tenants.roles import MANAGE

STATES = {
    "labeling": gettext_lazy("People label the least certain traces"),
    "auditing": gettext_lazy("People audit the panel at random"),
    "updating": gettext_lazy("Checking the latest changes"),
    "reached": gettext_lazy("Reached"),
}


class AlmostAll(Percentage):
    def clean(self, value: Any) -> float:
        share = round(super().clean(value), 8)
        if not services.LEAST <= share <= services.MOST:
            raise forms.ValidationError(_("Enter a percentage from 50 to 99.99."))
        return share


class TargetForm(forms.Form):
    accuracy = AlmostAll(label=gettext_lazy("Steps that must be right (%)"), initial=0.9)
    confidence = AlmostAll(
        label=gettext_lazy("Confidence (%)"), initial=services.DEFAULT_CONFIDENCE
    )
    sources = forms.MultipleChoiceField(
        label=gettext_lazy("Judges"),
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text=gettext_lazy(
            "Tick none to use every judge. A reward model is used only if ticked."
        ),
    )


@page(MANAGE, ["GET", "POST"])
def target(request: PageRequest) -> HttpResponse:
    found = services.target_of(request.project)
    status = services.status_of(found) if found else {}
    form = TargetForm(posted(request), initial=status)
    choices = [(name, name) for name in panel_choices(request.project)]
    form.fields["sources"].choices = choices  # type: ignore[attr-defined]
    if form.is_valid():
        with explained_in(form):
            services.set_target(request.member, request.project, **form.cleaned_data)
            return to(request, "target")
    context: dict[str, Any] = {"form": form, "status": status, "has_judges": bool(choices)}
    if status:
        certificates = certificates_of(rules_of(request.project))
        facts = certificates.values_list("facts", flat=True).first()
        context |= {
            "state": _state(status),
            "goal": {name: f"{status[name] * 100:g}%" for name in ("accuracy", "confidence")},
            "statement": statement(facts) if facts and status["state"] == "reached" else "",
            "table": _tiles(status),
        }
    return render(request, "judges/target.html", context)


def _state(status: dict[str, Any]) -> Any:
    if status["state"] == "labeling" and status.get("expected_traces") is None:  # no plan yet
        return _("People label a random start")
    return STATES[status["state"]]


def _tiles(status: dict[str, Any]) -> Table:
    total, saved = status["total_steps"], status.get("saved_steps")
    no_plan = _("People must label the random start first.")
    no_pace = no_plan if saved is None else _("No working time has been recorded yet.")
    cells = {
        _("Proven right, at least"): TableCell(
            rounded_down(status["lower_bound"]),
            SHARE,
            meaning=_("Of all steps. Until the audit begins, only people's labels count."),
        ),
        _("Steps labeled by people"): TableCell(
            status["human_steps"], meaning=_("Of %s. References count too.") % f"{total:,}"
        ),
    }
    if status["state"] != "reached":
        cells[_("Traces still expected")] = TableCell(status.get("expected_traces"), reason=no_plan)
        cells[_("Hours still expected")] = TableCell(
            status.get("expected_hours"), "{:,.1f}", reason=no_pace
        )
    is_done = status["state"] == "reached"
    cells[_("Work saved") if is_done else _("Expected work saved")] = TableCell(
        saved / total if total and saved is not None else None,
        "{:.0%}",
        reason=no_plan,
        meaning=_("The share of steps that people need not label."),
    )
    cells[_("Hours saved") if is_done else _("Expected hours saved")] = TableCell(
        status.get("saved_hours"), "{:,.1f}", reason=no_pace
    )
    for cell in cells.values():
        cell.reason = cell.reason if cell.value is None else ""
    if "human_agreement" in status:
        cells[_("People's own agreement")] = agreement_cell(status)
    return tiles("target", "", "", cells)


@page(MANAGE, ["POST"])
def remove(request: PageRequest) -> HttpResponse:
    if services.target_of(request.project):
        services.remove_target(request.member, request.project)
    return to(request, "target")
