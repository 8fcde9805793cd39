"""The reward model report as people read it."""

from dataclasses import replace

from django.utils.translation import gettext as _

from analytics.stats.bootstrap import Result
from analytics.tables import (
    COEFFICIENT,
    SHARE,
    Table,
    TableCell,
    count,
    figure,
    group_name,
    references_note,
    tiles,
)


def tables(result: Result) -> list[Table]:
    everyone = [*result["checkpoints"].items(), (_("Baseline"), result["baseline"])]
    if not result["n_steps"]:
        return [_basis(result)]
    groups = {
        "agent_model": (_("AUROC by agent"), _("Agent model"), ""),
        "length": (_("AUROC by length of trace"), _("Steps"), ""),
        "category": (
            _("AUROC by error category"),
            _("Category"),
            _("The wrong steps of each category, against all good steps."),
        ),
    }
    return [
        _ranking(result, everyone),
        _first_error(everyone),
        _best_of_n(result, everyone),
        *_calibration(result, everyone),
        *(_grouped(by, *words, everyone) for by, words in groups.items()),
        *(
            table
            for number, checkpoint in enumerate(result["checkpoints"].items())
            for table in _misses(number, *checkpoint)
        ),
        _basis(result),
    ]


Everyone = list[tuple[str, Result]]


def _ranking(result: Result, everyone: Everyone) -> Table:
    def cells(part: Result) -> list[TableCell]:
        names = ("auroc", "auroc_gain", "error_average_precision", "average_precision")
        return [
            figure(part, name, "{:+.3f}" if name == "auroc_gain" else COEFFICIENT)
            if name in part
            else TableCell(None, n=result["n_steps"])
            for name in names
        ]

    note = _(
        "A step is good unless its final label is negative. The baseline reads no text: it knows "
        "only a step's position and whether it calls a tool. A model has learned something from "
        "the text only if its range for “Above the baseline” is all above 0."
    )
    columns = (_("Reward model"), _("AUROC"), _("Above the baseline"))
    more = (_("Average precision, wrong steps"), _("Average precision, good steps"))
    rows = [(name, cells(part)) for name, part in everyone]
    return Table("ranking", _("Telling good steps from wrong ones"), note, columns + more, rows)


def _first_error(everyone: Everyone) -> Table:
    def cells(part: Result) -> list[TableCell]:
        names = ("first_error_f1", "faulty_accuracy", "clean_accuracy")
        best = _("The threshold that works best on all of these traces.")
        threshold = TableCell(part["threshold"], COEFFICIENT, meaning=best)
        return [*(figure(part, name, SHARE) for name in names), threshold]

    note = _(
        "The model's first error is its first step with a score below a threshold. "
        "Each trace is tested with a threshold that was chosen on other tasks."
    )
    columns = (_("Reward model"), _("F1"), _("Traces with an error"), _("Traces without"))
    rows = [(name, cells(part)) for name, part in everyone]
    title = _("Finding the first error")
    return Table("first_error", title, note, (*columns, _("Best threshold")), rows)


def _best_of_n(result: Result, everyone: Everyone) -> Table:
    ways = {
        "random": _("At random"),
        "min": _("By the lowest step score"),
        "product": _("By the product of step scores"),
        "last": _("By the last step's score"),
        "mean": _("By the mean step score"),
        "oracle": _("Knowing the right answer (the best possible)"),
    }
    rows = [
        (title, [figure(part["best_of_n"], way, SHARE) for _name, part in everyone])
        for way, title in ways.items()
        if result["best_of_n"]["n_tasks"]
    ]
    note = _(
        "The share of tasks that are solved when the model selects one attempt at each. "
        "Tasks with only one attempt, which offer no choice: %s."
    )
    columns = (_("How the attempt is selected"), *(name for name, _part in everyone))
    return Table(
        "best_of_n", _("Best of N"), note % result["best_of_n"]["single_trace_tasks"], columns, rows
    )


def _calibration(result: Result, everyone: Everyone) -> list[Table]:
    def point(place: Result) -> TableCell:
        return TableCell(place["share_good"], SHARE, interval=place["interval"], n=place["n"])

    rows = [
        (
            f"{place['low']:.1f}–{place['high']:.1f}",
            [point(part["calibration"][at]) for part in result["checkpoints"].values()]
            + [TableCell((place["low"] + place["high"]) / 2, SHARE)],
        )
        for at, place in enumerate(result["calibration"])
    ]
    note = _("The share of good steps at each score. Of steps scored 0.8, 80% should be good.")
    if logits := [name for name, part in result["checkpoints"].items() if part["logits"]]:
        text = _("Scores of %s lie outside 0 to 1, so they are read as logits.")
        note += " " + text % ", ".join(logits)
    columns = (_("Score"), *result["checkpoints"], _("Perfect calibration"))
    errors = [
        (name, [figure(part, key, COEFFICIENT) for key in ("calibration_error", "brier")])
        for name, part in everyone
    ]
    headings = (_("Reward model"), _("Calibration error"), _("Brier score"))
    return [
        Table("calibration", _("Calibration"), note, columns, rows, "lines"),
        Table("calibration_error", _("Calibration in numbers"), "", headings, errors),
    ]


def _grouped(by: str, title: str, heading: str, note: str, everyone: Everyone) -> Table:
    def cell(group: Result) -> TableCell:
        return replace(figure(group, "auroc", COEFFICIENT), meaning="")

    rows = [
        (group_name(group), [cell(part["groups"][by][group]) for _name, part in everyone])
        for group in everyone[0][1]["groups"][by]
    ]
    return Table(f"by_{by}", title, note, (heading, *(name for name, _part in everyone)), rows)


def _misses(number: int, name: str, checkpoint: Result) -> list[Table]:
    titles = {
        "wrong_steps": _("Wrong steps that %s scored highest"),
        "good_steps": _("Good steps that %s scored lowest"),
    }
    return [
        Table(
            f"{side}_{number}",
            title % name,
            "",
            (_("Trace"), _("Step"), _("Score")),
            [
                (
                    miss["id"],
                    [
                        TableCell(
                            miss["step"] + 1, page=("trace", miss["pk"]), step=miss["step"] + 1
                        ),
                        TableCell(miss["score"], COEFFICIENT),
                    ],
                )
                for miss in checkpoint["misses"][side]
            ],
            half=True,
        )
        for side, title in titles.items()
    ]


def _basis(result: Result) -> Table:
    cells = {
        _("Steps"): TableCell(result["n_steps"]),
        _("Wrong steps"): TableCell(result["n_wrong_steps"]),
        _("Traces"): count(result["n_traces"], "final"),
        _("Tasks"): TableCell(result["n_tasks"]),
        _("Labeled steps without a score"): TableCell(result["unscored_steps"]),
    }
    if result["exclude_export"]:
        title = _("Tasks left out as in export %s") % result["exclude_export"]
        cells[title] = TableCell(result["excluded_tasks"])
    note = _("Steps that have a final label, and a score from every model in this report.")
    if not result["n_steps"]:
        note = _("No step has both a final label and a score from every model in this report.")
    return tiles("basis", _("What was compared"), note + references_note(result), cells)
