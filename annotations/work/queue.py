"""Handing a labeler their next trace."""

from enum import StrEnum

from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from annotations.models import (
    Assignment,
    Labeler,
    Purpose,
    Qualification,
    Rules,
    Stage,
    Trace,
)
from annotations.models.queue import MOST_PARKED, ONBOARDING, WAITING
from annotations.work import gate, gold, leases, stages
from annotations.work.cursor import has_free_seat, take_seat
from annotations.work.eligibility import is_measured, must_acknowledge, why_barred
from annotations.work.grading import conclude_test
from annotations.work.known_answers import known_answer
from annotations.work.labelers import lock_labeler
from tenants.models import Membership, TeamMember
from tenants.prepared import Select, run, save


class NoWork(StrEnum):
    EMPTY = "empty"
    RESERVED = "reserved"  # others hold what is left; it may come back
    PAUSED = "paused"
    CAPPED = "capped"
    FAILED_TEST = "failed_test"
    UNQUALIFIED = "unqualified"  # a test is required, and none is left for them to take
    WAITING = "waiting"  # for the target to choose more traces
    TARGET_REACHED = "target_reached"
    GUIDELINES = "guidelines"  # they have changed, and must be acknowledged first


def _open_to(member_pk: int) -> Q:
    teams = TeamMember.objects.filter(member_id=member_pk).values("team_id")
    return Q(trace__team=None) | Q(trace__team__in=teams)


_THEIRS = """t.project_id = %(project)s AND t.member_id = %(member)s
    AND t.stage IN ('assigned', 'leased', 'returned', 'parked', 'answered', 'expired')"""
_ANY_LEFT = f"""
    SELECT EXISTS (SELECT FROM annotations_assignment
                   WHERE project_id = %(project)s AND stage = 'leased' AND expires_at <= %(now)s),
           EXISTS (SELECT FROM annotations_assignment t WHERE {_THEIRS})"""
_waiting = Select(
    Assignment,
    f"""{_THEIRS}
       AND (t.stage NOT IN ('assigned', 'expired') OR t.purpose <> 'work' OR (
         SELECT CASE t.stage WHEN 'assigned' THEN status = 'open' ELSE seats > 0 AND (
           team_id IS NULL OR team_id IN (
             SELECT team_id FROM tenants_teammember WHERE member_id = %(member)s)) END
         FROM annotations_trace WHERE id = t.trace_id))
       ORDER BY array_position(
           '{{parked,leased,answered,returned,expired,assigned}}', t.stage::text),
         (SELECT rank FROM annotations_trace WHERE id = t.trace_id), t.id
       LIMIT {MOST_PARKED + 5}""",
)
_whole_trace = Select(Trace, "t.id = %(pk)s", ["body"])


def next_assignment(
    rules: Rules, member: Membership, labeler: Labeler | None = None, *, on_page: bool = False
) -> Assignment | NoWork:
    """Their open trace, else an answered one or rework, else practice or the test, else more work.

    Pass `labeler` if it is locked already, and `on_page` unless a script is asking.
    """
    labeler = labeler or lock_labeler(rules.project, member)
    if labeler.paused:
        return NoWork.PAUSED
    if must_acknowledge(labeler.quality, member, on_page=on_page):
        return NoWork.GUIDELINES
    unfinished = _unfinished(rules, member)
    waiting = [one for one in unfinished if one.stage != Stage.PARKED]
    while waiting and waiting[0].stage == Stage.ANSWERED:
        answered = waiting.pop(0)
        if not why_barred(member, labeler, answered.purpose) and _resume(rules, labeler, answered):
            return answered
    is_begun = waiting and waiting[0].stage in (Stage.LEASED, Stage.RETURNED)
    if is_begun and not why_barred(member, labeler, waiting[0].purpose):
        if waiting[0].guidelines_id != labeler.quality.guidelines_id:
            waiting[0].guidelines_id = labeler.quality.guidelines_id
            save(waiting[0], "guidelines")
        return waiting[0]
    if is_measured(member) and (first := _onboarding(rules, labeler)):
        return first
    parked = sum(one.stage == Stage.PARKED and one.purpose not in ONBOARDING for one in unfinished)
    if is_capped(rules, labeler, parked):
        return NoWork.CAPPED
    return _more_work(rules, member, labeler, waiting)


def _unfinished(rules: Rules, member: Membership) -> list[Assignment]:
    """Once leases that ran out have ended. After a submit there is usually neither kind."""
    who = {"project": rules.project_id, "member": member.pk}
    [(any_overdue, any_waiting)] = run(_ANY_LEFT, who | {"now": timezone.now()})
    if any_overdue:
        leases.expire_leases(rules)
    return _waiting(**who) if any_waiting else []


