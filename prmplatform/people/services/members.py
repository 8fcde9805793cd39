"""Changing who is in an organization. People are deactivated, never deleted with their work."""

from typing import Any
from zoneinfo import available_timezones

from django.utils.translation import gettext as _

from annotations.work.leases import free_lost_seats
from tenants import audit
from tenants.errors import Conflict, Invalid
from tenants.models import Membership, Notice, Organization
from tenants.roles import Role
from tenants.selectors import people_in


def take_turns(by: Membership) -> None:
    """Wait for other changes to this organization's people, so that each sees the last one."""
    Organization.objects.select_for_update(no_key=True).get(pk=by.org_id)


def change_member(
    by: Membership, member: Membership, role: str | None = None, is_active: bool | None = None
) -> None:
    """Unfinished traces that they can no longer label go to others."""
    # Two owners who step down at once must not both see the other one stay.
    take_turns(by)
    member.refresh_from_db()
    role = role or member.role
    active = member.is_active if is_active is None else is_active
    if (role, active) == (member.role, member.is_active):
        return
    others = people_in(by.org_id).filter(role=Role.OWNER, is_active=True).exclude(pk=member.pk)
    if not (active and role == Role.OWNER) and not others.exists():
        raise Conflict(_("This is the only owner. Make another person an owner first."))
    email = member.user.email
    if role != member.role:
        audit.record(by, "member.role_changed", email=email, was=member.role, role=role)
        Notice.objects.filter(member=member).delete()  # They were written for the old role.
    if active != member.is_active:
        audit.record(by, "member.reactivated" if active else "member.deactivated", email=email)
    if role == Role.CLIENT != member.role:
        # A customer starts with no project, rather than with all those that they worked in.
        member.team_places.all().delete()
        member.access.all().delete()
    member.role, member.is_active = role, active
    member.save(update_fields=["role", "is_active"])
    # What they offered under their old standing lapses with it.
    member.invitations.all().delete()
    if not active:
        member.tokens.all().delete()
    free_lost_seats(member)


def change_organization(by: Membership, **settings: Any) -> Organization:
    org = by.org
    changes = {name: value for name, value in settings.items() if getattr(org, name) != value}
    if "time_zone" in changes and changes["time_zone"] not in available_timezones():
        raise Invalid({"time_zone": _("Enter a time zone, such as Asia/Singapore.")})
    if changes:
        for name, value in changes.items():
            setattr(org, name, value)
        org.save(update_fields=list(changes))
        audit.record(by, "organization.changed", **changes)
    return org
