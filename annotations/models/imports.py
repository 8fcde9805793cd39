from django.db import models

from tenants.models import Project, TenantModel


class SavedMapping(TenantModel):
    """The options of the project's last import that had any, for its next files of that shape."""

    project = models.OneToOneField(Project, models.CASCADE, related_name="+")
    options = models.JSONField()
