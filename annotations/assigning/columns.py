"""The columns that the trace table can show, beside the trace itself."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from django.utils.functional import Promise
from django.utils.translation import gettext_lazy as _

from annotations.models import StepScores, Trace
from annotations.search.viewer import Viewer
from tenants.roles import BROWSE, MANAGE, REVIEW, Roles

MAX_COLUMNS = 20
DEFAULT = ("model", "steps", "reward", "status", "votes", "label", "priority", "holder")
META, SCORE = "meta.", "score."


@dataclass(frozen=True)
class Column:
    """`assigning/rows.html` draws its cells."""

    name: str
    title: str | Promise
    order: str = ""
    is_number: bool = False
    roles: Roles = BROWSE

    @property
    def is_metadata(self) -> bool:
        return self.name.startswith(META)


COLUMNS = {
    column.name: column
    for column in (
        Column("task", _("Task id"), "task"),
        Column("model", _("Agent model"), "model"),
        Column("steps", _("Steps"), "steps", is_number=True),
        Column("reward", _("Reward"), "reward", is_number=True),
        Column("tools", _("Tools")),
        Column("failed", _("Failed calls"), "failed", is_number=True),
        Column("status", _("Status"), "status"),
        Column("votes", _("Votes"), "votes", is_number=True),
        Column("label", _("Final label")),
        Column("first_error", _("First error"), "first_error", is_number=True),
        Column("priority", _("Priority"), "priority", is_number=True, roles=MANAGE),
        Column("holder", _("Assigned to"), roles=MANAGE),
    )
}


def column_named(name: str) -> Column:
    if name.startswith(SCORE):
        title = _("Lowest score: %s") % name.removeprefix(SCORE)
        return Column(name, title, name, is_number=True, roles=REVIEW)
    return COLUMNS.get(name) or Column(name, name.removeprefix(META), name)


def chosen_columns(viewer: Viewer, settings: Mapping[str, str]) -> list[Column]:
    """Those that this person cannot have are left out. A score that is sorted by is shown."""
    names, order = settings.get("columns", ""), settings.get("order", "").removeprefix("-")
    wanted = [*(names.split(",") if names else DEFAULT), *[order] * order.startswith(SCORE)]
    known = (
        column_named(name)
        for name in dict.fromkeys(name.replace("\0", "") for name in wanted)
        if name in COLUMNS or name.startswith((META, SCORE)) and name not in (META, SCORE)
    )
    return [column for column in known if viewer.may(column.roles)][:MAX_COLUMNS]


def cells_of(traces: list[Trace], columns: list[Column]) -> Callable[[Trace, Column], str]:
    """The text of a metadata or score column. The template reads the others from the trace."""
    models = [c.name.removeprefix(SCORE) for c in columns if c.name.startswith(SCORE)]
    scores = StepScores.objects.filter(trace__in=traces, reward_model__name__in=models)
    rows = scores.exclude(lowest=None).values_list("trace", "reward_model__name", "lowest")
    lowest = {(pk, SCORE + name): f"{score:.3f}" for pk, name, score in rows}

    def cell(trace: Trace, column: Column) -> str:
        if not column.is_metadata:
            return lowest.get((trace.pk, column.name), "")
        path = column.name.removeprefix(META)
        return str(trace.facets.get(path) or ", ".join(trace.more_facets.get(path, ())))

    return cell
