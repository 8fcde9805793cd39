"""The way through a new project, until its first export."""

from dataclasses import dataclass

from django.utils.translation import gettext as _

from annotations.models import Status
from annotations.progress import Progress
from exports.models import Export
from tenants.models import Project
from tenants.roles import LABEL
from tenants.selectors import members_of


@dataclass
class FirstStep:
    title: str
    text: str
    route: str
    is_done: bool
    is_next: bool = False


def first_steps(project: Project, progress: Progress) -> list[FirstStep]:
    has_finals = bool(progress.counts[Status.FINAL])
    if has_finals and Export.objects.filter(project=project, built_at__isnull=False).exists():
        return []
    has_begun = has_finals or bool(progress.votes or progress.counts[Status.DISPUTED])
    has_team = members_of(project).filter(role__in=LABEL).count() > 1
    steps = [
        FirstStep(
            _("Import traces"),
            _("Upload the files that your agent writes. The format is detected for you."),
            "imports",
            bool(progress.total),
        ),
        FirstStep(
            _("Invite labelers"),
            _("Add the people who will label. You can also label alone."),
            "project-people",
            has_team or has_begun,
        ),
        FirstStep(
            _("Label traces"),
            _("A trace gets its final label once its labelers have answered and agree."),
            "label",
            has_finals,
        ),
        FirstStep(
            _("Export the labels"),
            _("Download the final labels as training data."),
            "exports",
            False,
        ),
    ]
    next(step for step in steps if not step.is_done).is_next = True
    return steps
