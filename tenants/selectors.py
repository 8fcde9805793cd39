"""Who may see which organization and project. What is hidden and what is missing look alike."""

from collections.abc import Collection

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from tenants.errors import Invalid
from tenants.models import (
    AuditEvent,
    Invitation,
    Membership,
    Project,
    ProjectAccess,
    Team,
    TeamMember,
    Token,
    User,
)
from tenants.prepared import Select, or_404
from tenants.roles import Role


def memberships_of(user: User | int) -> QuerySet[Membership]:
    return Membership.objects.select_related("org").filter(user=user, is_active=True)


_membership = Select(
    Membership, "t.user_id = %(user)s AND t.is_active AND org.slug = %(slug)s", ["org"]
)


def get_membership(user: User, org_slug: str) -> Membership:
    member = or_404(_membership(user=user.pk, slug=org_slug))
    member.user = user
    return member


def _projects(open_to: int | None = None) -> QuerySet[Project]:
    projects = Project.objects.filter(erasing=False)
    if open_to is None:
        return projects
    access = ProjectAccess.objects.filter(Q(member=open_to) | Q(team__places__member=open_to))
    return projects.filter(pk__in=access.values("project_id"))


def _token_limit(member: Membership) -> list[int] | None:
    return member.token.project_ids if member.token else None


def projects_of(member: Membership) -> QuerySet[Project]:
    projects = _projects(None if member.role == Role.OWNER else member.pk)
    limit = _token_limit(member)
    return projects if limit is None else projects.filter(pk__in=limit)


_any_project = Select(Project, "slug = %(slug)s AND NOT erasing")
_own_project = Select(
    Project,
    """slug = %(slug)s AND NOT erasing AND EXISTS (
         SELECT FROM tenants_projectaccess a
         WHERE a.project_id = t.id AND (a.member_id = %(member)s OR a.team_id IN (
           SELECT team_id FROM tenants_teammember WHERE member_id = %(member)s)))""",
)


def get_project(member: Membership, slug: str) -> Project:
    lookup = _any_project if member.role == Role.OWNER else _own_project
    found = lookup(slug=slug, member=member.pk)
    limit = _token_limit(member)
    project = or_404([project for project in found if limit is None or project.pk in limit])
    project.org = member.org
    return project


def members_of(project: Project) -> QuerySet[Membership]:
    """The active people who were let in, by name or through a team."""
    access = ProjectAccess.objects.filter(project=project)
    in_teams = TeamMember.objects.filter(team_id__in=access.values("team_id"))
    return Membership.objects.select_related("user").filter(
        Q(pk__in=access.values("member_id")) | Q(pk__in=in_teams.values("member_id")),
        org_id=project.org_id,
        is_active=True,
    )


def projects_by_slug(member: Membership, slugs: Collection[str], field: str) -> list[Project]:
    found = list(projects_of(member).filter(slug__in=slugs))
    if missing := set(slugs) - {project.slug for project in found}:
        raise Invalid({field: _("No such project: %s.") % ", ".join(sorted(missing))})
    return found


def teams_by_name(names: Collection[str], field: str) -> list[Team]:
    teams = {team.name.casefold(): team for team in Team.objects.all()} if names else {}
    if missing := {name for name in names if name.casefold() not in teams}:
        text = _("No such team: %s. Create it first.")
        raise Invalid({field: text % ", ".join(sorted(missing))})
    return list({teams[name.casefold()] for name in names})


def people_in(org_id: int) -> QuerySet[Membership]:
    """Memberships stand outside row-level security, so every query of them starts here."""
    return Membership.objects.select_related("user").filter(org_id=org_id)


def invitations_of(member: Membership) -> QuerySet[Invitation]:
    """An owner sees every invitation that is unanswered; a lead, their own."""
    sent = Invitation.objects.select_related("invited_by__user").filter(org_id=member.org_id)
    return sent if member.role == Role.OWNER else sent.filter(invited_by=member)


def tokens_of(member: Membership) -> QuerySet[Token]:
    """An owner sees, and may revoke, everyone's tokens."""
    tokens = Token.objects.select_related("member__user").filter(member__org_id=member.org_id)
    return tokens if member.role == Role.OWNER else tokens.filter(member=member)


def audit_log(project: str = "", action: str = "", actor: str = "") -> QuerySet[AuditEvent]:
    """`action` may be a beginning, such as "export"."""
    wanted = {
        "project_slug": project,
        "action__startswith": action,
        "actor__user__email__iexact": actor,
    }
    events = AuditEvent.objects.select_related("actor__user")
    return events.filter(**{lookup: value for lookup, value in wanted.items() if value})


def access_to(project: Project) -> tuple[QuerySet[Membership], QuerySet[Team]]:
    """The people who are in a project by name, and its teams."""
    people = people_in(project.org_id).filter(access__project=project, is_active=True)
    return people.order_by("user__email"), Team.objects.filter(access__project=project).order_by(
        "name"
    )
