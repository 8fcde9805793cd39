"""A triage's result, drawn as reports are."""

from django.utils.translation import gettext as _

from analytics.stats.bootstrap import Result
from analytics.tables import SHARE, Table, TableCell, figure, tiles


def triage_tables(result: Result) -> list[Table]:
    note = _(
        "Labeled steps are scored by a panel that never saw their task. After people were sent to "
        "the hardest traces, those two figures run low; the expected accuracy allows for that."
    )
    summary = {
        _("Expected on unlabeled steps"): figure(result, "accuracy", SHARE),
        _("Panel, on labeled steps"): figure(result, "held_out_accuracy", SHARE),
        _("Best judge: %s") % result["best_judge"]: figure(result, "best_judge_accuracy", SHARE),
        _("Traces waiting"): TableCell(result["waiting_traces"]),
    }
    curve = Table(
        "curve",
        _("Accuracy against human effort"),
        _(
            "The share of all judged steps that will be right when people have labeled this many "
            "of them, in the queue's order, and the panel labels the rest. A person's label counts "
            "as right. The band is the 95% interval, by a bootstrap over labeled tasks."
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
