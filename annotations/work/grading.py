"""What follows from a submit: a score, the end of the test, a pause, or a review."""

import random
from collections.abc import Sequence
from statistics import fmean

from django.db.models import Avg, Q, Value
from django.db.models.functions import Coalesce

from annotations.models import (
    Assignment,
    Decision,
    GoldResult,
    Labeler,
    Pause,
    Purpose,
    Qualification,
    Review,
    Revision,
    Rules,
    Stage,
    Trace,
)
from annotations.models.queue import PASSED
from annotations.work.gold import first_unseen
from annotations.work.known_answers import known_answer, score
from annotations.work.leases import set_aside
from tenants import audit

# A pause looks at this many results, so that a good first month cannot hide a bad week.
RECENT_GOLD = 50
_ROUNDING = 1e-9  # a mean of exactly the mark is not below it


def grade(rules: Rules, labeler: Labeler, assignment: Assignment, revision_pk: int) -> None:
    """Keep one result per assignment, for its latest answer."""
    _store(assignment, Revision.objects.get(pk=revision_pk), known_answer(assignment.trace))
    if assignment.purpose == Purpose.GOLD:
        _pause_if_inaccurate(rules, labeler)
    elif assignment.purpose == Purpose.TEST:
        conclude_test(rules, labeler)


def _store(assignment: Assignment, given: Revision, expected: Revision | None) -> None:
    mark = score(assignment.version.config, given, expected) if expected else None
    if mark is None or expected is None or assignment.finished_at is None:
        GoldResult.objects.filter(assignment=assignment).delete()
        return
    GoldResult.objects.update_or_create(
        assignment=assignment,
        project_id=assignment.project_id,
        member_id=assignment.member_id,
        purpose=assignment.purpose,
        defaults={"expected": expected, "score": mark, "created_at": assignment.finished_at},
    )


def regrade(rules: Rules, trace: Trace) -> None:
    """After a locked trace's known answer changed. Pauses and test results stand."""
    if trace.purpose == Purpose.WORK:
        return
    expected = known_answer(trace)
    answered = trace.assignments.filter(stage=Stage.SUBMITTED).exclude(purpose=Purpose.WORK)
    for assignment in answered.select_related("annotation__current", "version"):
        if assignment.annotation:
            _store(assignment, assignment.annotation.current, expected)


def regrade_all(rules: Rules, traces: Sequence[Trace]) -> None:
    """As `regrade`, in one query if nobody has answered any of them."""
    known = {trace.pk: trace for trace in traces if trace.purpose != Purpose.WORK}
    answered = Assignment.objects.filter(trace__in=known, stage=Stage.SUBMITTED)
    for pk in answered.exclude(purpose=Purpose.WORK).values_list("trace", flat=True).distinct():
        regrade(rules, known[pk])


def _recent_scores(labeler: Labeler) -> list[float]:
    results = GoldResult.objects.filter(
        project_id=labeler.project_id, member_id=labeler.member_id, purpose=Purpose.GOLD
    )
    if labeler.resumed_at:
        results = results.filter(created_at__gt=labeler.resumed_at)
    recent = max(RECENT_GOLD, labeler.quality.min_gold)
    return list(results.order_by("-pk").values_list("score", flat=True)[:recent])


def _is_inaccurate(labeler: Labeler, scores: list[float]) -> bool:
    return fmean(scores) + _ROUNDING < labeler.quality.min_accuracy


def _pause_if_inaccurate(rules: Rules, labeler: Labeler) -> None:
    if labeler.paused or not labeler.quality.min_accuracy:
        return
    scores = _recent_scores(labeler)
    if len(scores) < labeler.quality.min_gold or not _is_inaccurate(labeler, scores):
        return
    labeler.pause, labeler.pause_note = Pause.ACCURACY, ""
    labeler.save(update_fields=["pause", "pause_note"])
    set_aside(rules, labeler.member_id, wait=False)
    details = {"labeler": labeler.source.name, "accuracy": round(fmean(scores), 3)}
    audit.record(None, "labeler.paused", rules.project, **details)


def lift_unfounded_verdicts(rules: Rules) -> None:
    """After all results were graded again: end the pauses and failed tests that they now refute."""
    barred = Q(pause=Pause.ACCURACY) | Q(qualification=Qualification.FAILED)
    found = Labeler.objects.filter(barred, project_id=rules.project_id).order_by("pk")
    for labeler in found.select_for_update(no_key=True):
        who = {"labeler": labeler.source.name}
        scores = _recent_scores(labeler) if labeler.pause == Pause.ACCURACY else []
        if scores and labeler.quality.min_accuracy and not _is_inaccurate(labeler, scores):
            labeler.pause = ""
            audit.record(None, "labeler.resumed", rules.project, **who)
        mean = _test_score(labeler) if labeler.qualification == Qualification.FAILED else None
        if mean and mean > (labeler.test_score or 0) + _ROUNDING:
            labeler.test_score = mean
            if mean + _ROUNDING >= labeler.quality.pass_mark:
                labeler.qualification = Qualification.PASSED
                audit.record(None, "labeler.qualified", rules.project, **who)
        labeler.save(update_fields=["pause", "qualification", "test_score"])


def _test_score(labeler: Labeler) -> float | None:
    """None while they have a test trace open. One that they skipped or flagged scores 0."""
    taken = Assignment.objects.filter(
        project_id=labeler.project_id, member_id=labeler.member_id, purpose=Purpose.TEST
    )
    if taken.filter(stage=Stage.LEASED).exists():
        return None
    marked = taken.filter(result__isnull=False) | taken.filter(stage__in=PASSED)
    return marked.aggregate(mean=Avg(Coalesce("result__score", Value(0.0))))["mean"]


def conclude_test(rules: Rules, labeler: Labeler) -> None:
    """Once no test trace is left for them."""
    if labeler.qualification != Qualification.UNTESTED or first_unseen(labeler, Purpose.TEST):
        return
    if (mean := _test_score(labeler)) is not None:
        passed = mean + _ROUNDING >= labeler.quality.pass_mark
        labeler.qualification = Qualification.PASSED if passed else Qualification.FAILED
        labeler.test_score = mean
        labeler.save(update_fields=["qualification", "test_score"])
        if not passed:
            set_aside(rules, labeler.member_id, wait=False)


def sample_for_review(labeler: Labeler, assignment: Assignment, *, is_rework: bool) -> None:
    if is_rework or random.random() < labeler.quality.review_rate:
        Review.objects.get_or_create(
            assignment=assignment,
            decision=Decision.PENDING,
            defaults={"project_id": labeler.project_id, "member_id": labeler.member_id},
        )
