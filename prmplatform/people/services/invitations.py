"""Inviting people, and letting them in. A link's secret is stored only as a hash."""

import logging
import secrets
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from smtplib import SMTPRecipientsRefused

from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.core.mail import EmailMessage, get_connection
from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from prmplatform.people.invitees import Invitee
from prmplatform.people.services.teams import may_change
from tenants import audit
from tenants.commits import after_commit
from tenants.errors import Conflict, Invalid
from tenants.models import Invitation, Membership, Project, ProjectAccess, Team, TeamMember, User
from tenants.rls import tenant
from tenants.roles import Role
from tenants.secrets import digest
from tenants.selectors import people_in, projects_of, teams_by_name

log = logging.getLogger(__name__)

VALID_FOR = timedelta(days=14)


@dataclass
class Sent:
    invitation: Invitation
    url: str


def invite(
    by: Membership,
    people: Sequence[Invitee],
    role: str,
    teams: Collection[Team] = (),
    projects: Collection[Project] = (),
) -> list[Sent]:
    """Mail each person a link of their own. This sender's earlier links go on working."""
    emails = [person.email for person in people]
    by.invitations.filter(email__in=emails, expires_at__lte=timezone.now()).delete()
    members = {m.user.email: m for m in people_in(by.org_id).filter(user__email__in=emails)}
    sent = []
    for person in people:
        if member := members.get(person.email):
            _check_member(member, person.role or role)
        own_team = teams_by_name([person.team] if person.team else [], "people")
        details = {"email": person.email, "name": person.name}
        sent.append(_create(by, person.role or role, {*teams, *own_team}, projects, **details))
        _replace_other_roles(sent[-1].invitation)
    after_commit(_send, {one.invitation.pk: _mail(by, one) for one in sent})
    return sent


def _check_member(member: Membership, role: str) -> None:
    words = {"email": member.user.email, "role": member.role}
    if not member.is_active:
        text = _("%(email)s was deactivated. An owner can reactivate them on the People page.")
        raise Invalid({"people": text % words})
    if member.role != role:
        text = _("%(email)s is a member already, as %(role)s. Add them to the project instead.")
        raise Invalid({"role": text % words})


def _replace_other_roles(new: Invitation) -> None:
    """A person has one role, the latest. Clients and staff never inherit each other's projects."""
    for old in new.invited_by.invitations.filter(email=new.email).exclude(role=new.role):
        if Role.CLIENT not in (old.role, new.role):
            new.team_ids = sorted({*new.team_ids, *old.team_ids})
            new.project_ids = sorted({*new.project_ids, *old.project_ids})
            new.save(update_fields=["team_ids", "project_ids"])
        old.delete()


def _send(mails: dict[int, EmailMessage]) -> None:
    """Notes which invitations were not sent, so that pages can say so."""
    unsent = set(mails)
    try:
        with get_connection() as server:
            for pk, mail in mails.items():
                with suppress(SMTPRecipientsRefused):
                    server.send_messages([mail])
                    unsent.remove(pk)
    except OSError:
        log.exception("Invitations could not be sent")
    Invitation.objects.filter(pk__in=unsent).update(mail_failed=True)


def open_link(
    by: Membership,
    role: str,
    uses: int,
    teams: Collection[Team] = (),
    projects: Collection[Project] = (),
) -> Sent:
    """A link for whoever is given it, good for `uses` people."""
    if role in (Role.OWNER, Role.LEAD):
        raise Invalid({"role": _("Invite owners and leads by their e-mail address.")})
    return _create(by, role, teams, projects, uses_left=uses)


