"""A triage's result, drawn as reports are."""

from django.utils.translation import gettext as _

from analytics.stats.bootstrap import Result
from analytics.tables import SHARE, Table, TableCell, figure, tiles


def triage_tables(result: Result) -> list[Table]:
    note = _(
        "The panel is tested on tasks that it did not learn from. People label the hardest traces "
        "first, so accuracy on labeled steps can be lower than on the rest."
    )
    summary = {
        _("Expected on unlabeled steps"): figure(result, "accuracy", SHARE),
        _("Panel, on labeled steps"): figure(result, "held_out_accuracy", SHARE),
        _("Best judge: %s") % result["best_judge"]: figure(result, "best_judge_accuracy", SHARE),
        _("Traces waiting"): TableCell(
            result["waiting_traces"], meaning=_("Traces with no final label or reference yet.")
        ),
    }
    if result["best_judge"] is None:  # the panel has only reward models
        del summary[_("Best judge: %s") % None]
    curve = Table(
        "curve",
        _("Accuracy against human effort"),
        _(
            "How many steps will be right if people label this share of them and the panel labels "
            "the rest. A person's label counts as right. The band is the 95% confidence interval."
        ),
        (_("Steps labeled by people"), _("Expected accuracy")),
        [
            (
                f"{point['effort']:.0%}",
                [TableCell(point["accuracy"], SHARE, interval=point["interval"])],
            )
            for point in result["curve"]
        ],
        "lines",
    )
    found = [tiles("panel", _("Accuracy of the panel"), note, summary), curve]
    return [table for table in found if table.rows]
