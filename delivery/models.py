from django.db import models

from analytics.models import Report
from annotations.models import Batch, BatchState, Sample, Trace, Voiding
from exports.models import Export
from tenants.fields import JSONText
from tenants.models import Membership, TenantModel


class Release(TenantModel):
    """One offer of a batch to the client. After a rejection the next has a sample of its own."""

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="releases", db_index=False)
    number = models.PositiveIntegerField()
    state = models.CharField(max_length=16, choices=BatchState.choices)
    sample = models.ForeignKey(Sample, models.CASCADE, related_name="+")
    threshold = models.FloatField(null=True)  # the highest error rate that was agreed
    format = models.CharField(max_length=32)  # of the export that acceptance freezes
    note = JSONText(default="")  # for the client
    released_at = models.DateTimeField(auto_now_add=True)

    decided_by = models.ForeignKey(Membership, models.PROTECT, null=True, related_name="+")
    decided_at = models.DateTimeField(null=True)
    reason = JSONText(default="")  # of a rejection
    result = JSONText(null=True)  # the audit's figures when the release ended
    export = models.ForeignKey(Export, models.SET_NULL, null=True, related_name="+")
    report = models.ForeignKey(Report, models.SET_NULL, null=True, related_name="+")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["batch", "number"], name="one_release_number")
        ]


class Recall(TenantModel):
    """Labels of an accepted export that rest on voided votes. It is all that the client is told."""

    release = models.ForeignKey(Release, models.CASCADE, related_name="recalls", db_index=False)
    voiding = models.ForeignKey(Voiding, models.CASCADE, related_name="+")
    traces = models.PositiveIntegerField()
    voided_at = models.DateTimeField(auto_now_add=True)
    restored_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["release", "voiding"], name="one_recall")]


class Finding(TenantModel):
    """What the client says of one trace's final label. Its counts outlive the trace."""

    release = models.ForeignKey(Release, models.CASCADE, related_name="findings", db_index=False)
    trace = models.ForeignKey(Trace, models.SET_NULL, null=True, related_name="+")
    # Both are None unless the trace was audited as a part of the sample.
    steps = models.PositiveIntegerField(null=True)
    wrong_steps = models.PositiveIntegerField(null=True)
    edition = models.PositiveIntegerField(default=0)  # counts its changes

    class Meta:
        constraints = [models.UniqueConstraint(fields=["release", "trace"], name="one_finding")]


class Comments(TenantModel):
    """What is wrong with a label, if anything. They may quote the trace, so they go with it."""

    finding = models.OneToOneField(Finding, models.CASCADE, related_name="comments")
    trace = models.ForeignKey(Trace, models.CASCADE, related_name="+")
    comment = JSONText(default="")
    step_comments = JSONText(default=dict)  # {index of a step with a wrong label: why, or ""}
