from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from analytics.kinds.agreement import first_error_cells
from analytics.scope import Scope
from analytics.stats.bootstrap import MIN_TRACES, Result
from analytics.stats.errors import errors
from analytics.tables import (
    MEAN,
    SHARE,
    Table,
    TableCell,
    count,
    field_name,
    figure,
    group_name,
    references_note,
    tiles,
)
from annotations.models import Kind

TITLE = gettext_lazy("Errors")
SUMMARY = gettext_lazy("Where and how do agents go wrong, and which agent does best?")
OPTIONS = ("group_by", "search", "batch")
CURVE_STEPS = 100


def build(scope: Scope) -> Result:
    group_by = scope.options.get("group_by", "agent_model")
    cases = scope.cases(scope.sources(Kind.HUMAN), group_by=group_by, categories=True)
    return errors(cases, scope.evidence) | {"group_by": group_by}


def _error_free(part: Result, *behind: str) -> TableCell:
    cell = figure(part, "all_correct_pct", SHARE, *behind)
    if cell.value is not None:
        cell.value = round(cell.value / 100, 8)
        cell.interval = [round(end / 100, 8) for end in cell.interval or ()]
    return cell


def _first_error(part: Result, *behind: str) -> TableCell:
    """Pages count steps from 1."""
    cell = figure(part, "avg_first_error_step", MEAN, *behind)
    if cell.value is not None:
        cell.value, cell.interval = cell.value + 1, [end + 1 for end in cell.interval or ()]
    return cell


def summary(result: Result) -> Table:
    return tiles(
        "errors",
        _("Errors"),
        _("Each trace counts once, by its final label. An error is a step with a negative label.")
        + references_note(result),
        {
            _("Traces"): count(
                result["total_traces"],
                "final",
                meaning=_("Traces with a final label or a reference."),
            ),
            _("Without an error"): _error_free(result, "no_error"),
            _("First error at step"): _first_error(result, "error"),
            _("Error-free steps at the start"): figure(
                result, "avg_correct_prefix_length", MEAN, "final"
            ),
            _("Positive steps"): figure(result, "share_positive", SHARE, "final"),
            _("Success rate"): figure(result, "success_rate", SHARE, "final"),
        },
    )


def positions(result: Result) -> list[Table]:
    found = result["error_by_position"]
    steps = range(max(map(int, found), default=-1) + 1)
    tenths = result["error_by_relative_position"] if found else {}
    return [
        Table(
            "position",
            _("First error, by step"),
            _("How many traces first go wrong at each step."),
            (_("Step"), _("Traces")),
            [(str(i + 1), [count(found.get(str(i), 0), "position", i)]) for i in steps],
            "columns",
            half=True,
        ),
        Table(
            "relative_position",
            _("First error, by position in the trace"),
            _("How far into its trace the first error is. This compares long and short traces."),
            (_("Share of the trace before it"), _("Traces")),
            [(f"{float(k):.0%}", [count(n, "tenth", k)]) for k, n in tenths.items()],
            "columns",
            half=True,
        ),
    ]


def categories(result: Result) -> Table:
    return Table(
        "categories",
        _("Error categories"),
        _("Steps in each category. Picking one is optional, so some errors have none."),
        (_("Category"), _("Steps")),
        [(k, [count(n, "category", k)]) for k, n in result["error_categories"].items()],
        "bars",
    )


def groups(result: Result) -> Table:
    rows = [
        (
            group_name(name),
            [
                figure(group, "share_positive", SHARE, "group", name),
                figure(group, "success_rate", SHARE, "group", name),
                figure(group, "mean_length", MEAN, "group", name),
                _error_free(group, "group", name),
                _first_error(group, "group", name),
                count(group["total_traces"], "group", name),
            ],
        )
        for name, group in result["groups"].items()
    ]
    return Table(
        "groups",
        _("Results by group: %s") % field_name(result["group_by"]),
        _("Check the success rate too: an agent that gives up early gets few steps wrong."),
        (
            *(
                field_name(result["group_by"]),
                _("Positive steps"),
                _("Success rate"),
                _("Average steps"),
            ),
            *(_("Without an error"), _("First error at step"), _("Traces")),
        ),
        rows,
        "bars",
    )


def _curves(result: Result) -> Table:
    largest = sorted(result["groups"].items(), key=lambda item: -item[1]["total_traces"])

    # A few traces say little, and one runaway trace would set the scale of the whole chart.
    enough = any(group["total_traces"] >= MIN_TRACES for _name, group in largest)
    curves = {
        name: [p for p in group["reward_curve"] if p["n"] >= MIN_TRACES or not enough]
        for name, group in largest
    }
    steps = max(map(len, curves.values()), default=0)

    def point(name: str, step: int) -> TableCell:
        if step >= len(curve := curves[name]):
            return TableCell(None, MEAN)
        return TableCell(curve[step]["mean"], MEAN, ("group", name), n=curve[step]["n"])

    note = _("The average sum of step scores so far, among the traces that reach each step.")
    if enough:
        note += " " + _("A line is drawn only where it has at least %s traces.") % MIN_TRACES
    else:
        note += " " + _("Every group has fewer than %s traces, so read it with care.") % MIN_TRACES
    if steps > CURVE_STEPS:
        note += " " + _("Only the first %s steps are shown.") % CURVE_STEPS
    return Table(
        "reward_curves",
        _("Cumulative reward"),
        note,
        (_("Step"), *map(group_name, curves)),
        [
            (str(step + 1), [point(name, step) for name in curves])
            for step in range(min(steps, CURVE_STEPS))
        ],
        "lines",
    )


def tables(result: Result) -> list[Table]:
    compared = tiles(
        "first_error",
        _("Do labelers agree on the first error?"),
        _("Agreement on the traces that several people labeled."),
        first_error_cells(result) if result["multi_annotator"] else {},
    )
    parts = [categories(result), groups(result), _curves(result), compared]
    return [summary(result), *positions(result), *parts]
