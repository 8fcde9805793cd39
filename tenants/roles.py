"""The five roles, and the groups of them that pages and routes admit."""

from django.db import models
from django.utils.translation import gettext_lazy as _


class Role(models.TextChoices):
    OWNER = "owner", _("Owner")
    LEAD = "lead", _("Lead")
    REVIEWER = "reviewer", _("Reviewer")
    LABELER = "labeler", _("Labeler")
    CLIENT = "client", _("Client")


Roles = frozenset[str]

OWN: Roles = frozenset({Role.OWNER})
MANAGE: Roles = OWN | {Role.LEAD}
REVIEW: Roles = MANAGE | {Role.REVIEWER}
LABEL: Roles = REVIEW | {Role.LABELER}
RESULTS: Roles = MANAGE | {Role.CLIENT}
ACCEPT: Roles = OWN | {Role.CLIENT}  # a lead does not accept their own delivery
BROWSE: Roles = REVIEW | {Role.CLIENT}
ANYONE: Roles = LABEL | {Role.CLIENT}
