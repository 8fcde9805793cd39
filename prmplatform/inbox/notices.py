from datetime import timedelta

from django.db.models import Q, QuerySet
from django.utils import timezone

from tenants.models import Membership, Notice
from tenants.rls import tenant
from tenants.selectors import memberships_of, projects_of

KEPT = timedelta(days=90)
MOST_COUNTED = 99


def notices_of(member: Membership) -> QuerySet[Notice]:
    """Without those of projects that they have left, or that their token may not read."""
    in_reach = Q(project__in=projects_of(member))
    if not member.token or member.token.project_ids is None:
        in_reach |= Q(project=None)
    return Notice.objects.filter(in_reach, member=member).select_related("project")


def unread_of(member: Membership) -> QuerySet[Notice]:
    return notices_of(member).filter(read_at=None)


def unread_badge(member: Membership) -> str:
    """Empty if nothing is unread."""
    count = unread_of(member)[: MOST_COUNTED + 1].count()
    return f"{MOST_COUNTED}+" if count > MOST_COUNTED else str(count or "")


def unread_elsewhere(member: Membership) -> list[tuple[Membership, str]]:
    """In the person's other organizations."""
    found = []
    for other in memberships_of(member.user_id).exclude(pk=member.pk).order_by("org__name"):
        with tenant(other.org_id):
            if badge := unread_badge(other):
                found.append((other, badge))
    return found


def forget_old_notices() -> None:
    Notice.objects.filter(created_at__lt=timezone.now() - KEPT).delete()
