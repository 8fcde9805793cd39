"""Model judges, their runs, and what triage knows about each trace."""

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils.translation import gettext_lazy as _

from annotations.models import Revision, Sample, SchemeVersion, Source, Trace
from annotations.models.labels import PANEL as PANEL
from annotations.models.rules import between
from jobs.models import Job
from judges.providers import OTHER, provider_choices
from judges.replies import ReplyStatus
from tenants.fields import JSONText
from tenants.models import Project, TenantModel

MAX_PROMPT = 200_000


class Asking(TenantModel):
    """Whom to ask, and how. A run keeps a copy, since the judge may be edited later."""

    provider = models.CharField(
        _("Provider"), max_length=20, choices=provider_choices, default=OTHER
    )
    base_url = models.CharField(
        _("Endpoint"),
        max_length=500,
        help_text=_("The base address of an OpenAI-compatible API. It usually ends in /v1."),
    )
    model = models.CharField(_("Model"), max_length=200)
    prompt = models.TextField(
        _("Prompt"),
        blank=True,
        max_length=MAX_PROMPT,
        help_text=_("Left unchanged or empty, it follows the project's labels and guidelines."),
    )
    temperature = models.FloatField(
        _("Temperature"),
        null=True,
        blank=True,
        validators=between(0, 2),
        help_text=_("Empty: the model's own."),
    )
    structured = models.BooleanField(_("Hold replies to a JSON schema"), default=True)
    reply_tokens = models.PositiveIntegerField(
        _("Most tokens per reply"),
        default=4096,
        validators=between(16, 1_000_000),
        help_text=_("A model's thinking counts too."),
    )
    context_tokens = models.PositiveIntegerField(
        _("Context size in tokens"),
        null=True,
        blank=True,
        validators=between(256, 100_000_000),
        help_text=_("A longer trace is judged in windows. Empty: when the server refuses it."),
    )
    input_price = models.FloatField(
        _("Price per million input tokens"), null=True, blank=True, validators=between(0, 10**9)
    )
    output_price = models.FloatField(
        _("Price per million output tokens"), null=True, blank=True, validators=between(0, 10**9)
    )

    class Meta:
        abstract = True

    def cost_of(self, input_tokens: int, output_tokens: int) -> float | None:
        if self.input_price is None or self.output_price is None:
            return None
        return round((input_tokens * self.input_price + output_tokens * self.output_price) / 1e6, 6)


class Judge(Asking):
    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    source = models.OneToOneField(Source, models.CASCADE, related_name="judge")
    encrypted_key = models.TextField(blank=True)
    concurrency = models.PositiveSmallIntegerField(
        _("Requests at once"), default=4, validators=between(1, 1000)
    )


class JudgeRun(Asking):
    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    judge = models.ForeignKey(Judge, models.CASCADE, related_name="runs")
    job = models.OneToOneField(Job, models.CASCADE, related_name="+")  # its latest
    version = models.ForeignKey(SchemeVersion, models.CASCADE, related_name="+")
    # The same for runs of one prompt, model and scheme. Each version judges a trace once.
    prompt_version = models.PositiveIntegerField()
    trial = models.BooleanField()  # its labels are shown, and not stored as annotations
    labeled = models.BooleanField(default=False)  # a trial on many traces with a final label
    reuse_only = models.BooleanField(default=False)  # going back to a version: it asks nothing
    token_budget = models.BigIntegerField(null=True)
    tokens = models.BigIntegerField(default=0)
    # Two parts of `tokens`. A request is estimated until the endpoint reports its usage.
    input_tokens = models.BigIntegerField(default=0)
    estimated_tokens = models.BigIntegerField(default=0)
    measured = models.JSONField(default=dict)  # a `spending.Measured`
    counts = models.JSONField(null=True)  # of its replies by status, once its job has begun
    created_at = models.DateTimeField(auto_now_add=True)

    @property
    def cost(self) -> float | None:
        return self.cost_of(self.input_tokens, self.tokens - self.input_tokens)

    @property
    def is_preview(self) -> bool:
        """A trial on a few traces. It is there to be read, and its answers are not reused."""
        return self.trial and not self.labeled

    @property
    def unanswered(self) -> int:
        """The traces without a full answer, once it has gone through them."""
        counts = (self.job.result or {}).get("replies", {})
        return int(sum(counts.values()) - counts.get(ReplyStatus.ANSWERED, 0))

    @property
    def was_useless(self) -> bool:
        """It went through its traces, and no reply held a label."""
        counts = (self.job.result or {}).get("replies", {})
        useful = counts.get(ReplyStatus.ANSWERED) or counts.get(ReplyStatus.PARTIAL)
        return any(counts.values()) and not useful


# The replies that a run's page lists.
NOTABLE = ~models.Q(status="answered") | models.Q(windows__gt=1) | models.Q(shortened=True)


class Reply(TenantModel):
    run = models.ForeignKey(JudgeRun, models.CASCADE, related_name="replies", db_index=False)
    trace = models.ForeignKey(Trace, models.CASCADE, related_name="+")
    status = models.CharField(max_length=16, choices=[(s.value, s.value) for s in ReplyStatus])
    detail = JSONText(default="")  # what went wrong
    text = JSONText(default="")  # as the model wrote it; kept for trials and faults
    steps = JSONText(default=list)  # for trials: each step's label and reason
    answer = JSONText(null=True)  # as an annotation holds it, to compare versions and go back
    revision_pk = models.BigIntegerField(null=True)  # the revision that it was stored as
    reused = models.BooleanField(default=False)  # the answer is an earlier reply's
    windows = models.PositiveIntegerField(default=1)
    shortened = models.BooleanField(default=False)  # a step was too long for a window of its own

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "trace"], name="one_reply")]
        indexes = [models.Index(fields=["run", "id"], condition=NOTABLE, name="reply_notable")]


class PanelScore(TenantModel):
    """How sure the panel is of its labels for one trace."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    trace = models.OneToOneField(Trace, models.CASCADE, related_name="panel_score")
    revision = models.ForeignKey(Revision, models.CASCADE, related_name="+")
    confidences = ArrayField(models.FloatField())  # by step
    confidence = models.FloatField()  # the lowest of them
    audit = models.BooleanField()  # drawn at random for people to label, however sure the panel is
    # The final label that the panel contradicts, and where. A new final label ends the doubt.
    doubted = models.ForeignKey(Revision, models.SET_NULL, null=True, related_name="+")
    doubted_steps = ArrayField(models.IntegerField())
    # A final label that a lead looked at again and kept.
    upheld = models.ForeignKey(Revision, models.SET_NULL, null=True, related_name="+")


class Target(TenantModel):
    """The accuracy that a lead wants proven, and how far that has come."""

    project = models.OneToOneField(Project, models.CASCADE, related_name="+")
    accuracy = models.FloatField()
    confidence = models.FloatField()
    sources = JSONText(default=list)  # names; with none, every judge
    seed = models.BigIntegerField()
    audit_number = models.PositiveIntegerField()  # one more than the project's earlier audits
    audit = models.ForeignKey(Sample, models.SET_NULL, null=True, related_name="+")
    ledger = models.BinaryField(default=b"")  # see `target.stored`
    turn = models.PositiveIntegerField(default=0)  # only the latest update to begin may write
    figures = JSONText(default=dict)  # as of `updated_at`
    created_at = models.DateTimeField(auto_now_add=True)
    updated_at = models.DateTimeField(null=True)
