"""A lead's recall of the votes of one person, or of one imported source."""

from django.contrib.postgres.fields import ArrayField
from django.db import models

from annotations.models.labels import Source
from jobs.models import Job
from tenants.models import Membership, Project, TenantModel

Voter = Membership | Source


class Voiding(TenantModel):
    """The annotations that it has voided point to it, until it is undone."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    # One of the two: a source only if it is no member's.
    member = models.ForeignKey(Membership, models.PROTECT, null=True, related_name="+")
    source = models.ForeignKey(Source, models.CASCADE, null=True, related_name="+")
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

    @property
    def voter(self) -> Voter:
        voter = self.member or self.source
        assert voter
        return voter

    @property
    def name(self) -> str:
        """Of the source, which for a member is their e-mail address."""
        return self.voter.name if isinstance(self.voter, Source) else self.voter.user.email
