"""Guidelines are published in versions, and none is ever changed."""

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _

from annotations.models import Guidelines, Labeler, Quality
from annotations.quality_settings import quality_of
from annotations.released import reads_guidelines
from annotations.rules import rules_of
from tenants import audit, inbox
from tenants.errors import Conflict
from tenants.fields import printable
from tenants.models import Membership, Project
from tenants.roles import LABEL, Role
from tenants.selectors import members_of, people_in

MAX_LENGTH = 100_000


def versions_of(project: Project) -> QuerySet[Guidelines]:
    return Guidelines.objects.filter(project=project).order_by("-number")


def versions_for(member: Membership, project: Project) -> QuerySet[Guidelines]:
    if not reads_guidelines(member, project):
        raise PermissionDenied(_("You can read the guidelines once a batch has been released."))
    return versions_of(project)


def current_guidelines(project: Project) -> Guidelines | None:
    return versions_of(project).first()


def locked_quality(project: Project) -> Quality:
    return Quality.objects.select_for_update(no_key=True).get(pk=quality_of(project).pk)


def publish(
    by: Membership, project: Project, text: str, note: str = "", based_on: int | None = None
) -> Guidelines:
    """`based_on` is the number that the writer started from, and 0 for a first version."""
    quality = locked_quality(project)
    current = quality.guidelines
    number = current.number if current else 0
    text = printable(text).replace("\r\n", "\n")
    # A removal changes no version's number, so `based_on` does not catch an editor that was open.
    text = rules_of(project).redactor.of_removed.redact(text)
    if current and current.text == text:
        return current
    if based_on is not None and based_on != number:
        raise Conflict(_("Someone published version %(n)s while you were writing.") % {"n": number})
    quality.guidelines = version = Guidelines.objects.create(
        project=project, number=number + 1, text=text, note=note, created_by=by
    )
    _tell_people(by, project, quality, version)
    quality.save(update_fields=["guidelines", "unacknowledged"])
    audit.record(by, "guidelines.published", project, version=version.number)
    return version


def _tell_people(by: Membership, project: Project, quality: Quality, version: Guidelines) -> None:
    """To someone who has not begun, nothing has changed: they need not acknowledge it."""
    people = list(members_of(project).filter(role__in=LABEL).exclude(pk=by.pk))
    behind = set(Labeler.objects.filter(project=project).values_list("member_id", flat=True))
    if version.number > 1:
        behind |= {person.pk for person in people if person.role == Role.REVIEWER}
    for pk in behind:
        quality.unacknowledged.setdefault(str(pk), version.number - 1)
    quality.unacknowledged.pop(str(by.pk), None)
    text = (
        _("The guidelines have changed.") if version.number > 1 else _("There are guidelines now.")
    )
    inbox.notify(people, project, "guidelines", text, inbox.address(project, "guidelines-changes"))


def acknowledge(member: Membership, project: Project, number: int) -> bool:
    """They have read this version. Returns whether it is the one in force."""
    get_object_or_404(versions_of(project).only("pk"), number=number)
    quality = locked_quality(project)
    is_latest = quality.guidelines is not None and quality.guidelines.number == number
    known = quality.unacknowledged.get(str(member.pk))
    if known is not None and known < number:
        quality.unacknowledged[str(member.pk)] = number
        if is_latest:
            del quality.unacknowledged[str(member.pk)]
        quality.save(update_fields=["unacknowledged"])
        audit.record(member, "guidelines.acknowledged", project, version=number)
    if is_latest:
        inbox.seen([member], project, "guidelines")
    return is_latest


def yet_to_acknowledge(project: Project) -> QuerySet[Membership]:
    pks = [int(pk) for pk in quality_of(project).unacknowledged]
    here = members_of(project).filter(role__in=LABEL).values("pk")
    return people_in(project.org_id).filter(pk__in=pks).filter(pk__in=here)
