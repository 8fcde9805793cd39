"""The tables of the report that compares agents."""

from collections.abc import Callable

from django.utils.translation import gettext as _

from analytics.stats.bootstrap import Result
from analytics.tables import SHARE, Table, TableCell, count, field_name, group_name, tiles

POINTS = "{:+.1%}"


def _rate(rate: Result | None, style: str, *behind: str) -> TableCell:
    if not rate:
        return TableCell(None, style)
    return TableCell(rate["value"], style, behind, (rate["low"], rate["high"]))


def _three(figures: Result, style: str, *behind: str) -> list[TableCell]:
    return [
        _rate(figures.get("estimate") or figures.get("error_rate"), style, *behind),
        _rate(figures["people_only"], style),
        TableCell(figures["judges_only"], style),
    ]


def _pair_name(pair: Result) -> str:
    names = {side: group_name(pair[side]) for side in ("base", "other")}
    text = (
        _("%(other)s minus %(base)s")
        if pair["paired"]
        else _("%(other)s minus %(base)s, on different tasks")
    )
    return text % names


def _measure(
    result: Result, key: str, title: str, note: str, of: Callable[[Result], Result]
) -> list[Table]:
    """The groups beside their differences, unless there is no figure at all."""
    columns = [_("Estimate"), _("People alone"), _("Judges alone")]
    groups = [
        (group_name(name), _three(of(group), SHARE, "group", name))
        for name, group in result["groups"].items()
    ]
    if all(cell.value is None for _name, cells in groups for cell in cells):
        return []
    pairs = [(_pair_name(pair), _three(of(pair), POINTS)) for pair in result["differences"]]
    heading, about = (
        field_name(result["group_by"]),
        _("In percentage points, on the tasks that both have."),
    )
    return [
        Table(key, title, note, [heading, *columns], groups, half=bool(pairs)),
        Table(
            f"{key}_differences",
            _("%s: differences") % title,
            about,
            [heading, *columns],
            pairs,
            half=True,
        ),
    ]


def _basis(result: Result) -> Table:
    cells = {
        _("Tasks"): TableCell(result["tasks"]),
        _("Sampled tasks used"): TableCell(
            result["sampled_tasks"],
            meaning=_(
                "Of %s drawn. They count in the order of the draw, up to the first unfinished one."
            )
            % f"{result['drawn_tasks']:,}",
        ),
    }
    if waiting := result["waiting_traces"]:
        meaning = _("They have no final label yet. The first in the list hold up the rest.")
        cells[_("Sampled traces waiting")] = count(waiting, "sample_waiting", meaning=meaning)
    for key, name, meaning in (
        ("unjudged_traces", _("Traces without a judge"), _("They make the intervals wider.")),
        ("flagged_traces", _("Flagged traces"), _("They are left out.")),
        (
            "outside_traces",
            _("Traces left out"),
            _("They came after the draw, or its search left them out."),
        ),
    ):
        if result[key]:
            cells[name] = TableCell(result[key], meaning=meaning)
    note = _(
        "The estimate is the judges' figure for all traces, corrected by people's labels on random "
        "tasks. Labels on other traces are not used, since someone may have picked those."
    )
    return tiles("basis", _("What this rests on"), note, cells)


def _worse(result: Result) -> Table:
    by = {"people": _("People"), "judges": _("Judges")}
    shown = 20 if len(result["differences"]) == 1 else 5
    rows = [
        (
            task["task"],
            [
                TableCell(f"{group_name(pair['base'])} → {group_name(pair['other'])}"),
                *(TableCell(task[side], SHARE) for side in ("base", "other")),
                TableCell(by[task["by"]]),
                count(len(task["traces"]), "worse", number, place),
            ],
        )
        for number, pair in enumerate(result["differences"])
        for place, task in enumerate(pair["worse"][:shown])
    ]
    note = _(
        "The share of wrong steps, for up to %s tasks of each pair: first by people's labels, "
        "then by the judges', who can be wrong."
    )
    columns = [_("Task"), _("From → to"), _("Before"), _("After"), _("Labeled by"), _("Traces")]
    return Table("worse", _("Tasks that got worse"), note % shown, columns, rows)


def tables(result: Result) -> list[Table]:
    if not result["groups"]:
        return []
    pairs = result["differences"]
    note = _("Each holds with 95% confidence. Among many pairs, one may stand out by chance.")
    rows = [
        (f"{group_name(p['base'])} → {group_name(p['other'])}", [TableCell(p["conclusion"])])
        for p in pairs
    ]
    found = [
        Table(
            "conclusions",
            _("Conclusions"),
            note * (len(pairs) > 1),
            [_("Pair"), _("Conclusion")],
            rows,
        ),
        _basis(result),
    ]
    found += _measure(
        result,
        "errors",
        _("Wrong steps"),
        _("Negative steps, as a share of all steps."),
        lambda row: row,
    )
    found += _measure(
        result,
        "faulty",
        _("Traces with an error"),
        _("As a share of all traces."),
        lambda row: row["traces_with_error"],
    )
    found += _measure(
        result,
        "success",
        _("Success"),
        _("Traces whose outcome is success."),
        lambda row: row["success_rate"],
    )
    found.append(_worse(result))
    for number, name in enumerate(next(iter(result["groups"].values()))["categories"]):
        found += _measure(
            result,
            f"category_{number}",
            _("Error category “%s”") % name,
            _("Steps with this category, as a share of all steps."),
            lambda row, name=name: row["categories"][name],  # type: ignore[misc]
        )
    return found
