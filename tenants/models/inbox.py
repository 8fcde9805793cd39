from django.db import models

from tenants.models.accounts import Membership
from tenants.models.base import TenantModel
from tenants.models.projects import Project


class Notice(TenantModel):
    """One line of a person's inbox: what happened, and the page where they can act on it."""

    member = models.ForeignKey(Membership, models.CASCADE, related_name="+", db_index=False)
    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="+")
    kind = models.CharField(max_length=32)
    text = models.TextField()
    url = models.TextField()  # a path on this server
    created_at = models.DateTimeField(auto_now_add=True, db_index=True)
    read_at = models.DateTimeField(null=True)
    mailed = models.BooleanField(default=False, db_default=False)

    class Meta:
        indexes = [
            models.Index(fields=["member", "id"], name="notices_of_a_member"),
            models.Index(
                fields=["member", "id"], condition=models.Q(read_at=None), name="unread_notices"
            ),
        ]
