"""What a bulk action would do, to be read before it is done."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Count, Q, QuerySet

from annotations.models import Annotation, Assignment, Kind, Purpose, Trace
from annotations.models.queue import HOLDING, ONBOARDING, WAITING
from annotations.reopening import delivered, with_client
from annotations.work.human_work import has_human_work
from annotations.work.known_answers import has_agreed_label, has_answer

Traces = QuerySet[Trace]


@dataclass
class Effects:
    traces: int  # that were chosen
    changes: int | None = None  # at most; None where the action cannot tell beforehand
    # Who loses work, by e-mail address or source name, and on how many traces.
    people: Counter[str] = field(default_factory=Counter)
    reopens_released: int = 0  # traces that the client has, and that would be reopened or set aside


def _holders(assignments: QuerySet[Assignment]) -> Counter[str]:
    return Counter(dict(assignments.values_list("member__user__email").annotate(Count("pk"))))


def _removed(traces: Traces, with_labels: bool) -> Traces:
    return traces if with_labels else traces.exclude(has_human_work())


def removed_from_client(traces: Traces, with_labels: bool = False) -> int:
    return with_client(_removed(traces, with_labels)).count()


def of_removing(traces: Traces, with_labels: bool = False) -> tuple[int, Counter[str]]:
    removed = _removed(traces, with_labels)
    unanswered = Assignment.objects.filter(trace__in=removed, annotation=None)
    answers = Annotation.objects.filter(trace__in=removed, kind__in=(Kind.HUMAN, Kind.ADJUDICATION))
    authors = answers.values_list("source__name").annotate(Count("trace", distinct=True))
    begun = unanswered.filter(Q(draft__isnull=False) | Q(stage__in=HOLDING))
    return removed.count(), Counter(dict(authors)) + _holders(begun)


def _taken(traces: Traces, stages: Any, holder: int | None) -> QuerySet[Assignment]:
    held = Assignment.objects.filter(trace__in=traces, purpose=Purpose.WORK, stage__in=stages)
    return held.filter(member_id=holder) if holder else held


def of_unassigning(traces: Traces, holder: int | None = None) -> tuple[int, Counter[str]]:
    held = _taken(traces, WAITING, holder)
    return held.values("trace").distinct().count(), _holders(held)


def of_reassigning(
    traces: Traces, member: int, holder: int | None = None
) -> tuple[int, Counter[str]]:
    held = _taken(traces, HOLDING, holder).exclude(member_id=member)
    return held.values("trace").distinct().count(), _holders(held)


def _repurposed(traces: Traces, purpose: str) -> Traces:
    others = traces.exclude(purpose=purpose)
    return others if purpose == Purpose.WORK else others.filter(has_answer() | has_agreed_label())


def taken_from_client(traces: Traces, purpose: str) -> int:
    return with_client(_repurposed(traces, purpose)).count()


def of_new_purpose(traces: Traces, purpose: str) -> tuple[int, Counter[str]]:
    changed = _repurposed(traces, purpose)
    held = Assignment.objects.filter(trace__in=changed, stage__in=WAITING, annotation=None)
    return changed.count(), _holders(held) if purpose in ONBOARDING else Counter()


def reopened_by_overlap(traces: Traces, overlap: int) -> int:
    return delivered(traces).filter(votes__lt=overlap).count()
