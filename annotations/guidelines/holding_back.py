"""For the pages and routes that hand out reviews and disputes. The queue checks by itself."""

from django.utils.translation import gettext as _

from annotations.quality_settings import quality_of
from annotations.work.eligibility import must_acknowledge
from tenants.errors import Conflict
from tenants.models import Membership, Project


def must_read_first(member: Membership, project: Project) -> bool:
    return must_acknowledge(quality_of(project), member, on_page=True)


def hold_back_script(member: Membership, project: Project) -> None:
    if must_acknowledge(quality_of(project), member, on_page=False):
        raise Conflict(_("The guidelines have changed. Read and acknowledge them first."))
