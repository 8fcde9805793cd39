from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from analytics.scope import Scope
from analytics.stats.agreement import agreement
from analytics.stats.bootstrap import Result
from analytics.tables import (
    COEFFICIENT,
    SHARE,
    Table,
    TableCell,
    count,
    figure,
    label_name,
    matrix,
    tiles,
)
from annotations.models import Kind, Status

TITLE = gettext_lazy("Agreement")
SUMMARY = gettext_lazy("How well do labelers agree, and on which labels and traces do they differ?")
OPTIONS = ("sources", "search", "batch", "pseudonyms")
PAIR_MATRICES = 45
PAIRS_NAMED = 5


def build(scope: Scope) -> Result:
    sources = scope.sources(Kind.HUMAN)
    result = agreement(scope.cases(sources), list(sources.values()), scope.evidence)
    disputed = result["most_disputed"]
    with scope.reading():
        traces = scope.traces.in_bulk([row["pk"] for row in disputed])
    result["most_disputed"] = [
        row | {"id": trace.external_id, "status": trace.status}
        for row in disputed
        if (trace := traces.get(row["pk"]))
    ]
    scheme = scope.rules.config.step_scheme
    names = {label.value: label.display for label in scheme.labels} if scheme else {}
    result["warnings"] = _cautions(result["pairs"])
    return result | {"mode": scheme.mode if scheme else None, "label_names": names}


def _cautions(pairs: list[Result]) -> list[str]:
    texts = {
        "one_label": _(
            "High agreement may mean little here. These pairs gave nearly every step one and the "
            "same label, so they would agree without reading: %s."
        ),
        "identical": _(
            "These pairs never differ on any step, which is rare in independent work: %s."
        ),
    }
    advice = _("The Labelers report compares each person with the judges and with the others.")
    found = []
    for caution, text in texts.items():
        names = [" · ".join(pair["sources"]) for pair in pairs if pair["caution"] == caution]
        if names:
            listed = "; ".join(names[:PAIRS_NAMED]) + ("; …" if names[PAIRS_NAMED:] else "")
            found.append(f"{text % listed} {advice}")
    return found


def first_error_cells(result: Result) -> dict[str, TableCell]:
    behind = "first_error_differs"
    return {
        _("Same first error"): figure(result, "first_error_exact_agreement", SHARE, behind),
        _("Within one step"): figure(result, "first_error_near_agreement", SHARE, behind),
    }


def overall(result: Result) -> list[Table]:
    names = {
        "alpha_nominal": _("Krippendorff's α"),
        "alpha_ordinal": _("α, ordinal"),
        "alpha_interval": _("α, interval"),
        "fleiss_kappa": _("Fleiss' κ"),
        "gwet_ac1": _("Gwet's AC1"),
    }
    steps = tiles(
        "steps",
        _("Agreement on steps"),
        _(
            "An α above 0.8 is usually taken as reliable. When one label is very common, α and κ "
            "can be low even though people rarely differ. Use AC1 then."
        ),
        {_("Raw agreement"): figure(result, "percent_agreement", SHARE, "differs")}
        | {label: figure(result, name, COEFFICIENT, "differs") for name, label in names.items()},
    )
    leads = result["mode"] == "first_error"
    note = _("Two people who both found no error count as agreeing.")
    if leads:
        note += " " + _("These matter most here, as all step labels follow from that choice.")
    first = tiles(
        "first_error",
        _("Agreement on the first error"),
        note,
        first_error_cells(result)
        | {
            _("Traces compared"): count(
                result["n_traces"], "shared", meaning=_("Traces that two or more people labeled.")
            )
        },
    )
    return [first, steps] if leads else [steps, first]


def by_label(result: Result) -> list[Table]:
    names = result.get("label_names", {})
    labels = Table(
        "labels",
        _("Agreement by label"),
        _("When one person gave this label, how often another gave it too."),
        (_("Label"), _("Agreement")),
        [
            (label_name(result, k), [figure(row, "agreement", SHARE, "label", k)])
            for k, row in result["labels"].items()
        ],
        "bars",
        half=True,
    )
    note = _("The number of steps that got the row's label and the column's label.")
    if result["confused"]:
        one, other = (label_name(result, k) for k in result["confused"][0]["labels"])
        text = _("“%(one)s” and “%(other)s” are confused most. Explain them in the guidelines.")
        note += " " + text % {"one": one, "other": other}
    cells = {
        a: {b: count(n, "labels", *sorted((a, b))) for b, n in row.items()}
        for a, row in result["confusion"].items()
    }
    confusion = matrix("confusion", _("Labels that people confuse"), note, _("Label"), cells, names)
    confusion.half = True
    return [labels, confusion]


