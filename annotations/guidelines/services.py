"""Guidelines are published in versions, and none is ever changed."""

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from annotations.models import Guidelines, Quality
from annotations.quality_settings import quality_of
from annotations.released import reads_guidelines
from tenants import audit
from tenants.errors import Conflict
from tenants.fields import printable
from tenants.models import Membership, Project

MAX_LENGTH = 100_000


def versions_of(project: Project) -> QuerySet[Guidelines]:
    return Guidelines.objects.filter(project=project).order_by("-number")


def versions_for(member: Membership, project: Project) -> QuerySet[Guidelines]:
    if not reads_guidelines(member, project):
        raise PermissionDenied(_("You can read the guidelines once a batch has been released."))
    return versions_of(project)


def current_guidelines(project: Project) -> Guidelines | None:
    return versions_of(project).first()


def publish(
    by: Membership, project: Project, text: str, note: str = "", based_on: int | None = None
) -> Guidelines:
    """`based_on` is the number that the writer started from, and 0 for a first version."""
    quality = Quality.objects.select_for_update(no_key=True).get(pk=quality_of(project).pk)
    current = quality.guidelines
    number = current.number if current else 0
    text = printable(text).replace("\r\n", "\n")
    if current and current.text == text:
        return current
    if based_on is not None and based_on != number:
        raise Conflict(_("Someone published version %(n)s while you were writing.") % {"n": number})
    quality.guidelines = version = Guidelines.objects.create(
        project=project, number=number + 1, text=text, note=note, created_by=by
    )
    quality.save(update_fields=["guidelines"])
    audit.record(by, "guidelines.published", project, version=version.number)
    return version
