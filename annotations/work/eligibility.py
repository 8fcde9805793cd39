"""Whether a person may work in a project now. It is the same for labeling, review and decisions."""

from django.utils.translation import gettext as _

from annotations.models import Labeler, Purpose, Qualification, Quality
from tenants.errors import Conflict
from tenants.models import Membership
from tenants.roles import LABEL, MANAGE


def is_measured(member: Membership) -> bool:
    """Leads can look the answers up, so they get neither gold, practice nor the test."""
    return member.role not in MANAGE


def why_barred(member: Membership, labeler: Labeler | None, purpose: str = Purpose.WORK) -> str:
    """Empty if they may act. `labeler` is None for someone who has not begun."""
    if not member.is_active or member.role not in LABEL:
        return _("You no longer work in this project.")
    if labeler is None:
        return ""
    if labeler.paused:
        return _("You are paused in this project. %(why)s") % {"why": labeler.paused}
    failed = labeler.qualification == Qualification.FAILED and labeler.quality.require_test
    if failed and is_measured(member) and purpose != Purpose.PRACTICE:
        return _("You did not pass the qualifying test.")
    return ""


def refuse_if_barred(
    member: Membership, labeler: Labeler | None, purpose: str = Purpose.WORK
) -> None:
    if why := why_barred(member, labeler, purpose):
        raise Conflict(why)


def must_acknowledge(quality: Quality, member: Membership, *, on_page: bool) -> bool:
    """Whether changed guidelines hold back their next piece of work.

    A script has nobody to show them to, so it is held back only where the project asks for that.
    """
    return str(member.pk) in quality.unacknowledged and (on_page or quality.tokens_acknowledge)


def labeler_in(project_pk: int, member_pk: int) -> Labeler | None:
    """Without its lock, which a reviewer must not take beside that of the person reviewed."""
    found = Labeler.objects.filter(project_id=project_pk, member_id=member_pk)
    return found.select_related("quality").first()


def barred_in(project_pk: int) -> set[int]:
    labelers = Labeler.objects.filter(project_id=project_pk).select_related("member", "quality")
    return {labeler.member_id for labeler in labelers if why_barred(labeler.member, labeler)}
