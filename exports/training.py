"""Which tasks an export trains on. Reports read this through `analytics.training`."""

from django.utils.formats import date_format
from django.utils.timezone import localtime

from annotations.models import Trace
from exports.formats import FORMATS
from exports.models import Export
from exports.selectors import exports_of, tasks_by_side
from exports.writing.format import TRAINERS
from exports.writing.ledger import TRAIN, VALIDATION
from tenants.models import Membership, Project

MOST_LISTED = 50


def latest(member: Membership, project: Project) -> list[tuple[int, str]]:
    formats = ["prm", *(name for name, format in FORMATS.items() if format.group == TRAINERS)]
    built = exports_of(member, project).filter(format__in=formats).exclude(built_at=None)
    listed = []
    for export in built.select_related("dataset").order_by("-pk")[:MOST_LISTED]:
        name = f"{export.dataset.name} v{export.version}" if export.dataset else export.format
        day = date_format(localtime(export.created_at), "j M Y")
        listed.append((export.pk, f"{export.pk}: {name}, {day}"))
    return listed


def is_built(member: Membership, project: Project, pk: int) -> bool:
    return exports_of(member, project).filter(pk=pk).exclude(built_at=None).exists()


def is_gone(project: Project, pk: int) -> bool:
    return not Export.objects.filter(project=project, pk=pk).exists()


def trained_tasks(project: Project, pk: int) -> set[int]:
    """Validation counts as training, since it chooses among checkpoints."""
    export = Export.objects.filter(project=project, pk=pk).exclude(built_at=None).first()
    if export is None:
        return set()
    if export.contents.exists():
        sides = tasks_by_side(export)
        return sides[TRAIN] | sides[VALIDATION]
    # An export of the first release has no record of its sides, so all of its tasks count.
    held = export.entries.filter(left_out="").values("trace_pk")
    return set(Trace.objects.filter(pk__in=held).values_list("task_key", flat=True))
