"""The columns that the trace table can show, beside the trace itself."""

from dataclasses import dataclass

from django.utils.functional import Promise
from django.utils.translation import gettext_lazy as _

from annotations.models import Trace
from annotations.search.viewer import Viewer
from tenants.roles import BROWSE, MANAGE, Roles

MAX_COLUMNS = 20
DEFAULT = ("model", "steps", "reward", "status", "votes", "label", "priority", "holder")
META = "meta."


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
    return COLUMNS.get(name) or Column(name, name.removeprefix(META), name)


def chosen_columns(viewer: Viewer, names: str) -> list[Column]:
    """`names` are separated by commas. Those that this person cannot have are left out."""
    wanted = dict.fromkeys(names.replace("\0", "").split(",") if names else DEFAULT)
    known = (column_named(n) for n in wanted if n in COLUMNS or n.startswith(META) and n != META)
    return [column for column in known if viewer.may(column.roles)][:MAX_COLUMNS]


def metadata_cell(trace: Trace, column: Column) -> str:
    path = column.name.removeprefix(META)
    return str(trace.facets.get(path) or ", ".join(trace.more_facets.get(path, ())))