def _create(
    by: Membership,
    role: str,
    teams: Collection[Team],
    projects: Collection[Project],
    **details: object,
) -> Sent:
    if role == Role.OWNER != by.role:
        raise PermissionDenied(_("Only an owner can invite an owner."))
    if teams and role == Role.CLIENT:
        raise Invalid(
            {"teams": _("A client cannot be in a team. Choose projects for them instead.")}
        )
    if not all(may_change(by, team) for team in teams):
        raise PermissionDenied(_("This team works on a project that you are not in."))
    secret = secrets.token_urlsafe(32)
    invitation = Invitation.objects.create(
        org=by.org,
        invited_by=by,
        role=role,
        team_ids=[team.pk for team in teams],
        project_ids=[project.pk for project in projects],
        digest=digest(secret),
        expires_at=timezone.now() + VALID_FOR,
        **details,
    )
    audit.record(by, "invitation.sent", email=invitation.email, role=role)
    return Sent(invitation, settings.PRM_BASE_URL + reverse("join", args=[secret]))


def _mail(by: Membership, sent: Sent) -> EmailMessage:
    words = {"who": by.user, "org": " ".join(by.org.name.split()), "url": sent.url}
    body = _(
        "%(who)s has invited you to %(org)s on PRM Platform.\n\n"
        "Open this link within 14 days to join:\n%(url)s\n"
    )
    return EmailMessage(_("Join %(org)s") % words, body % words, to=[sent.invitation.email])


def revoke(by: Membership, invitation: Invitation) -> None:
    audit.record(by, "invitation.revoked", email=invitation.email)
    invitation.delete()


def open_invitations() -> QuerySet[Invitation]:
    live = Invitation.objects.filter(expires_at__gt=timezone.now(), invited_by__is_active=True)
    return live.select_related("org", "invited_by__user")


def find_invitation(secret: str) -> Invitation | None:
    return open_invitations().filter(digest=digest(secret)).first()


def _offers_with(invitation: Invitation) -> QuerySet[Invitation]:
    """All that one sender has offered to one address.

    Another sender's offers need their own link: senders see the links that they make, and could
    otherwise join under that address to reach a project that they are not in.
    """
    offers = Invitation.objects.filter(invited_by=invitation.invited_by, role=invitation.role)
    if not invitation.email:
        return offers.filter(pk=invitation.pk)
    return offers.filter(email=invitation.email, expires_at__gt=timezone.now())


def accept(invitation: Invitation, user: User) -> Membership:
    """Someone who is a member already, in the same role, gains the teams and projects."""
    with tenant(invitation.org_id):
        offers = list(_offers_with(invitation).select_for_update().order_by("pk"))
        locked = next((offer for offer in offers if offer.pk == invitation.pk), None)
        if locked is None or invitation.email not in ("", user.email):
            raise Conflict(_("This invitation has been used, or is for someone else."))
        by = invitation.invited_by
        member, gained = Membership.objects.get_or_create(
            org=invitation.org, user=user, defaults={"role": invitation.role}
        )
        if not member.is_active:
            raise Conflict(_("Your membership was deactivated. Ask an owner to reactivate it."))
        # A link meant for labelers must not open its project to a customer, or to another lead.
        if member.role != invitation.role:
            raise Conflict(_("You already have a different role here. Ask a lead to add you."))
        # The sender's reach is checked again: it may have shrunk since.
        teams = Team.objects.filter(pk__in=[pk for offer in offers for pk in offer.team_ids])
        for team in teams:
            if may_change(by, team):
                gained |= TeamMember.objects.get_or_create(team=team, member=member)[1]
        project_ids = [pk for offer in offers for pk in offer.project_ids]
        for project in projects_of(by).filter(pk__in=project_ids):
            gained |= ProjectAccess.objects.get_or_create(project=project, member=member)[1]
        if not (gained or invitation.email):
            return member  # opening a shared link again takes nobody's place
        locked.uses_left -= 1
        if locked.uses_left:
            locked.save(update_fields=["uses_left"])
        else:
            _offers_with(invitation).delete()
        audit.record(member, "invitation.accepted", email=user.email, role=member.role)
    return member


@transaction.atomic
def sign_up(invitation: Invitation, email: str, name: str, password: str | None) -> User:
    """Make an account for an invited person. One that exists is never touched: they sign in."""
    user, is_new = User.objects.get_or_create(email=email.lower(), defaults={"name": name})
    if not is_new:
        raise Invalid({"email": _("This address has an account. Sign in to join.")})
    user.set_password(password)
    user.save()
    accept(invitation, user)
    return user
