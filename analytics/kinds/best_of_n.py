from dataclasses import replace

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from analytics.scope import Scope
from analytics.stats.best_of_n import best_of_n
from analytics.stats.bootstrap import Result
from analytics.tables import SHARE, Table, TableCell, figure, references_note, tiles
from annotations.models import Kind

TITLE = gettext_lazy("Best of N")
SUMMARY = gettext_lazy("If a judge selects one attempt at each task, how often is it a success?")
OPTIONS = ("source", "search", "batch", "pseudonyms")


def build(scope: Scope) -> Result:
    sources = scope.sources(Kind.MODEL)
    (name,) = sources.values()
    return best_of_n(scope.cases(sources), scope.evidence) | {"source": name}


def tables(result: Result) -> list[Table]:
    ways = {
        "random": _("At random (the baseline)"),
        "outcome": _("By the judge's outcome"),
        "share_positive": _("By its share of positive steps"),
        "two_stage": _("By outcome, then by share"),
        "oracle": _("Knowing the right answer (the best possible)"),
    }
    solved = _("The share of tasks for which the selected attempt is a success.")
    rows = [
        (label, [replace(figure(result, way, SHARE, "bad_pick", way), meaning=solved)])
        for way, label in ways.items()
    ]
    picks = Table(
        "picks",
        _("Tasks solved when %s selects the attempt") % result["source"],
        _("Attempts that tie share the credit. A useful judge is well above the baseline.")
        + references_note(result),
        (_("How the attempt is selected"), _("Tasks solved")),
        rows,
        "bars",
    )
    basis = {
        _("Tasks"): TableCell(result["n_tasks"]),
        _("Traces with a known outcome"): TableCell(result["n_traces"]),
        _("Of those, labeled by the judge"): TableCell(result["judged_traces"]),
        _("Tasks with one trace"): TableCell(result["single_trace_tasks"]),
    }
    note = _("A task with one trace offers no choice, so it gives the same result in every row.")
    return [picks, tiles("basis", _("What was compared"), note, basis)]
