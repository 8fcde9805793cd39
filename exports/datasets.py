"""Named datasets: exports that are numbered versions, and the side that each task keeps."""

import re
from itertools import islice

from django.core.exceptions import PermissionDenied
from django.utils.translation import gettext as _

from exports.models import Export, NamedDataset, TaskSide
from exports.writing.options import Options
from jobs.models import UNFINISHED
from tenants.bulk import insert_rows
from tenants.errors import Conflict, Invalid
from tenants.models import Membership, Project
from tenants.roles import MANAGE

_NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,59}")
_ROWS_PER_INSERT = 10_000


def next_version(member: Membership, project: Project, name: str, options: Options) -> NamedDataset:
    """Its `last_version` is the new one's number. A deleted version's number is not used again."""
    # Unlike a plain export this is no reading: it changes what others pull as the latest.
    if member.role not in MANAGE or (member.token and member.token.read_only):
        raise PermissionDenied(_("Only a lead with write access can add a version to a dataset."))
    if not _NAME.fullmatch(name):
        message = _(
            "Use up to 60 lowercase letters, digits, dots, hyphens and underscores. "
            "Start with a letter or a digit."
        )
        raise Invalid({"dataset": message})
    if options.since:
        raise Invalid({"since": _("A version of a dataset holds all its rows. Leave this empty.")})
    dataset = lock_idle(NamedDataset.objects.get_or_create(project=project, name=name)[0].pk)
    dataset.last_version += 1
    dataset.save(update_fields=["last_version"])
    return dataset


def lock_idle(pk: int) -> NamedDataset:
    """One version is built at a time, or two could put a new task on different sides."""
    dataset = NamedDataset.objects.select_for_update(no_key=True).get(pk=pk)
    if busy := Export.objects.filter(dataset=dataset, job__state__in=UNFINISHED).first():
        message = _("Version %(version)s of %(name)s is being built. Try again when it is done.")
        raise Conflict(message % {"version": busy.version, "name": dataset.name})
    return dataset


def known_sides(dataset: NamedDataset) -> dict[int, str]:
    return dict(dataset.sides.values_list("task_key", "side").iterator())


def keep_sides(dataset: NamedDataset, sides: dict[int, str], known: int) -> None:
    """Stores all but the first `known` of `sides`, which are stored already."""
    new = ({"task_key": key, "side": side} for key, side in islice(sides.items(), known, None))
    while rows := list(islice(new, _ROWS_PER_INSERT)):
        insert_rows(TaskSide, rows, dataset_id=dataset.pk)
