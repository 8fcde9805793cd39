"""Telling people that something waits for them."""

from collections.abc import Iterable

from tenants.models import Membership, Notice, Project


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
