"""The filters of the search line. To add one, add it to `KEYS`; sorting is in `sorting`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.functional import Promise
from django.utils.translation import gettext_lazy as _

from annotations.models import Annotation, Assignment, Kind, Purpose, Stage, Status
from annotations.models.queue import HOLDING
from annotations.released import batches_for
from annotations.search import label_filters as labels
from annotations.search.line import Term
from annotations.search.metadata_filter import has_metadata
from annotations.search.score_filter import has_score, model_names
from annotations.search.values import choices, numbers, yes_or_no
from annotations.search.viewer import Viewer
from tenants.models import Team
from tenants.roles import ANYONE, BROWSE, LABEL, MANAGE, REVIEW, Roles
from tenants.selectors import members_of, people_in

Condition = Callable[[Viewer, Term], Q]
Names = Callable[[Viewer], Iterable[str]]


@dataclass(frozen=True)
class Key:
    help: str | Promise
    roles: Roles
    condition: Condition
    values: Names = lambda viewer: ()  # to complete and to put in menus
    compares: bool = False  # it takes <, > and ranges
    of: Names | None = None  # it takes a name after a dot, such as these
    ground_truth: bool = False  # labelers get it where the project shows them the ground truth


def _text(field: str) -> Condition:
    return lambda viewer, term: Q(**{f"{field}__in": term.values})


def _number(help: str | Promise, roles: Roles, field: str) -> Key:
    return Key(help, roles, lambda viewer, term: numbers(term, field), compares=True)


def _choice(help: str | Promise, roles: Roles, field: str, names: Names) -> Key:
    def condition(viewer: Viewer, term: Term) -> Q:
        if term.values == ("*",) and not term.quoted:
            return Q(**{f"{field}__isnull": False})
        return Q(**{f"{field}__in": choices(term, list(names(viewer)))})

    return Key(help, roles, condition, names)


def _names(rows: Callable[[Viewer], QuerySet]) -> Names:
    return lambda viewer: rows(viewer).order_by("name").values_list("name", flat=True)


def _assigned(*conditions: Q, **fields: object) -> Q:
    return Q(Exists(Assignment.objects.filter(*conditions, trace=OuterRef("pk"), **fields)))


def _labelers(viewer: Viewer) -> Iterable[str]:
    people = members_of(viewer.project).filter(role__in=LABEL).order_by("user__email")
    return people.values_list("user__email", flat=True)


def _holder(viewer: Viewer, term: Term) -> Q:
    if term.values == ("*",):
        return _assigned(stage__in=HOLDING)
    everyone = list(people_in(viewer.project.org_id).values_list("user__email", flat=True))
    return _assigned(stage__in=HOLDING, member__user__email__in=choices(term, everyone))


def _labeler(viewer: Viewer, term: Term) -> Q:
    names = choices(term, [*labels.source_names(viewer, Kind.HUMAN), *_labelers(viewer)])
    theirs = Annotation.objects.filter(kind=Kind.HUMAN)
    return Q(Exists(theirs.filter(trace=OuterRef("pk"), source__name__in=names)))


def _guidelines(viewer: Viewer, term: Term) -> Q:
    return _assigned(numbers(term, "guidelines__number"), annotation__isnull=False)


KEYS: dict[str, Key] = {
    "id": Key(_("The trace's id"), ANYONE, _text("external_id")),
    "task": Key(_("The task's id"), ANYONE, _text("task_id")),
    "model": Key(_("The agent's model"), ANYONE, _text("agent_model")),
    "steps": _number(_("The number of steps"), ANYONE, "total_steps"),
    "tool": Key(
        _("A tool that was called"), ANYONE, lambda viewer, term: Q(tools__overlap=[*term.values])
    ),
    "failed": Key(
        _("Whether a call failed"),
        ANYONE,
        lambda viewer, term: yes_or_no(term, Q(failed_calls__gt=0)),
        lambda viewer: ("true", "false"),
    ),
    "reward": Key(
        _("The reward"),
        BROWSE,
        lambda viewer, term: numbers(term, "reward"),
        compares=True,
        ground_truth=True,
    ),
    "meta": Key(_("A metadata field"), BROWSE, has_metadata, compares=True, of=lambda viewer: ()),
    "status": _choice(_("The status"), BROWSE, "status", lambda viewer: Status.values),
    "batch": _choice(
        _("The batch"),
        BROWSE,
        "batch__name",
        _names(lambda viewer: batches_for(viewer.member, viewer.project)),
    ),
    "priority": _number(_("The priority"), BROWSE, "priority"),
    "votes": _number(_("The number of votes"), BROWSE, "votes"),
    "label": Key(
        _("A step label or the outcome"),
        BROWSE,
        labels.label,
        labels.label_names,
        of=labels.source_names,
    ),
    "category": Key(
        _("An error category"),
        BROWSE,
        labels.category,
        labels.category_names,
        of=labels.source_names,
    ),
    "first_error": Key(
        _("The step of the first error, or none"),
        BROWSE,
        labels.first_error,
        lambda viewer: ("none",),
        compares=True,
        of=labels.source_names,
    ),
    "judge": Key(
        _("What a judge said"),
        REVIEW,
        labels.judge,
        lambda viewer: (*labels.VERDICTS, *labels.label_names(viewer)),
        of=lambda viewer: labels.source_names(viewer, Kind.MODEL),
    ),
    "disagree": Key(
        _("Two sources that disagree"),
        REVIEW,
        labels.disagree,
        lambda viewer: (labels.FINAL, *labels.source_names(viewer)),
    ),
    "score": Key(
        _("A reward model's lowest step score"), REVIEW, has_score, compares=True, of=model_names
    ),
    "labeler": Key(
        _("Who labeled it"),
        MANAGE,
        _labeler,
        lambda viewer: labels.source_names(viewer, Kind.HUMAN),
    ),
    "holder": Key(_("Who holds it now"), MANAGE, _holder, _labelers),
    "guidelines": Key(
        _("The version of the guidelines that a labeler saw"), MANAGE, _guidelines, compares=True
    ),
    "purpose": _choice(
        _("Work, gold, practice or test"), MANAGE, "purpose", lambda viewer: Purpose.values
    ),
    "team": _choice(_("The team"), MANAGE, "team__name", _names(lambda viewer: Team.objects.all())),
    "skipped": Key(
        _("Whether someone skipped it"),
        MANAGE,
        lambda viewer, term: yes_or_no(term, _assigned(stage=Stage.SKIPPED)),
        lambda viewer: ("true", "false"),
    ),
    "import": _number(_("The number of its import job"), MANAGE, "imported_by_id"),
}


def keys_for(viewer: Viewer) -> dict[str, Key]:
    return {name: key for name, key in KEYS.items() if viewer.may(key.roles, key.ground_truth)}
