"""What is read before a tenant is known, and so stands outside row-level security."""

from typing import ClassVar, Self
from zoneinfo import ZoneInfo

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone
from django.utils.translation import gettext as _

from tenants.roles import Role


class User(AbstractBaseUser):
    email = models.EmailField(unique=True)
    name = models.CharField(max_length=200, blank=True)
    is_active = models.BooleanField(default=True)
    is_simulated = models.BooleanField(default=False)
    time_zone = models.CharField(max_length=64, blank=True, default="", db_default="")
    daily_email = models.BooleanField(default=False, db_default=False)
    daily_email_at = models.DateTimeField(null=True)  # when the next one is due
    created_at = models.DateTimeField(auto_now_add=True)

    objects: ClassVar[BaseUserManager[Self]] = BaseUserManager()
    USERNAME_FIELD = EMAIL_FIELD = "email"

    class Meta:
        constraints = [
            models.CheckConstraint(condition=models.Q(email=Lower("email")), name="email_lowercase")
        ]

    def __str__(self) -> str:
        # Marked here, so that no list of people can forget it.
        if self.is_simulated:
            return _("%(name)s (simulated)") % {"name": self.display_name}
        return self.display_name

    @property
    def display_name(self) -> str:
        return self.name or self.email


class Organization(models.Model):
    slug = models.SlugField(unique=True)
    name = models.CharField(max_length=200)
    time_zone = models.CharField(max_length=64, default="UTC")
    require_totp = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)


class Membership(models.Model):
    """A person in an organization. It is deactivated, never deleted, so that their work stays."""

    org = models.ForeignKey(Organization, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.PROTECT, related_name="memberships")
    role = models.CharField(max_length=16, choices=Role.choices)
    is_active = models.BooleanField(default=True)
    created_at = models.DateTimeField(auto_now_add=True)

    # The token that this request came with, which may narrow what the membership allows.
    token: "Token | None" = None

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["org", "user"], name="one_membership"),
            models.UniqueConstraint(fields=["org", "id"], name="tenants_membership_key"),
        ]

    def __str__(self) -> str:
        return str(self.user)

    @property
    def zone(self) -> ZoneInfo:
        """In which this person reads times: their own zone, or else the organization's."""
        return ZoneInfo(self.user.time_zone or self.org.time_zone)


class Token(models.Model):
    member = models.ForeignKey(Membership, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    hint = models.CharField(max_length=12)  # its first characters, to tell tokens apart
    read_only = models.BooleanField(default=False)
    send_only = models.BooleanField(default=False, db_default=False)  # live traces, and no more
    project_ids = ArrayField(models.BigIntegerField(), null=True)  # None: all of the member's
    expires_at = models.DateTimeField(null=True)
    last_used_at = models.DateTimeField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)

    @property
    def expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= timezone.now()


class Invitation(models.Model):
    """A link that lets someone in. Without an address, it is for whoever is given it."""

    org = models.ForeignKey(Organization, models.CASCADE, related_name="invitations")
    invited_by = models.ForeignKey(Membership, models.CASCADE, related_name="invitations")
    email = models.EmailField(blank=True, db_index=True)
    name = models.CharField(max_length=200, blank=True)
    role = models.CharField(max_length=16, choices=Role.choices)
    team_ids = ArrayField(models.BigIntegerField(), default=list)
    project_ids = ArrayField(models.BigIntegerField(), default=list)
    digest = models.CharField(max_length=64, unique=True)
    uses_left = models.PositiveIntegerField(default=1)
    mail_failed = models.BooleanField(default=False, db_default=False)
    expires_at = models.DateTimeField()
    created_at = models.DateTimeField(auto_now_add=True)

    @property
    def expired(self) -> bool:
        return self.expires_at <= timezone.now()
