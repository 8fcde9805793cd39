"""What reports need to know of training exports, which are a layer above them."""

from importlib import import_module
from types import ModuleType

from django.conf import settings
from django.utils.translation import gettext as _

from tenants.errors import Invalid
from tenants.models import Membership, Project


def _exports() -> ModuleType:
    return import_module(settings.TRAINING_EXPORTS)


def training_exports(member: Membership, project: Project) -> list[tuple[int, str]]:
    """The id and a title of the latest that this person may see."""
    return list(_exports().latest(member, project))


def check_export(member: Membership, project: Project, pk: int) -> None:
    if not _exports().is_built(member, project, pk):
        raise Invalid({"exclude_export": _("This project has no finished export %s.") % pk})


def is_gone(project: Project, pk: int) -> bool:
    """Deleted, or expired."""
    return bool(_exports().is_gone(project, pk))


def trained_tasks(project: Project, pk: int) -> set[int]:
    """The keys of the tasks that an export holds for training or validation."""
    return set(_exports().trained_tasks(project, pk))
