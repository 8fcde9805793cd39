from django.db import models

from annotations.models.quality import Guidelines
from annotations.models.queue import Assignment
from tenants.fields import JSONText
from tenants.models import Membership, Project, TenantModel


class Question(TenantModel):
    """What a labeler asked the leads about a trace. No other labeler sees it."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="questions")
    step = models.PositiveIntegerField(null=True)  # None: the whole trace
    text = JSONText()
    created_at = models.DateTimeField(auto_now_add=True)

    answer = JSONText(default="")
    answered_by = models.ForeignKey(
        Membership, models.PROTECT, null=True, related_name="+", db_index=False
    )
    answered_at = models.DateTimeField(null=True)
    # The version of the guidelines that added it as an example.
    example_in = models.ForeignKey(
        Guidelines, models.SET_NULL, null=True, related_name="+", db_index=False
    )

    class Meta:
        indexes = [
            models.Index(fields=["project", "id"], name="project_questions"),
            models.Index(
                fields=["project", "id"],
                condition=models.Q(answered_at=None),
                name="open_questions",
            ),
        ]
