"""A trace's known answer: its adjudication, else its reference. And how near another comes."""

from django.db.models import Exists, OuterRef, Q, QuerySet

from annotations.models import Annotation, Kind, Origin, Revision, Trace
from annotations.models.reading import Reading
from annotations.schemes import Config, StoredAnswer
from annotations.schemes.config import Verdict


def _known() -> QuerySet[Annotation]:
    known = Annotation.objects.filter(kind__in=(Kind.ADJUDICATION, Kind.REFERENCE), counts=True)
    return known.exclude(current__labels=[], current__outcome="")


def has_answer() -> Exists:
    return Exists(_known().filter(trace=OuterRef("pk")))


def has_agreed_label() -> Q:
    """One that could serve as a known answer: edits alone are not scored."""
    return Q(origin=Origin.AGREED) & ~Q(final__labels=[], final__outcome="")


def servable(project_pk: int, purpose: str) -> QuerySet[Trace]:
    return Trace.objects.filter(has_answer(), project_id=project_pk, purpose=purpose, flag="")


def known_answer(trace: Trace) -> Revision | None:
    """None also while the trace is flagged, since then its answer is in doubt."""
    if trace.flag:
        return None
    known = _known().filter(trace=trace).select_related("current__version")
    found = known.order_by("kind", "-current_id").first()  # "adjudication" sorts first
    return found.current if found else None


def _side_by_side(given: Revision, expected: Revision) -> tuple[Verdict, Verdict]:
    """Both as the labeler was asked, so that no later change moves a result.

    From their contents: a revision's columns hold whichever scheme came first in its version.
    """
    own, right = given.version.read(given), given.version.read(expected)
    return own.config.verdict(own.content), own.config.verdict(_asked_for(right))


def _asked_for(reading: Reading) -> StoredAnswer:
    names = {scheme.name for scheme in reading.config.schemes}
    return {name: part for name, part in reading.content.items() if name in names}


def _picks_first_error(revision: Revision) -> bool:
    scheme = revision.version.config.step_scheme
    return scheme is not None and scheme.mode == "first_error"


def step_matches(given: Revision, expected: Revision) -> list[bool | None]:
    """Labels with the same score match.

    None where the known answer says nothing, or has a label that the labeler was not offered.
    """
    return _step_matches(given, *_side_by_side(given, expected))


def _step_matches(given: Revision, own: Verdict, right: Verdict) -> list[bool | None]:
    scores = own.scores or [None] * len(right.scores)
    scheme = given.version.config.step_scheme
    offered = scheme.by_value if scheme else {}
    return [
        score == wanted if label in offered else None
        for score, wanted, label in zip(scores, right.scores, right.values, strict=False)
    ]


def score(config: Config, given: Revision, expected: Revision) -> float | None:
    """The share of the known answer's judgements that were matched, if it has any.

    `config` is the one that the labeler answered under.
    """
    marks: list[bool] = []
    own, right = _side_by_side(given, expected)
    if config.step_scheme and (_picks_first_error(given) or _picks_first_error(expected)):
        # One judgement: the other steps' labels only follow from it.
        if right.first_error is not None or (right.scores and None not in right.scores):
            marks.append(own.first_error == right.first_error)
    elif config.step_scheme:
        marks += [match for match in _step_matches(given, own, right) if match is not None]
    if config.outcome_scheme and right.outcome:
        marks.append(own.outcome == right.outcome)
    return sum(marks) / len(marks) if marks else None
