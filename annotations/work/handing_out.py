"""A lead's ways to move work on locked traces. Each returns how many traces it changed."""

from collections import Counter
from collections.abc import Sequence

from django.db.models import F, QuerySet
from django.utils.translation import gettext as _

from annotations.models import Annotation, Assignment, Kind, Purpose, Rules, Stage, Status, Trace
from annotations.models.queue import HOLDING, PASSED, WAITING
from annotations.work import stages
from annotations.work.eligibility import labeler_in, why_barred
from annotations.work.grading import regrade
from annotations.work.settle import settle
from tenants.errors import Conflict
from tenants.models import Membership


def _work_on(traces: Sequence[Trace]) -> QuerySet[Assignment]:
    return Assignment.objects.filter(trace__in=traces, purpose=Purpose.WORK)


def _already_with(traces: Sequence[Trace], member_pk: int) -> set[int]:
    """The traces that someone holds, has voted on here or in a file, or knows from practice."""
    held = Assignment.objects.filter(
        trace__in=traces,
        member_id=member_pk,
        purpose__in=(Purpose.WORK, Purpose.PRACTICE),
        stage__in=(*HOLDING, Stage.SUBMITTED),
    )
    votes = Annotation.objects.filter(
        trace__in=traces,
        kind=Kind.HUMAN,
        counts=True,
        source__name=Membership.objects.get(pk=member_pk).user.email,
    )
    return {*held.values_list("trace", flat=True), *votes.values_list("trace", flat=True)}


def _refuse_barred_receiver(rules: Rules, member_pk: int) -> None:
    """Assigned work never expires, so it would wait for them while others have nothing to do."""
    member = Membership.objects.get(pk=member_pk)
    if why_barred(member, labeler_in(rules.project_id, member_pk)):
        text = _(
            "%(name)s cannot be given work: they are paused, failed the test or have left. "
            "Choose someone else, or change that on the Quality tab."
        )
        raise Conflict(text % {"name": member.user.email})


def assign(rules: Rules, traces: Sequence[Trace], member_pk: int) -> int:
    """Reserve a free seat of each trace for one person. It does not expire until they begin."""
    _refuse_barred_receiver(rules, member_pk)
    has_it = _already_with(traces, member_pk)
    return _reserve(rules, [t for t in traces if t.seats and t.pk not in has_it], member_pk)


def _reserve(rules: Rules, traces: Sequence[Trace], member_pk: int) -> int:
    earlier = Assignment.objects.filter(trace__in=traces, member_id=member_pk)
    known = set(earlier.values_list("trace_id", flat=True))
    stages.apply_to_all(earlier, stages.REOPEN)  # answers to gold or a test
    stages.apply_to_all(earlier, stages.ASSIGN, purpose=Purpose.WORK, reason="")
    new = {"project": rules.project, "version": rules.version, "stage": stages.ASSIGN.target}
    Assignment.objects.bulk_create(
        Assignment(trace=t, member_id=member_pk, **new) for t in traces if t.pk not in known
    )
    settle(rules, traces)
    return len(traces)


def unassign(rules: Rules, traces: Sequence[Trace], holder_pk: int | None = None) -> int:
    """Take unfinished work away from its holder, or from everyone. They are not served it again."""
    held = _work_on(traces).filter(stage__in=WAITING)
    if holder_pk:
        held = held.filter(member_id=holder_pk)
    pks = set(held.values_list("trace_id", flat=True))
    stages.apply_to_all(held, stages.RELEASE)
    settle(rules, traces)
    return len(pks)


def _still_wanting_their_holders(traces: Sequence[Trace]) -> list[Trace]:
    """On any other trace, the holder would lose a seat that nobody can be given."""
    holders = Counter(_work_on(traces).filter(stage__in=HOLDING).values_list("trace", flat=True))
    return [
        trace
        for trace in traces
        if (trace.status, trace.purpose) == (Status.OPEN, Purpose.WORK)
        and not trace.in_round
        and trace.votes + holders[trace.pk] <= trace.overlap
    ]


def reassign(
    rules: Rules, traces: Sequence[Trace], member_pk: int, holder_pk: int | None = None
) -> int:
    """Move one unfinished seat of each trace to someone who does not have that trace yet."""
    _refuse_barred_receiver(rules, member_pk)
    traces = _still_wanting_their_holders(traces)
    held = _work_on(traces).filter(stage__in=HOLDING)
    held = held.exclude(trace__in=_already_with(traces, member_pk))
    if holder_pk:
        held = held.filter(member_id=holder_pk)
    idlest = held.order_by("trace_id", F("last_active_at").asc(nulls_first=True))
    moved = dict(idlest.distinct("trace_id").values_list("trace_id", "pk"))
    stages.apply_to_all(held.filter(pk__in=moved.values()), stages.RELEASE)
    # Settled in between, a trace that nobody holds could be flagged as skipped by everyone.
    return _reserve(rules, [trace for trace in traces if trace.pk in moved], member_pk)


def raise_overlap(rules: Rules, traces: Sequence[Trace], overlap: int) -> int:
    """Ask for this many votes, in place of an earlier raise, and never fewer than the rules do."""
    decided = Annotation.objects.filter(trace__in=traces, kind=Kind.ADJUDICATION, counts=True)
    closed = set(decided.values_list("trace_id", flat=True))

    def changes(trace: Trace) -> bool:
        usual = rules.overlap_for(trace.draw)
        return max(usual, overlap) != max(usual, trace.least_overlap)

    traces = [t for t in traces if t.purpose == Purpose.WORK and t.pk not in closed and changes(t)]
    Trace.objects.filter(pk__in=[trace.pk for trace in traces]).update(least_overlap=overlap)
    for trace in traces:
        trace.least_overlap = overlap
    settle(rules, traces)
    return len(traces)


def return_to_queue(rules: Rules, traces: Sequence[Trace]) -> int:
    """Clear flags, and let those who skipped or flagged a trace have it again."""
    passed = _work_on(traces).filter(stage__in=PASSED)
    flagged = [trace for trace in traces if trace.flag]
    pks = {*passed.values_list("trace_id", flat=True), *(trace.pk for trace in flagged)}
    stages.apply_to_all(passed, stages.UNDO_SKIP)
    for trace in flagged:
        trace.flag = ""
        regrade(rules, trace)  # the flag had withdrawn its results
    settle(rules, traces)
    return len(pks)
