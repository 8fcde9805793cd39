"""A comparison of two prompt versions, as its page shows it."""

from typing import Any

from django.utils.translation import gettext as _

from analytics.stats.bootstrap import Result
from annotations.models import Rules
from judges.comparison import HELD_OUT, TUNING
from judges.selectors import step_scheme


def comparison_table(result: Result) -> list[dict[str, Any]]:
    titles = {TUNING: _("Tuning tasks"), HELD_OUT: _("Held-out tasks")}
    return [
        result[name]
        | {
            "title": title,
            "shares": [_share(result[name], which, ".1f", "%") for which in ("before", "after")],
            "change": _share(result[name], "difference", "+.1f", ""),
        }
        for name, title in titles.items()
    ]


def _share(part: Result, name: str, form: str, unit: str) -> dict[str, str]:
    if part[name] is None:
        return {"value": "–", "range": ""}
    ends = [format(100 * end, form) for end in part["intervals"][name] or ()]
    span = _("%(low)s to %(high)s") % {"low": ends[0], "high": ends[1]} if ends else ""
    return {"value": f"{100 * part[name]:{form}}{unit}", "range": span}


def changed_steps(rules: Rules, result: Result) -> list[dict[str, Any]]:
    labels = step_scheme(rules.config).by_value
    titles = {"broken": _("Broken steps"), "fixed": _("Fixed steps")}
    titles["still_wrong"] = _("Steps that are still wrong")
    sides = ("after",) if result["before"] == result["after"] else ("before", "after")

    def named(value: str | None) -> Any:
        return labels.get(value or "") or (value and {"display": value})

    def shown(row: Result) -> Result:
        said = [(named(row[side]["label"]), row[side]["reason"]) for side in sides]
        return row | {"final": named(row["final"]), "said": said}

    return [
        {"title": title, "total": result[TUNING][name], "rows": [shown(row) for row in rows]}
        for name, title in titles.items()
        if (rows := result["steps"][name])
    ]
