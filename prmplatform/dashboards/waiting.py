"""What waits for one person in a project, for the counts on its tabs."""

from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from annotations.models import Decision, Question, Status, Trace
from annotations.work.disputes import disputes_for
from annotations.work.feedback import rework_of
from annotations.work.reviews import reviews_for
from tenants.models import Membership, Project
from tenants.roles import LABEL, MANAGE, REVIEW

MOST_COUNTED = 99  # so that a page costs the same in a project of any size


@dataclass
class Waiting:
    count: int
    meaning: str

    @property
    def shown(self) -> str:
        return f"{MOST_COUNTED}+" if self.count > MOST_COUNTED else str(self.count)


def waiting_in(member: Membership, project: Project) -> dict[str, Waiting]:
    """By the name of the tab's route."""
    lists: dict[str, tuple[QuerySet[Any], str]] = {}
    if member.role in LABEL:
        lists["label"] = rework_of(member, project), _("sent back to you")
    if member.role in REVIEW:
        pending = reviews_for(member, project).filter(decision=Decision.PENDING)
        lists["reviews"] = pending, _("waiting for review")
        lists["disputes"] = disputes_for(member, project), _("waiting for a decision")
    if member.role in MANAGE:
        flagged = Trace.objects.filter(project=project, status=Status.FLAGGED)
        lists["traces"] = flagged, _("flagged")
        asked = Question.objects.filter(project=project, answered_at=None)
        lists["questions"] = asked, _("not answered")
    if project.archived_at:
        return {}
    counts = {
        name: rows.order_by()[: MOST_COUNTED + 1].count() for name, (rows, _m) in lists.items()
    }
    return {name: Waiting(count, lists[name][1]) for name, count in counts.items() if count}