def tables(result: Result) -> list[Table]:
    return [
        *overall(result),
        *by_label(result),
        _disputed(result),
        _pairs(result),
        _over_time(result),
        _by_suggestion(result),
    ]


def _disputed(result: Result) -> Table:
    rows = [
        (
            row["id"],
            [
                TableCell(row["disputed_steps"] / row["n_steps"], SHARE, page=("trace", row["pk"])),
                TableCell(row["disputed_steps"]),
                TableCell(str(Status(row["status"]).label), page=("adjudicate", row["pk"])),
            ],
        )
        for row in result["most_disputed"]
    ]
    return Table(
        "most_disputed",
        _("Most disputed traces"),
        _("The traces with the largest share of steps on which labels differ."),
        (_("Trace"), _("Share of steps"), _("Steps"), _("Status")),
        rows,
        "bars",
    )


def _pairs(result: Result) -> Table:
    pairs = sorted(result["pairs"], key=lambda pair: -pair["n_steps"])
    rows, folded, names = [], [], result.get("label_names", {})
    cautions = {"one_label": _("Nearly all one label"), "identical": _("Never differ")}
    has_cautions = any(pair.get("caution") for pair in pairs)
    for index, pair in enumerate(pairs):
        name, behind = " · ".join(pair["sources"]), ("pair", *pair["sources"])
        raw = figure(pair, "percent_agreement", SHARE, *behind)
        kappa = figure(pair, "cohen_kappa", COEFFICIENT, *behind)
        caution = [TableCell(cautions.get(pair.get("caution"), ""), tone="warn")] * has_cautions
        rows.append((name, [raw, kappa, TableCell(pair["n_traces"]), *caution]))
        if pair["confusion"] and index < PAIR_MATRICES:
            cells = {
                a: {b: TableCell(n) if a == b else count(n, *behind) for b, n in row.items()}
                for a, row in pair["confusion"].items()
            }
            note = _("Rows: %(rows)s. Columns: %(columns)s.")
            note %= dict(zip(("rows", "columns"), pair["sources"], strict=True))
            folded.append(matrix(f"pair_{index}", name, note, _("Label"), cells, names))
    return Table(
        "pairs",
        _("Pairs of labelers"),
        _("Someone who agrees little with everyone may have misread the guidelines."),
        (
            _("Pair"),
            _("Raw agreement"),
            _("Cohen's κ"),
            _("Shared traces"),
            *[_("Caution")] * has_cautions,
        ),
        rows,
        "bars",
        folded=folded,
    )


def _part(part: Result, *behind: str) -> list[TableCell]:
    return [
        figure(part, "percent_agreement", SHARE, *behind),
        figure(part, "alpha_nominal", COEFFICIENT, *behind),
    ]


def _over_time(result: Result) -> Table:
    periods = {"day": _("Day"), "week": _("Week of"), "month": _("Month of")}
    return Table(
        "over_time",
        _("Agreement over time"),
        _("By the date of each trace's last answer. It often falls with new people or new data."),
        (periods[result["period"]], _("Raw agreement"), _("Krippendorff's α")),
        [(row["start"], _part(row, "period", row["start"])) for row in result["over_time"]],
        "lines" if len(result["over_time"]) > 1 else "table",
    )


def _by_suggestion(result: Result) -> Table:
    sides = {"shown": _("With a suggestion"), "blind": _("Without a suggestion")}
    return Table(
        "by_suggestion",
        _("Agreement with and without suggestions"),
        _("People who saw the same suggestion agree more, whether or not it was right."),
        (_("Traces"), _("Raw agreement"), _("Krippendorff's α")),
        [(sides[k], _part(part, "suggestion", k)) for k, part in result["by_suggestion"].items()],
    )
