"""An export's figures and rows, as its pages show them."""

import json
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from exports.writing.ledger import REASONS
from exports.writing.notices import about_long_rows, why_empty

SHOWN_TEXT, SHOWN_ITEMS = 240, 6
CHANGES = {
    "withdrawals": gettext_lazy("Rows of earlier exports to drop, listed in manifest.json"),
    "steps_without_label": gettext_lazy("Steps that have no label of their own in this format"),
    "blank_steps": gettext_lazy("Steps in which the agent wrote nothing"),
    "tasks_with_more_pairs": gettext_lazy("Tasks with more pairs than the limit"),
    "pairs_with_equal_text": gettext_lazy("Pairs in which both traces have the same text"),
    "calls_written_as_text": gettext_lazy("Tool calls written as text (unusual arguments)"),
    "texts_beside_calls_dropped": gettext_lazy("Messages beside a tool call, which were dropped"),
    "images_dropped": gettext_lazy("Images, which this format cannot hold"),
    "edits_after_an_edited_call": gettext_lazy("Edits dropped because they follow an edited call"),
    "edits_without_effect": gettext_lazy("Edits to parts that this format does not include"),
    "rows_too_long": gettext_lazy("Rows left out as too long for JSON Lines"),
    "rows_in_parquet": gettext_lazy("Rows written to Parquet as too long for JSON Lines"),
    "results_shortened": gettext_lazy("Tool results shortened"),
    "histories_shortened": gettext_lazy("Rows whose history was shortened"),
    "cells_cut": gettext_lazy("Cells shortened to fit a spreadsheet"),
}
ORIGINS = {
    "adjudicated": gettext_lazy("decided by a reviewer"),
    "agreed": gettext_lazy("agreed"),
    "reference": gettext_lazy("from references"),
    "human": gettext_lazy("from single labelers"),
    "model": gettext_lazy("from a judge"),
    "panel": gettext_lazy("from the panel"),
}
# The choices of options, by their value.
CHOICES = {
    "positive": gettext_lazy("Count as correct"),
    "negative": gettext_lazy("Count as errors"),
    "skip": gettext_lazy("Give them no label"),
    "sum": gettext_lazy("The sum of its steps' scores"),
    "mean": gettext_lazy("The average of its steps' scores"),
    "jsonl": "JSON Lines",
    "parquet": "Parquet",
    "field": gettext_lazy("In the field reasoning_content"),
    "inline": gettext_lazy("In the message, between <think> tags"),
    "omit": gettext_lazy("Leave it out"),
    "edits": gettext_lazy("Edits: a corrected step and the original"),
    "scores": gettext_lazy("Scores: a better and a worse trace of a task"),
}


def account(stats: dict[str, Any]) -> dict[str, Any]:
    return stats | {
        "left_out": [(_(REASONS[reason]), count) for reason, count in stats["left_out"].items()],
        "why_empty": why_empty(stats, _),
        "long_rows": about_long_rows(stats, _),
        "left_out_total": stats["traces"] - stats["exported"],
        "labels": [
            (ORIGINS.get(origin, origin), count)
            for origin, count in stats["labels"].items()
            if count
        ],
        "changes": [(text, stats[name]) for name, text in CHANGES.items() if name in stats],
    }


def changes(found: dict[str, Any]) -> dict[str, Any]:
    """Between two versions of a dataset."""
    titles = {
        "added": _("Traces added"),
        "removed": _("Traces removed"),
        "relabeled": _("Traces with changed labels"),
        "unchanged": _("Traces unchanged"),
    }
    return found | {
        "kinds": [(title, found[k], found["examples"].get(k)) for k, title in titles.items()],
        "settings": [(name, *map(shown, pair)) for name, pair in found["settings"].items()],
    }


def shown(row: Any) -> str:
    return json.dumps(shortened(row), indent=2, ensure_ascii=False).replace("\\u0000", "␀")


def shortened(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: shortened(item) for key, item in value.items()}
    if isinstance(value, list):
        more = len(value) - SHOWN_ITEMS
        rest = [_("… %(count)d more") % {"count": more}] if more > 0 else []
        return [*map(shortened, value[:SHOWN_ITEMS]), *rest]
    return value[:SHOWN_TEXT] + "…" if isinstance(value, str) and len(value) > SHOWN_TEXT else value
