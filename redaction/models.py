from django.db import models

from annotations.models import Trace
from tenants.errors import Conflict
from tenants.models import Membership, Project, TenantModel
from tenants.secrets import decrypt


class SecretReport(TenantModel):
    """It is deleted once a lead has dealt with it. The audit log keeps that it was made."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    trace = models.ForeignKey(Trace, models.SET_NULL, null=True, related_name="+")
    reported_by = models.ForeignKey(Membership, models.PROTECT, related_name="+")
    encrypted_value = models.TextField()
    note = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    @property
    def value(self) -> str:
        try:
            return decrypt(self.encrypted_value)
        except Conflict:  # the server's key has changed
            return ""
