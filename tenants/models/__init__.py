from tenants.models.accounts import Invitation, Membership, Organization, Token, User
from tenants.models.audit import AuditEvent
from tenants.models.base import TenantModel
from tenants.models.idempotency import RememberedAnswer
from tenants.models.inbox import Notice
from tenants.models.projects import Project, ProjectAccess, Team, TeamMember

__all__ = [
    "AuditEvent",
    "Invitation",
    "Membership",
    "Notice",
    "Organization",
    "Project",
    "ProjectAccess",
    "RememberedAnswer",
    "Team",
    "TeamMember",
    "TenantModel",
    "Token",
    "User",
]
