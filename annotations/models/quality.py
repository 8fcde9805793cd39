"""Quality control: guidelines, traces with a known answer, reviews, and what work is paid."""

from django.db import models
from django.utils.translation import gettext_lazy as _

from annotations.models.labels import Revision
from annotations.models.queue import Assignment
from annotations.models.rules import between
from annotations.models.traces import Purpose, Trace
from tenants.constraints import ImmutableButForRemoval
from tenants.fields import JSONText
from tenants.models import Membership, Project, TenantModel


class Guidelines(TenantModel):
    """One version of what labelers are told, in Markdown."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    number = models.PositiveIntegerField()
    text = models.TextField(blank=True)
    note = models.CharField(max_length=200, blank=True)  # what changed
    created_by = models.ForeignKey(Membership, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "number"], name="one_guidelines_number"),
            ImmutableButForRemoval(name="guidelines_immutable", columns="text"),
        ]


class Quality(TenantModel):
    """A project's settings. With the defaults, the queue does no extra work."""

    project = models.OneToOneField(Project, models.CASCADE, related_name="+")
    guidelines = models.ForeignKey(Guidelines, models.SET_NULL, null=True, related_name="+")

    gold_rate = models.FloatField(_("Share of gold"), default=0, validators=between(0, 1))
    min_accuracy = models.FloatField(_("Pause below"), default=0, validators=between(0, 1))
    min_gold = models.PositiveSmallIntegerField(
        _("Gold traces before a pause"), default=10, validators=between(1, 1000)
    )
    serve_practice = models.BooleanField(_("Serve practice traces first"), default=False)
    require_test = models.BooleanField(_("Require the qualifying test"), default=False)
    pass_mark = models.FloatField(_("Pass mark"), default=0.8, validators=between(0, 1))
    review_rate = models.FloatField(_("Share to review"), default=0, validators=between(0, 1))

    # Who has yet to acknowledge the guidelines: {membership id: the last version that they knew}.
    # Here, because the queue reads this row anyway.
    unacknowledged = models.JSONField(default=dict, db_default={}, blank=True)
    tokens_acknowledge = models.BooleanField(
        _("Scripts must acknowledge changed guidelines too"), default=False, db_default=False
    )


class Explanation(TenantModel):
    """Why a trace's known answer is right, in Markdown."""

    trace = models.OneToOneField(Trace, models.CASCADE, related_name="explanation")
    text = models.TextField()


class GoldResult(TenantModel):
    """How near an answer came to the known one, on a gold, practice or test trace."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    member = models.ForeignKey(Membership, models.PROTECT, related_name="+", db_index=False)
    assignment = models.OneToOneField(Assignment, models.CASCADE, related_name="result")
    purpose = models.CharField(max_length=16, choices=Purpose.choices)
    expected = models.ForeignKey(Revision, models.CASCADE, related_name="+")
    score = models.FloatField()  # 0 to 1; a person's accuracy is the mean of theirs
    created_at = models.DateTimeField()  # when they answered, even if it is graded again

    class Meta:
        indexes = [models.Index(fields=["project", "member", "purpose", "id"], name="gold_results")]


class Decision(models.TextChoices):
    PENDING = "pending", _("Waiting")
    ACCEPTED = "accepted", _("Accepted")
    CORRECTED = "corrected", _("Corrected")
    SENT_BACK = "sent_back", _("Sent back")


class Review(TenantModel):
    """A second look at one vote. Work that was sent back gets a new review when it returns."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="reviews")
    member = models.ForeignKey(Membership, models.PROTECT, related_name="+", db_index=False)
    decision = models.CharField(max_length=16, choices=Decision.choices, default=Decision.PENDING)
    # While it is pending: who took it last.
    reviewer = models.ForeignKey(
        Membership, models.PROTECT, null=True, related_name="+", db_index=False
    )
    revision = models.ForeignKey(Revision, models.CASCADE, null=True, related_name="+")
    # The labels that the reviewer gave instead, if they changed any.
    correction = models.ForeignKey(Revision, models.CASCADE, null=True, related_name="+")
    from_client = models.BooleanField(default=False, db_default=False)  # they rejected the trace
    comment = JSONText(default="")
    step_comments = JSONText(default=dict)  # {step index as text: comment}
    created_at = models.DateTimeField(auto_now_add=True)
    decided_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["assignment"],
                condition=models.Q(decision=Decision.PENDING),
                name="one_pending_review",
            )
        ]
        indexes = [
            models.Index(fields=["project", "decision", "id"], name="review_queue"),
            models.Index(fields=["project", "member", "id"], name="review_member"),
        ]

    @property
    def summary(self) -> str:
        """The comment on the whole trace, or else those on its steps."""
        return self.comment or " ".join(self.step_comments.values())
