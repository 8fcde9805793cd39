from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from analytics.scope import Scope
from analytics.stats.bootstrap import Result
from analytics.stats.judges import leaderboard
from analytics.tables import (
    SHARE,
    Table,
    TableCell,
    count,
    field_name,
    figure,
    group_name,
    matrix,
    references_note,
)
from annotations.models import Kind

TITLE = gettext_lazy("Judges")
SUMMARY = gettext_lazy("Which judge's labels come closest to the final labels and references?")
OPTIONS = ("sources", "group_by", "search", "batch", "pseudonyms")


def build(scope: Scope) -> Result:
    sources, group_by = scope.sources(Kind.MODEL), scope.options.get("group_by")
    cases = scope.cases(sources, group_by=group_by)
    names = list(sources.values())
    result = leaderboard(cases, names, grouped=bool(group_by), evidence=scope.evidence)
    return result | {"group_by": group_by}


def _board(key: str, title: str, note: str, judges: Result, group: str | None = None) -> Table:
    partial = any(row["judged_traces"] < row["n_traces"] for row in judges.values())

    def cells(name: str, row: Result) -> list[TableCell]:
        def behind(*figure: str) -> tuple[str, ...]:
            return figure if group is None else ("missed_in", name, group)

        neutral = ("judged", name, "neutral", "neutral")
        found = [
            figure(row, "step_acc", SHARE, *behind("missed", name)),
            figure(row, "first_error_acc", SHARE, *behind("missed_first_error", name)),
            figure(row, "recall_neutral", SHARE, *behind(*neutral)),
            figure(row, "recall_negative", SHARE, *behind("missed", name)),
            count(
                row["unanswered_steps"],
                *behind("missed", name),
                meaning=_("Labeled steps to which the judge gave no label."),
            ),
        ]
        judged = [TableCell(row["judged_traces"]), figure(row, "step_acc_judged", SHARE)]
        return found + judged if partial else found

    columns = [_("Judge"), _("Step accuracy"), _("First-error accuracy")]
    columns += [_("Recall, neutral"), _("Recall, negative"), _("Unanswered steps")]
    if partial:
        columns += [_("Traces judged"), _("Step accuracy on those")]
    return Table(key, title, note, columns, [(k, cells(k, r)) for k, r in judges.items()], "bars")


def _confusion(key: str, name: str, judge: Result) -> Table:
    words = {"positive": _("Positive"), "neutral": _("Neutral"), "negative": _("Negative")}
    words["unanswered"] = _("No answer")
    cells = {
        words[truth]: {words[k]: count(n, "judged", name, truth, k) for k, n in row.items()}
        for truth, row in judge["confusion"].items()
    }
    return matrix(
        key, name, _("Rows: the right label. Columns: the judge."), _("Right label"), cells
    )


def tables(result: Result) -> list[Table]:
    note = _(
        "Each judge's labels are compared with the final labels as positive, neutral or negative. "
        "A trace that a judge did not label counts as “no error”. Judges whose confidence "
        "intervals overlap widely may be equally good."
    ) + references_note(result)
    board = _board("judges", _("Leaderboard"), note, result["judges"])
    board.folded = [
        _confusion(f"judge_{index}", *judge) for index, judge in enumerate(result["judges"].items())
    ]
    return [board] + [
        _board(
            f"group_{index}",
            f"{field_name(result['group_by'])}: {group_name(name)}",
            "",
            group["judges"],
            name,
        )
        for index, (name, group) in enumerate(result["groups"].items())
    ]
