"""Who holds which trace."""

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils.translation import gettext_lazy as _

from annotations.models.labels import Annotation, Source
from annotations.models.rules import SchemeVersion
from annotations.models.traces import Purpose, Trace
from tenants.fields import JSONText
from tenants.models import Membership, Project, TenantModel


class Stage(models.TextChoices):
    ASSIGNED = "assigned", _("Assigned")  # a lead gave them a seat; no lease runs yet
    LEASED = "leased", _("In progress")
    RETURNED = "returned", _("Sent back")  # by a reviewer; it holds its seat without a lease
    PARKED = "parked", _("Waiting for an answer")  # they asked a question; it holds its seat too
    ANSWERED = "answered", _("Question answered")  # the queue serves it next
    EXPIRED = "expired", _("Expired")  # the seat is free; they may take it again
    RELEASED = "released", _("Taken back")  # by a lead; they are not served it again
    SUBMITTED = "submitted", _("Submitted")
    SKIPPED = "skipped", _("Skipped")
    FLAGGED = "flagged", _("Flagged")


HOLDING = (Stage.ASSIGNED, Stage.LEASED, Stage.RETURNED, Stage.PARKED, Stage.ANSWERED)
MOST_PARKED = 10  # per person and project, since nobody else can have those seats
WAITING = (*HOLDING, Stage.EXPIRED)
PASSED = (Stage.SKIPPED, Stage.FLAGGED)
# Served before any work, openly and with no lease. An answer to one is final.
ONBOARDING = (Purpose.PRACTICE, Purpose.TEST)


class Lease(TenantModel):
    """One person's hold on a piece of work. It runs out unless they stay active."""

    expires_at = models.DateTimeField(null=True)
    last_active_at = models.DateTimeField(null=True)  # None until the work is first served

    class Meta:
        abstract = True


class Assignment(Lease):
    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    trace = models.ForeignKey(Trace, models.CASCADE, related_name="assignments", db_index=False)
    member = models.ForeignKey(
        Membership, models.PROTECT, related_name="assignments", db_index=False
    )
    # The schemes when work began, so that a draft outlives a change of labels.
    version = models.ForeignKey(SchemeVersion, models.PROTECT, related_name="+", db_index=False)
    # The version that its labeler was shown.
    guidelines = models.ForeignKey(
        "annotations.Guidelines", models.SET_NULL, null=True, related_name="+", db_index=False
    )
    purpose = models.CharField(max_length=16, choices=Purpose.choices, default=Purpose.WORK)
    stage = models.CharField(max_length=16, choices=Stage.choices, default=Stage.LEASED)
    draft = JSONText(null=True)
    draft_saved_at = models.DateTimeField(null=True)
    # Counts the changes of draft and answer, so that a write from an older page is noticed.
    edition = models.PositiveIntegerField(default=0)
    writer = models.CharField(max_length=64, blank=True, default="")  # the page of the last change
    reason = JSONText(default="")  # for a skip or a flag
    annotation = models.ForeignKey(
        Annotation, models.SET_NULL, null=True, related_name="assignments"
    )
    suggestion_shown = models.BooleanField(default=False)
    has_questions = models.BooleanField(default=False, db_default=False)  # saves looking for them
    active_seconds = models.FloatField(default=0)
    created_at = models.DateTimeField(auto_now_add=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["trace", "member"], name="one_assignment")]
        indexes = [
            models.Index(fields=["project", "member", "id"], name="assignment_history"),
            models.Index(
                fields=["project", "member"],
                condition=models.Q(stage__in=WAITING),
                name="assignment_waiting",
            ),
            models.Index(
                fields=["project", "expires_at"],
                condition=models.Q(stage=Stage.LEASED),
                name="assignment_leases",
            ),
            models.Index(
                fields=["project", "id"],
                condition=models.Q(stage__in=PASSED),
                name="assignment_passed",
            ),
        ]


class ReviewerLease(Lease):
    """A hold on a review or, without one, on a trace's decision.

    The row outlives the hold, so that time spent on work that went to someone else is still paid.
    """

    trace = models.ForeignKey(Trace, models.CASCADE, related_name="+", db_index=False)
    review = models.ForeignKey("annotations.Review", models.CASCADE, null=True, related_name="+")
    member = models.ForeignKey(Membership, models.PROTECT, related_name="+")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["trace", "review", "member"],
                nulls_distinct=False,
                name="one_reviewer_lease",
            )
        ]


class Pause(models.TextChoices):
    BY_LEAD = "by_lead", _("Paused by a lead.")
    ACCURACY = "accuracy", _("Accuracy fell below the project's minimum.")


class Qualification(models.TextChoices):
    UNTESTED = "untested", _("Not tested")
    PASSED = "passed", _("Passed")
    FAILED = "failed", _("Failed")
    GRANTED = "granted", _("Granted")


class Labeler(TenantModel):
    """A person's status in a project. Its lock puts their own requests in order."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="labelers", db_index=False)
    member = models.ForeignKey(Membership, models.PROTECT, related_name="+")
    source = models.ForeignKey(Source, models.CASCADE, related_name="+")
    # The project's, here so that taking the lock reads them too.
    quality = models.ForeignKey("annotations.Quality", models.CASCADE, related_name="+")
    submitted = models.PositiveIntegerField(default=0)  # work and gold
    cap = models.PositiveIntegerField(null=True, blank=True)  # None: the project's
    pause = models.CharField(max_length=16, choices=Pause.choices, blank=True, default="")
    pause_note = models.CharField(max_length=200, blank=True)  # the lead's words
    resumed_at = models.DateTimeField(null=True)  # earlier gold cannot pause them again
    qualification = models.CharField(
        max_length=16, choices=Qualification.choices, default=Qualification.UNTESTED
    )
    test_score = models.FloatField(null=True)
    gold_due = models.FloatField(default=0)  # grows with each trace; at 1 the next one is gold

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "member"], name="one_labeler")]

    @property
    def paused(self) -> str:
        """Why, in words. Empty while they may work."""
        return self.pause and (self.pause_note or self.get_pause_display())


class Cursor(TenantModel):
    """Before this place in the queue there is nothing that its labeler could take."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    member = models.ForeignKey(Membership, models.PROTECT, related_name="+", db_index=False)
    rank = models.BigIntegerField()
    position = models.BigIntegerField()
    teams = ArrayField(models.BigIntegerField())  # it holds only while their teams are these

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "member"], name="one_cursor")]


class PaidClock(TenantModel):
    """The last span of time that a person was paid for, in any project and for any kind of work."""

    member = models.OneToOneField(Membership, models.PROTECT, related_name="+")
    paid_from = models.DateTimeField()
    paid_until = models.DateTimeField()


class WorkTime(TenantModel):
    """A person's work in one quarter of an hour, the unit in which time zones differ."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    member = models.ForeignKey(Membership, models.PROTECT, related_name="+")
    start = models.DateTimeField()
    seconds = models.FloatField()
    traces = models.PositiveIntegerField()  # work and gold
    practice_traces = models.PositiveIntegerField(db_default=0)  # and test traces
    steps = models.PositiveIntegerField()
    votes = models.PositiveIntegerField(default=0)  # not gold, practice, tests or late answers

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "start", "member"], name="one_work_time")
        ]
