"""Who said what about a trace. An answer is revised, never overwritten."""

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils.translation import gettext_lazy as _

from annotations.models.rules import SchemeVersion
from annotations.models.traces import Trace
from tenants.constraints import ImmutableButForRemoval
from tenants.fields import JSONText
from tenants.models import Membership, Project, TenantModel

# The models that the platform fits to people's labels: that of triage, and that of a target.
PANELS = PANEL, TARGET_PANEL = ("panel", "target panel")


class Kind(models.TextChoices):
    HUMAN = "human", _("Human")
    MODEL = "model", _("Model")
    REFERENCE = "reference", _("Reference")
    ADJUDICATION = "adjudication", _("Adjudication")
    # The agreed label where it equals no single vote, as a per-step majority may.
    CONSENSUS = "consensus", _("Consensus")


class Source(TenantModel):
    project = models.ForeignKey(Project, models.CASCADE, related_name="sources", db_index=False)
    kind = models.CharField(max_length=16, choices=Kind.choices)
    name = models.CharField(max_length=254)  # a member's is their e-mail address
    member = models.ForeignKey(Membership, models.PROTECT, null=True, related_name="sources")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "kind", "name"], name="one_source_name")
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def pseudonym(self) -> str:
        """The name for those who may not know who labeled. Models keep theirs."""
        prefixes: dict[str, str] = {Kind.HUMAN: "labeler", Kind.ADJUDICATION: "reviewer"}
        prefix = prefixes.get(self.kind)
        return f"{prefix}-{self.pk}" if prefix else self.name


class Annotation(TenantModel):
    trace = models.ForeignKey(Trace, models.CASCADE, related_name="annotations", db_index=False)
    source = models.ForeignKey(Source, models.CASCADE, related_name="annotations", db_index=False)
    kind = models.CharField(max_length=16, choices=Kind.choices)  # the source's
    # False for late work, answers to gold, voided votes, and a reopened adjudication.
    counts = models.BooleanField(default=True)
    voiding = models.ForeignKey(
        "annotations.Voiding",
        models.SET_NULL,
        null=True,
        related_name="annotations",
        db_index=False,
    )
    was_vote = models.BooleanField(db_default=False)  # it counted until it was voided
    current = models.ForeignKey("annotations.Revision", models.DO_NOTHING, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["trace", "source"], name="one_annotation_per_source")
        ]
        indexes = [
            models.Index(fields=["source", "trace"], name="annotation_source"),
            models.Index(
                fields=["voiding", "trace"],
                condition=models.Q(voiding__isnull=False),
                name="annotation_voided",
            ),
        ]


class Revision(TenantModel):
    annotation = models.ForeignKey(Annotation, models.CASCADE, related_name="revisions")
    version = models.ForeignKey(SchemeVersion, models.PROTECT, related_name="+", db_index=False)
    content = JSONText()  # a `StoredAnswer` in its version's names: see `Rules.read`
    author = models.ForeignKey(
        Membership, models.PROTECT, null=True, related_name="+", db_index=False
    )
    reason = JSONText(default="")
    suggestion_shown = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    # The step labels, null where unrated, so that figures need not read `content`.
    labels = ArrayField(models.TextField(null=True))
    scores = ArrayField(models.FloatField(null=True))
    polarities = ArrayField(models.SmallIntegerField(null=True))
    first_error = models.IntegerField(null=True)
    outcome = models.TextField(blank=True)
    has_edits = models.BooleanField(default=False)

    class Meta:
        constraints = [ImmutableButForRemoval(name="revision_immutable", columns="content,reason")]
