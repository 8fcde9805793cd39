"""Which trace with a known answer a labeler gets next, if any. The queue asks."""

import random

from django.db.models import Exists, Max, Min, OuterRef, Q, QuerySet

from annotations.models import Annotation, Assignment, Labeler, Purpose, Trace
from annotations.work.known_answers import servable
from tenants.models import TeamMember


def unseen(labeler: Labeler, purpose: str) -> QuerySet[Trace]:
    """Without those that they held, voted on or adjudicated while these were work."""
    held = Assignment.objects.filter(trace=OuterRef("pk"), member_id=labeler.member_id)
    said = Annotation.objects.filter(trace=OuterRef("pk"), source__member_id=labeler.member_id)
    if purpose == Purpose.TEST:  # A retake leaves the earlier answers behind, which never counted.
        said = said.filter(counts=True)
    teams = TeamMember.objects.filter(member_id=labeler.member_id).values("team_id")
    return (
        servable(labeler.project_id, purpose)
        .filter(~Exists(held), ~Exists(said), Q(team=None) | Q(team__in=teams))
        .order_by("pk")
    )


def first_unseen(labeler: Labeler, purpose: str) -> int | None:
    return unseen(labeler, purpose).values_list("pk", flat=True).first()


def count_towards_gold(labeler: Labeler) -> None:
    """Each trace adds the rate on average: the share holds, and the gaps cannot be counted off."""
    rate = labeler.quality.gold_rate
    spread = min(rate, 1 - rate)
    # Bounded, so that work done while no gold could come is not made up for in one run.
    labeler.gold_due = min(labeler.gold_due + random.uniform(rate - spread, rate + spread), 2)


def gold_is_due(labeler: Labeler) -> bool:
    rate = labeler.quality.gold_rate
    return rate > 0 and labeler.gold_due + rate >= 1


def draw_gold(labeler: Labeler) -> int | None:
    """Start at a random place, so that people do not meet the same gold in the same order."""
    # With none left the turn is used up too, or new gold would later come in one run.
    labeler.gold_due -= 1
    labeler.save(update_fields=["gold_due"])
    pool = Trace.objects.filter(project_id=labeler.project_id, purpose=Purpose.GOLD)
    ends = pool.aggregate(low=Min("pk"), high=Max("pk"))
    if ends["low"] is None:
        return None
    start = random.randint(ends["low"], ends["high"])
    pks = unseen(labeler, Purpose.GOLD).values_list("pk", flat=True)
    return pks.filter(pk__gte=start).first() or pks.filter(pk__lt=start).first()
