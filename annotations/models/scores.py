"""What a trained reward model says of each step: a number, where higher is better."""

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils.translation import gettext_lazy as _

from annotations.models.labels import Revision
from annotations.models.rules import between
from annotations.models.traces import Trace
from tenants.models import Project, TenantModel


class RewardModel(TenantModel):
    """One checkpoint, as a source of scores. They come from a file, or from its endpoint."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    name = models.CharField(_("Name"), max_length=100)
    trained_on = models.BigIntegerField(null=True, blank=True)  # an export's id
    base_url = models.CharField(
        _("Endpoint"),
        max_length=500,
        blank=True,
        help_text=_("The address of a vLLM server that has /pooling."),
    )
    model = models.CharField(_("Model"), max_length=200, blank=True)
    encrypted_key = models.TextField(blank=True)
    step_token = models.CharField(
        _("Step token"),
        max_length=100,
        default="<extra_0>",
        help_text=_("It is put after each step. The model gives a score wherever it stands."),
    )
    context_tokens = models.PositiveIntegerField(
        _("Context size in tokens"),
        null=True,
        blank=True,
        validators=between(256, 100_000_000),
        help_text=_("A longer trace is sent in parts, each with the task."),
    )
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "name"], name="one_reward_model_name")
        ]


class StepScores(TenantModel):
    reward_model = models.ForeignKey(
        RewardModel, models.CASCADE, related_name="scores", db_index=False
    )
    trace = models.ForeignKey(Trace, models.CASCADE, related_name="step_scores")
    values = ArrayField(models.FloatField(null=True))  # by step
    lowest = models.FloatField(null=True)
    highest = models.FloatField(null=True)
    # The final label that these scores contradict, and where. A new final label ends the doubt.
    doubted = models.ForeignKey(Revision, models.SET_NULL, null=True, related_name="+")
    doubted_steps = ArrayField(models.IntegerField(), default=list)
    # A final label that a lead looked at again and kept.
    upheld = models.ForeignKey(Revision, models.SET_NULL, null=True, related_name="+")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["reward_model", "trace"], name="one_step_scores")
        ]
        indexes = [
            models.Index(fields=["reward_model", "lowest"], name="lowest_score"),
            models.Index(
                fields=["reward_model", "id"],
                condition=models.Q(doubted__isnull=False),
                name="doubting_scores",
            ),
        ]
