"""A trace's known answer: its adjudication, else its reference. And how near another comes."""

from django.db.models import Exists, OuterRef, QuerySet

from annotations.models import Annotation, Kind, Revision, Trace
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


def step_matches(given: Revision, expected: Revision) -> list[bool | None]:
    """By score, which survives the renaming of a label. None where the answer says nothing."""
    scores = given.scores or [None] * len(expected.scores)
    return [
        None if right is None else own == right
        for own, right in zip(scores, expected.scores, strict=False)
    ]


def score(config: Config, given: Revision, expected: Revision) -> float | None:
    """The share of the known answer's judgements that were matched, if it has any."""
    marks: list[bool] = []
    if config.step_scheme and config.step_scheme.mode == "first_error":
        # One judgement: the other steps' labels only follow from it.
        if expected.first_error is not None or (expected.scores and None not in expected.scores):
            marks.append(given.first_error == expected.first_error)
    elif config.step_scheme:
        marks += [match for match in step_matches(given, expected) if match is not None]
    if config.outcome_scheme and expected.outcome:
        marks.append(given.outcome == expected.outcome)
    return sum(marks) / len(marks) if marks else None
