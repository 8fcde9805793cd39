"""Model judges, their runs, and what triage knows about each trace."""

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils.translation import gettext_lazy as _

from annotations.models import Revision, Sample, SchemeVersion, Source, Trace
from annotations.models.labels import PANEL as PANEL
from annotations.models.rules import between
from jobs.models import Job
from judges.replies import ReplyStatus
from tenants.fields import JSONText
from tenants.models import Project, TenantModel

MAX_PROMPT = 200_000


class Asking(TenantModel):
    """Whom to ask, and how. A run keeps a copy, since the judge may be edited later."""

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
        help_text=_("Set this for a server that shortens long prompts, as Ollama does."),
    )

    class Meta:
        abstract = True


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
    # Rises when the prompt, the model or the scheme changes. Each version judges a trace once.
    prompt_version = models.PositiveIntegerField()
    trial = models.BooleanField()  # its labels are shown, and not stored as annotations
    token_budget = models.BigIntegerField(null=True)
    tokens = models.BigIntegerField(default=0)
    created_at = models.DateTimeField(auto_now_add=True)

    @property
    def was_useless(self) -> bool:
        """It ended normally, and no reply held a label."""
        counts = (self.job.result or {}).get("replies", {})
        useful = counts.get(ReplyStatus.ANSWERED) or counts.get(ReplyStatus.PARTIAL)
        return any(counts.values()) and not useful


class Reply(TenantModel):
    run = models.ForeignKey(JudgeRun, models.CASCADE, related_name="replies", db_index=False)
    trace = models.ForeignKey(Trace, models.CASCADE, related_name="+")
    status = models.CharField(max_length=16, choices=[(s.value, s.value) for s in ReplyStatus])
    detail = JSONText(default="")  # what went wrong
    text = JSONText(default="")  # as the model wrote it; kept for trials and faults
    steps = JSONText(default=list)  # for trials: each step's label and reason

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "trace"], name="one_reply")]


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
