"""An export, and the snapshot that it is built from."""

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils.translation import gettext_lazy as _

from jobs.models import Job, State
from tenants.fields import JSONText
from tenants.models import Membership, Project, TenantModel

VALUE_REMOVED = _(
    "This export held a value that has since been removed, so its files cannot be had again."
    " Start a new export."
)


class NamedDataset(TenantModel):
    """A name whose exports are its versions."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="datasets", db_index=False)
    name = models.CharField(max_length=60)
    last_version = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_dataset_name")]


class TaskSide(TenantModel):
    """The split that a task went to first. It outlives versions, since a model remembers them."""

    dataset = models.ForeignKey(NamedDataset, models.CASCADE, related_name="sides", db_index=False)
    task_key = models.BigIntegerField()
    side = models.CharField(max_length=16)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset", "task_key"], name="one_side")]


class Export(TenantModel):
    """Its id is that of the job that first built it, so that a script has one number to keep."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="exports")
    job = models.OneToOneField(Job, models.CASCADE, related_name="export")  # the latest build
    created_by = models.ForeignKey(
        Membership, models.PROTECT, null=True, related_name="+", db_index=False
    )
    format = models.CharField(max_length=32)
    options = JSONText()
    for_leads = models.BooleanField()  # it holds names or gold
    kept = models.BooleanField(default=False, db_default=False)  # of an accepted batch: it stays
    created_at = models.DateTimeField(auto_now_add=True)
    dataset = models.ForeignKey(NamedDataset, models.CASCADE, null=True, related_name="versions")
    version = models.PositiveIntegerField(null=True)

    frozen_at = models.DateTimeField(null=True)
    # What else the bytes depend on: time zone, sources' names, scheme versions, rules.
    setting = JSONText(null=True)

    files = JSONText(default=list)
    stats = JSONText(null=True)
    folder = models.TextField(blank=True)  # in the file store; blank once the files have expired
    built_at = models.DateTimeField(null=True)
    held_removed_value = models.BooleanField(db_default=False)  # so its files are gone for good

    class Meta:
        indexes = [models.Index(fields=["org", "built_at"], name="export_age")]

    @property
    def rows(self) -> int | None:
        """Of all splits, or else of the main file."""
        if self.stats and "row_bytes" in self.stats:
            return sum(file["rows"] for file in self.files)
        return self.files[0]["rows"] if self.files else None

    @property
    def state(self) -> str:
        if self.folder:
            return State.SUCCEEDED
        return "expired" if self.job.state == State.SUCCEEDED else self.job.state


class Contents(TenantModel):
    """A part of the list of what an export's files hold: see `exports.contents`."""

    export = models.ForeignKey(Export, models.CASCADE, related_name="contents")
    data = models.BinaryField()


class Entry(TenantModel):
    """One trace of a snapshot. Bodies and revisions never change, so their ids are enough."""

    export = models.ForeignKey(Export, models.CASCADE, related_name="entries", db_index=False)
    trace_pk = models.BigIntegerField()
    external_id = models.TextField(db_default="")  # names the trace once it has been removed
    left_out = models.CharField(max_length=16)
    status = models.CharField(max_length=16)
    purpose = models.CharField(max_length=16)
    final_pk = models.BigIntegerField(null=True)
    fill_pk = models.BigIntegerField(null=True)
    updates = JSONText(null=True)  # the trace's, which can change
    # The current revisions, each negated if its annotation does not count.
    revision_pks = ArrayField(models.BigIntegerField())
    # The same of the last export in the `since` chain whose filters took this trace in. That one
    # may be gone by the time of a rebuild.
    earlier_final_pk = models.BigIntegerField(null=True)
    earlier_revision_pks = ArrayField(models.BigIntegerField(), null=True)
    earlier_status = models.CharField(max_length=16, null=True)  # noqa: DJ001
    earlier_scheme_version = models.PositiveIntegerField(null=True)
    earlier_narrowing = JSONText(null=True)  # a `Narrowing`, if that export had one
    earlier_was_first = models.BooleanField(null=True)  # no export before it held this trace

    class Meta:
        indexes = [
            models.Index(fields=["export", "id"], name="entry_order"),
            models.Index(fields=["export", "trace_pk"], name="entry_trace"),
        ]
