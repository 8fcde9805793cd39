from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from analytics.scope import Scope
from analytics.stats.best_of_n import best_of_n
from analytics.stats.bootstrap import Result
from analytics.tables import SHARE, Table, TableCell, figure, tiles
from annotations.models import Kind

TITLE = gettext_lazy("Best of N")
SUMMARY = gettext_lazy("If a judge picks one attempt at each task, how often is it a success?")
OPTIONS = ("source", "batch", "pseudonyms")


def build(scope: Scope) -> Result:
    sources = scope.sources(Kind.MODEL)
    (name,) = sources.values()
    return best_of_n(scope.cases(sources), scope.evidence) | {"source": name}


def tables(result: Result) -> list[Table]:
    ways = {
        "random": _("At random: the floor"),
        "outcome": _("By the judge's outcome"),
        "share_positive": _("By its share of positive steps"),
        "two_stage": _("By outcome, then by share"),
        "oracle": _("Knowing the answer: the ceiling"),
    }
    picks = Table(
        "picks",
        _("Success of the picks of %s") % result["source"],
        _("Tied picks share the credit. A useful judge lies well above the floor."),
        (_("Pick"), _("Tasks solved")),
        [(label, [figure(result, way, SHARE, "bad_pick", way)]) for way, label in ways.items()],
        "bars",
    )
    basis = {
        _("Tasks"): TableCell(result["n_tasks"]),
        _("Traces with a final outcome"): TableCell(result["n_traces"]),
        _("Of those, judged"): TableCell(result["judged_traces"]),
        _("Tasks with one trace"): TableCell(result["single_trace_tasks"]),
    }
    note = _("A task with one trace offers no choice, and pulls every way of picking together.")
    return [picks, tiles("basis", _("What was compared"), note, basis)]