def is_capped(rules: Rules, labeler: Labeler, unfinished: int = 0) -> bool:
    cap = rules.cap if labeler.cap is None else labeler.cap
    return cap is not None and labeler.submitted + unfinished >= cap


def _onboarding(rules: Rules, labeler: Labeler) -> Assignment | NoWork | None:
    quality = labeler.quality
    if quality.serve_practice and (trace_pk := gold.first_unseen(labeler, Purpose.PRACTICE)):
        return _lease(rules, labeler, trace_pk, Purpose.PRACTICE)
    if not quality.require_test:
        return None
    if labeler.qualification == Qualification.UNTESTED:
        if trace_pk := gold.first_unseen(labeler, Purpose.TEST):
            return _lease(rules, labeler, trace_pk, Purpose.TEST)
        conclude_test(rules, labeler)
    barred: dict[str, NoWork] = {
        Qualification.UNTESTED: NoWork.UNQUALIFIED,
        Qualification.FAILED: NoWork.FAILED_TEST,
    }
    return barred.get(labeler.qualification)


def _more_work(
    rules: Rules, member: Membership, labeler: Labeler, waiting: list[Assignment]
) -> Assignment | NoWork:
    who = (rules.org_id, rules.project_id, member.pk, bool(rules.gate))
    assigned = [assignment for assignment in waiting if assignment.stage == Stage.ASSIGNED]
    for assignment in waiting:
        if assignment.stage == Stage.EXPIRED and _resume(rules, labeler, assignment):
            return assignment
    # Gold goes only between real work: alone at the end it would be known, and paid for nothing.
    if (
        gold.gold_is_due(labeler)
        and is_measured(member)
        and (assigned or has_free_seat(*who))
        and (trace_pk := gold.draw_gold(labeler))
    ):
        return _lease(rules, labeler, trace_pk, Purpose.GOLD)
    for assignment in assigned:
        if _resume(rules, labeler, assignment):
            return assignment
    if trace_pk := take_seat(*who):
        return _lease(rules, labeler, trace_pk, Purpose.WORK)
    if rules.gate:
        return _behind_gate(rules)
    # A seat that is still free was locked just now: asking again may bring it.
    is_left = assigned or _held_by_others(rules, member) or has_free_seat(*who)
    return NoWork.RESERVED if is_left else NoWork.EMPTY


def _behind_gate(rules: Rules) -> NoWork:
    if gate.has_changes(rules.project_id):
        gate.start_update(rules)
        return NoWork.WAITING
    # Read again: the target may have reopened the queue since this request began.
    return NoWork(Rules.objects.values_list("gate", flat=True).get(pk=rules.pk) or NoWork.WAITING)


def _lease(rules: Rules, labeler: Labeler, trace_pk: int, purpose: str) -> Assignment:
    trace = _whole_trace(pk=trace_pk)[0]
    assignment = Assignment(
        project=rules.project, member_id=labeler.member_id, version=rules.version
    )
    if purpose == Purpose.WORK and trace.purpose_set_at:  # They may have answered it as gold.
        earlier = Assignment.objects.filter(trace=trace, member_id=labeler.member_id)
        stages.apply_to_all(earlier, stages.REOPEN)
        assignment = earlier.first() or assignment
    assignment.trace, assignment.purpose = trace, purpose
    assignment.guidelines_id = labeler.quality.guidelines_id
    assignment.last_active_at = timezone.now()
    leases.start(rules, assignment, trace)
    save(assignment)
    return assignment


def _resume(rules: Rules, labeler: Labeler, assignment: Assignment) -> bool:
    free = Trace.objects.select_for_update(no_key=True, skip_locked=True)
    trace = free.filter(pk=assignment.trace_id).first()
    if trace is None:
        return False
    assignment.refresh_from_db()
    if assignment.stage not in WAITING:
        return False
    if not _still_wanted(trace, assignment):
        stages.apply(assignment, stages.RELEASE)
        assignment.save()
        return False
    if assignment.stage == Stage.ASSIGNED and assignment.draft is None:
        assignment.version = rules.version
    if not leases.renew(rules, trace, assignment):
        return False
    assignment.guidelines_id = labeler.quality.guidelines_id
    assignment.last_active_at = timezone.now()
    assignment.save()
    return True


def _still_wanted(trace: Trace, assignment: Assignment) -> bool:
    return assignment.purpose == Purpose.WORK or known_answer(trace) is not None


def _held_by_others(rules: Rules, member: Membership) -> bool:
    mine = Assignment.objects.filter(member=member, trace=OuterRef("trace"))
    return (
        Assignment.objects.filter(
            project_id=rules.project_id, stage=Stage.LEASED, purpose=Purpose.WORK
        )
        .filter(_open_to(member.pk))
        .exclude(Exists(mine.exclude(stage=Stage.EXPIRED)))
        .exists()
    )
