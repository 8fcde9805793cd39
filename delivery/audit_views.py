"""The page on which a client checks one trace's final label."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.template.loader import get_template
from django.utils.safestring import mark_safe
from django.utils.translation import gettext as _

from annotations.display.cards import Footer
from annotations.display.opinions import Opinion, opinions_on, step_footers
from annotations.display.stored import renderer_for
from annotations.guidelines.services import versions_of
from annotations.models import BatchState
from annotations.rules import rules_of
from delivery import auditing, selectors
from delivery.forms import AuditForm, SizeForm
from delivery.views import batch_of, cleaned, figures_of
from tenants.forms import explained_in
from tenants.pages import PageRequest, page, posted, to
from tenants.roles import ACCEPT


@page(ACCEPT, ["POST"])
def draw_more(request: PageRequest, pk: int) -> HttpResponse:
    auditing.draw_more(request.member, batch_of(request, pk), **cleaned(SizeForm(request.POST)))
    return to(request, "delivery", pk=pk)


@page(ACCEPT, ["GET", "POST"])
def audit(request: PageRequest, pk: int, trace: int) -> HttpResponse:
    member, batch = request.member, batch_of(request, pk)
    if batch.state != BatchState.RELEASED:
        messages.warning(request, _("This batch is not being audited now, so nothing was saved."))
        return to(request, "delivery", pk=pk)
    shown = get_object_or_404(selectors.traces_in(member, batch).select_related("body"), pk=trace)
    release, form = selectors.latest_release(batch), AuditForm(posted(request))
    drawn = selectors.drawn_in(release).filter(trace=shown).first()
    if form.is_valid():
        with explained_in(form):
            auditing.audit_trace(member, batch, trace, **form.cleaned_data)
            if drawn and (following := selectors.left_to_audit(release).first()):
                return to(request, "delivery-audit", pk=pk, trace=following.trace_id)
            return to(request, "delivery", pk=pk)

    finding = release.findings.filter(trace=shown).first()
    comment, marked = auditing.said_in(finding)
    form.initial["comment"] = comment
    rules = rules_of(request.project)
    final = [opinion for opinion in opinions_on(member, rules, shown) if opinion.is_final]
    footers = _footers(final, shown.total_steps, form.step_comments if form.is_bound else marked)
    context = {
        "batch": batch,
        "release": release,
        "figures": figures_of(release),
        "trace": shown,
        "drawn": drawn,
        "edition": finding.edition if finding else 0,
        "form": form,
        "has_guidelines": versions_of(request.project).exists(),
        "opinions": final,
        "answer_edits": [e for o in final for e in o.edits if e["step_index"] is None],
        "trace_html": renderer_for(request, shown, rules).trace(footers),
    }
    return render(request, "delivery/audit.html", context, status=422 if form.errors else 200)


def _footers(final: list[Opinion], total_steps: int, marked: dict[str, str]) -> dict[int, Footer]:
    labels, control = step_footers(final, total_steps), get_template("delivery/mark_step.html")
    footers = {}
    for index in range(total_steps):
        label = labels.get(index)
        context = {"index": str(index), "number": str(index + 1), "label": label and label.html}
        html = control.render(context | {"comment": marked.get(str(index))})
        footers[index] = Footer(mark_safe(html), label.color if label else "")
    return footers
