"""Telling people that something waits for them."""

from collections.abc import Iterable

from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from tenants.models import Membership, Notice, Project
from tenants.roles import MANAGE, Role
from tenants.selectors import members_of, people_in


def notify(
    members: Iterable[Membership | int], project: Project | None, kind: str, text: str, url: str
) -> None:
    """Put a line in each member's inbox. It replaces the same line, if that is still unread.

    `kind` is a word for scripts, such as "rework". `url` is a path that these members may open.
    `text` may be sent by e-mail, so it holds no trace text.
    """
    pks = {member if isinstance(member, int) else member.pk for member in members}
    line = {"project": project, "kind": kind, "text": text, "url": url}
    Notice.objects.filter(member__in=pks, read_at=None, **line).delete()
    Notice.objects.bulk_create(Notice(member_id=pk, **line) for pk in sorted(pks))


def address(project: Project, page: str, *args: int) -> str:
    return reverse(page, args=[project.org.slug, project.slug, *args])


def leads_of(project: Project) -> list[Membership]:
    """The leads and owners who are in a project or, if there are none, the other owners."""
    owners = people_in(project.org_id).filter(role=Role.OWNER, is_active=True)
    return list(members_of(project).filter(role__in=MANAGE)) or list(owners)


def mark_read(notices: QuerySet[Notice]) -> int:
    return notices.filter(read_at=None).update(read_at=timezone.now())


def seen(members: Iterable[Membership], project: Project, kind: str, *urls: str) -> None:
    """What these lines asked for has been done, perhaps without a visit to the inbox."""
    lines = Notice.objects.filter(member__in=members, project=project, kind=kind)
    mark_read(lines.filter(url__in=urls) if urls else lines)
