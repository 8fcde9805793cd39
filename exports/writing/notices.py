"""What someone has to know about an export before training on it."""

from collections.abc import Callable
from typing import Any

from exports.writing import translatable
from exports.writing.ledger import REASONS

Translate = Callable[[str], str]


def why_empty(stats: dict[str, Any], _: Translate = translatable) -> str:
    """Blank if the export has rows, or withdraws earlier ones."""
    if stats["exported"] or stats.get("withdrawals"):
        return ""
    left_out = sorted(stats["left_out"].items(), key=lambda item: -item[1])
    reasons = [f"{_(REASONS[reason])} ({count:,})." for reason, count in left_out]
    if "unedited" in stats["left_out"]:
        advice = _(
            "It is made from steps that labelers edited, and none of these traces was edited. "
            "Choose another format, or make pairs from scores where the format offers that."
        )
        return f"{advice} {_('Traces left out:')} {' '.join(reasons)}"
    if not reasons:
        return _("There are no traces to export. Import some first.")
    return f"{_('Every trace was left out:')} {' '.join(reasons)}"


def about_long_rows(stats: dict[str, Any], _: Translate = translatable) -> list[str]:
    texts = {
        "rows_in_parquet": _(
            "Rows over 1 MB: %(count)s. JSON Lines cannot hold them, so they are in Parquet "
            "files whose names end in -long.parquet. README.md says how to load every row."
        ),
        "rows_too_long": _(
            "Steps left out because their row is over 1 MB: %(count)s. To include them, limit "
            "the history (max_history_bytes), shorten tool results (max_result_chars), or choose "
            "Parquet."
        ),
    }
    return [text % {"count": f"{stats[name]:,}"} for name, text in texts.items() if name in stats]


def warnings_of(stats: dict[str, Any] | None, _: Translate = translatable) -> list[str]:
    if not stats:
        return []
    empty = [f"{_('This export has no rows.')} {why}"] if (why := why_empty(stats, _)) else []
    is_part = "certificate" in stats and 0 < stats["exported"] < stats["certificate"]["traces"]
    part = _(
        "These files hold only some of the certified traces. The certificate speaks of all of "
        "them together: this part may be less accurate."
    )
    return empty + [part] * is_part + about_long_rows(stats, _)
