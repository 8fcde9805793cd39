"""How a project is labeled: its schemes, and the rules for handing out and settling traces."""

from datetime import datetime
from functools import lru_cache
from typing import TYPE_CHECKING

from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.functions import RandomUUID
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

from annotations.models.reading import Reading
from annotations.redacting import patterns
from annotations.redacting.redactor import Redactor
from annotations.redacting.removed import Removed
from annotations.redacting.spans import KINDS
from annotations.schemes import Config, History, parse_config
from tenants.constraints import Immutable
from tenants.fields import JSONText
from tenants.models import Membership, Project, TenantModel

if TYPE_CHECKING:
    from annotations.models.labels import Revision

MAX_OVERLAP = 50
_parse = lru_cache(maxsize=256)(parse_config)


def between(low: float, high: float) -> list[MinValueValidator | MaxValueValidator]:
    return [MinValueValidator(low), MaxValueValidator(high)]


def usable_patterns(given: list[str]) -> None:
    if len(given) > patterns.MAX_PATTERNS:
        raise ValidationError(_("A project can have %s patterns.") % patterns.MAX_PATTERNS)
    if faults := list(filter(None, map(patterns.fault_of, given))):
        raise ValidationError(faults)


class SchemeVersion(TenantModel):
    project = models.ForeignKey(Project, models.CASCADE, related_name="versions", db_index=False)
    number = models.PositiveIntegerField()
    text = models.TextField()
    created_by = models.ForeignKey(Membership, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "number"], name="one_version_number"),
            Immutable(name="scheme_version_immutable"),
        ]

    @property
    def config(self) -> Config:
        return _parse(self.text)

    @property
    def history(self) -> History:
        """This version and those before it, by `pk`."""
        return _history(self.project_id, self.pk, self.number, self.text, self.created_at)

    def read(self, revision: "Revision") -> Reading:
        """A revision of any version, older or newer, under this version's names and scores."""
        newest = revision.version if revision.version_id > self.pk else self
        return Reading(revision, newest.history.carrier(revision.version_id, self.pk))


@lru_cache(maxsize=256)
def _history(project_pk: int, pk: int, number: int, text: str, created_at: datetime) -> History:
    """Versions never change, so a process reads each history once. A `pk` alone could recur."""
    earlier = SchemeVersion.objects.filter(project_id=project_pk, number__lt=number)
    texts = dict(earlier.order_by("number").values_list("pk", "text")) if number > 1 else {}
    assert len(texts) == number - 1, "a history is read inside its tenant"
    return History(texts | {pk: text})


class Consensus(models.TextChoices):
    UNANIMOUS = "unanimous", _("All votes must agree")
    MAJORITY = "majority", _("The majority decides each step")
    AGREE = "agree", _("Add labelers until enough of them agree")


class Gate(models.TextChoices):
    """While a project has a target, its queue serves only the traces at the front."""

    WAITING = "waiting"
    REACHED = "target_reached"


class ClientsSee(models.TextChoices):
    EVERYTHING = "everything", _("All work, as it is done")
    RELEASED = "released", _("Only released batches")


class Rules(TenantModel):
    project = models.OneToOneField(Project, models.CASCADE, related_name="rules")
    version = models.ForeignKey(SchemeVersion, models.PROTECT, related_name="+")

    overlap = models.PositiveSmallIntegerField(
        _("Labelers per trace"), default=1, validators=between(1, MAX_OVERLAP)
    )
    overlap_share = models.FloatField(
        _("Share of traces with overlap"),
        default=1,
        validators=between(0, 1),
        help_text=_("From 0 to 1. The other traces get one labeler."),
    )
    consensus = models.CharField(
        _("When votes differ"),
        max_length=16,
        choices=Consensus.choices,
        default=Consensus.UNANIMOUS,
    )
    agree = models.PositiveSmallIntegerField(
        _("Votes that must agree"),
        default=2,
        validators=between(2, MAX_OVERLAP),
        help_text=_("Only when labelers are added."),
    )
    max_overlap = models.PositiveSmallIntegerField(
        _("Most labelers per trace"),
        default=3,
        validators=between(2, MAX_OVERLAP),
        help_text=_("Only when labelers are added."),
    )
    adjudicate_edits = models.BooleanField(_("Differing edits are a dispute"), default=False)
    anonymous = models.BooleanField(_("Hide labelers' names from reviewers"), default=False)
    lease_seconds = models.PositiveIntegerField(
        _("Lease in seconds"),
        default=1800,
        validators=between(1, 7 * 86400),
        help_text=_("How long a trace stays reserved without activity."),
    )
    cap = models.PositiveIntegerField(
        _("Most traces per person"), null=True, blank=True, validators=between(0, 10**9)
    )
    show_ground_truth = models.BooleanField(_("Labelers see the ground truth"), default=False)
    clients_see = models.CharField(
        _("Clients see"),
        max_length=16,
        choices=ClientsSee.choices,
        default=ClientsSee.EVERYTHING,
        db_default="everything",
    )

    otlp_idle_seconds = models.PositiveIntegerField(
        _("Store a trace after this many seconds without a span"),
        default=60,
        db_default=60,
        validators=between(0, 86400),
        help_text=_("Choose more than your agent's slowest step takes."),
    )
    otlp_join_turns = models.BooleanField(
        _("Join the turns of a conversation into one trace"),
        default=False,
        db_default=False,
        help_text=_("Turns belong together if they share session.id or gen_ai.conversation.id."),
    )

    redact = ArrayField(
        models.CharField(max_length=16, choices=list(KINDS.items())),
        default=list,
        db_default=[],
        blank=True,
        help_text=_("What is replaced with placeholders before a trace is stored."),
    )
    redact_patterns = ArrayField(
        models.TextField(),
        default=list,
        db_default=[],
        blank=True,
        validators=[usable_patterns],
        help_text=_("Regular expressions in RE2's syntax, whose matches are replaced too."),
    )
    # Each is the `job` that last removed it and a `Removed`, from which it cannot be read.
    removed_values = JSONText(null=True, blank=True, editable=False)

    suggestion_source = models.ForeignKey(
        "annotations.Source", models.SET_NULL, null=True, related_name="+"
    )
    blind_share = models.FloatField(default=0.2, validators=between(0, 1))
    gate = models.CharField(max_length=16, choices=Gate.choices, blank=True, default="")

    # Keys the hashes of the project's words in the search index, and its placeholders.
    search_key = models.UUIDField(db_default=RandomUUID(), editable=False)

    @property
    def config(self) -> Config:
        return self.version.config

    @property
    def redactor(self) -> Redactor:
        removed = [Removed(*entry["value"]) for entry in self.removed_values or ()]
        if not (self.redact or self.redact_patterns or removed):
            return Redactor()
        return Redactor(self.search_key.bytes, self.redact, self.redact_patterns, removed)

    def read(self, revision: "Revision") -> Reading:
        """The way to read a stored answer: under the configuration that is in use now."""
        return self.version.read(revision)

    def overlap_for(self, draw: float) -> int:
        return self.overlap if draw < self.overlap_share else 1
