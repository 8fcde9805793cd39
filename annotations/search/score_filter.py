"""Filtering and sorting by a trace's lowest step score."""

from collections.abc import Iterable
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery
from django.utils.translation import gettext as _

from annotations.models import RewardModel, StepScores
from annotations.search.line import Term, problem
from annotations.search.values import numbers
from annotations.search.viewer import Viewer


def model_names(viewer: Viewer) -> Iterable[str]:
    models = RewardModel.objects.filter(project=viewer.project).order_by("-pk")
    return models.values_list("name", flat=True)


def _scores(viewer: Viewer, name: str) -> QuerySet[StepScores]:
    """Without a name, those of the newest reward model that has any."""
    known = list(model_names(viewer))
    if not known or (name and name not in known):
        text = _("This project has no reward model “%s”.") % name
        raise problem(text if name else _("This project has no reward model."))
    own = StepScores.objects.filter(trace=OuterRef("pk"), lowest__isnull=False)
    return own.filter(reward_model__name=name or _newest_with_scores(viewer) or known[0])


def _newest_with_scores(viewer: Viewer) -> str | None:
    has_scores = Exists(StepScores.objects.filter(reward_model=OuterRef("pk")))
    models = RewardModel.objects.filter(has_scores, project=viewer.project)
    return models.order_by("-pk").values_list("name", flat=True).first()


def has_score(viewer: Viewer, term: Term) -> Q:
    scores = _scores(viewer, term.of)
    found = Q(Exists(scores.filter(numbers(term, "lowest"))))
    return found | ~Q(Exists(scores)) if "none" in map(str.lower, term.values) else found


def lowest_score(viewer: Viewer, name: str) -> list[Any]:
    return [Subquery(_scores(viewer, name).values("lowest"))]
