"""An export's figures and rows, as its pages show them."""

import json
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from exports.writing.ledger import REASONS

SHOWN_TEXT, SHOWN_ITEMS = 240, 6
CHANGES = {
    "withdrawals": gettext_lazy("Rows of earlier exports to drop, listed in manifest.json"),
    "steps_without_label": gettext_lazy("Steps that have no label of their own in this format"),
    "blank_steps": gettext_lazy("Steps in which the agent wrote nothing"),
    "tasks_with_more_pairs": gettext_lazy("Tasks with more pairs than the limit"),
    "pairs_with_equal_text": gettext_lazy("Pairs whose two sides read the same"),
    "calls_written_as_text": gettext_lazy("Calls kept as text, as their arguments are no object"),
    "texts_beside_calls_dropped": gettext_lazy("Texts beside a call, which ShareGPT cannot hold"),
    "images_dropped": gettext_lazy("Images, which this format cannot hold"),
    "edits_after_an_edited_call": gettext_lazy("Edits after an edited call, past stale results"),
    "edits_without_effect": gettext_lazy("Edits that change nothing that this format holds"),
    "rows_too_long": gettext_lazy("Rows too long for JSON Lines"),
    "cells_cut": gettext_lazy("Cells cut to the length that spreadsheets take"),
}


def account(stats: dict[str, Any]) -> dict[str, Any]:
    return stats | {
        "left_out": [(_(REASONS[reason]), count) for reason, count in stats["left_out"].items()],
        "left_out_total": stats["traces"] - stats["exported"],
        "labels": [(origin, count) for origin, count in stats["labels"].items() if count],
        "changes": [(text, stats[name]) for name, text in CHANGES.items() if name in stats],
    }


def shown(row: Any) -> str:
    return json.dumps(_shortened(row), indent=2, ensure_ascii=False).replace("\\u0000", "␀")


def _shortened(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _shortened(item) for key, item in value.items()}
    if isinstance(value, list):
        more = len(value) - SHOWN_ITEMS
        rest = [_("… %(count)d more") % {"count": more}] if more > 0 else []
        return [*map(_shortened, value[:SHOWN_ITEMS]), *rest]
    return value[:SHOWN_TEXT] + "…" if isinstance(value, str) and value[SHOWN_TEXT:] else value
