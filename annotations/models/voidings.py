"""A lead's recall of one person's votes."""

from django.contrib.postgres.fields import ArrayField
from django.db import models

from jobs.models import Job
from tenants.models import Membership, Project, TenantModel


class Voiding(TenantModel):
    """The annotations that it has voided point to it, until it is undone."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    member = models.ForeignKey(Membership, models.PROTECT, related_name="+")
    since = models.DateTimeField(null=True)  # None: from their first vote
    reason = models.CharField(max_length=200, blank=True)  # for leads
    created_by = models.ForeignKey(Membership, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    # The latest: that which voids or, once `undone_at` is set, that which restores.
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    undone_at = models.DateTimeField(null=True)

    voided = models.PositiveIntegerField(default=0)  # votes
    reopened = models.PositiveIntegerField(default=0)  # traces
    restored = models.PositiveIntegerField(default=0)  # votes
    exports = ArrayField(models.BigIntegerField(), default=list)  # those that held the votes
