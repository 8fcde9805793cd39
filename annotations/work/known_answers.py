"""A trace's known answer: its adjudication, else its reference. And how near another comes."""

from django.db.models import Exists, OuterRef, QuerySet

from annotations.models import Annotation, Kind, Revision, Trace
from annotations.models.reading import Reading
from annotations.schemes import Config


def _known() -> QuerySet[Annotation]:
    known = Annotation.objects.filter(kind__in=(Kind.ADJUDICATION, Kind.REFERENCE), counts=True)
    return known.exclude(current__labels=[], current__outcome="")


def has_answer() -> Exists:
    return Exists(_known().filter(trace=OuterRef("pk")))


def servable(project_pk: int, purpose: str) -> QuerySet[Trace]:
    return Trace.objects.filter(has_answer(), project_id=project_pk, purpose=purpose, flag="")


def known_answer(trace: Trace) -> Revision | None:
    """None also while the trace is flagged, since then its answer is in doubt."""
    if trace.flag:
        return None
    known = _known().filter(trace=trace).select_related("current__version")
    found = known.order_by("kind", "-current_id").first()  # "adjudication" sorts first
    return found.current if found else None


def _side_by_side(given: Revision, expected: Revision) -> tuple[Reading, Reading]:
    """Both under the later of their versions, so that no change after them moves a result."""
    version = (given if given.version_id >= expected.version_id else expected).version
    return version.read(given), version.read(expected)


def _picks_first_error(revision: Revision) -> bool:
    scheme = revision.version.config.step_scheme
    return scheme is not None and scheme.mode == "first_error"


def step_matches(given: Revision, expected: Revision) -> list[bool | None]:
    """Labels with the same score match.

    None where the known answer says nothing, or has a label that the labeler was not offered.
    """
    own, right = _side_by_side(given, expected)
    scores = own.scores or [None] * len(right.scores)
    scheme = given.version.config.step_scheme
    offered = scheme.by_value if scheme else {}
    asked = given.version.read(expected).labels
    return [
        score == wanted if label in offered else None
        for score, wanted, label in zip(scores, right.scores, asked, strict=False)
    ]


def score(config: Config, given: Revision, expected: Revision) -> float | None:
    """The share of the known answer's judgements that were matched, if it has any.

    `config` is the one that the labeler answered under.
    """
    marks: list[bool] = []
    if config.step_scheme and (_picks_first_error(given) or _picks_first_error(expected)):
        # One judgement: the other steps' labels only follow from it.
        own, right = _side_by_side(given, expected)
        if right.first_error is not None or (right.scores and None not in right.scores):
            marks.append(own.first_error == right.first_error)
    elif config.step_scheme:
        marks += [match for match in step_matches(given, expected) if match is not None]
    if config.outcome_scheme and expected.outcome:
        marks.append(given.outcome == expected.outcome)
    return sum(marks) / len(marks) if marks else None
