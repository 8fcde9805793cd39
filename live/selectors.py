from django.db.models import Count, F, QuerySet, Sum

from live.models import WAITING, Arrival, ArrivalRule, Outcome
from tenants.models import Project

STATES = ("waiting", *Outcome.values)


def arrivals_of(project: Project, state: str = "") -> QuerySet[Arrival]:
    arrivals = Arrival.objects.filter(project=project)
    if state == "waiting":
        return arrivals.filter(WAITING)
    return arrivals.filter(~WAITING, outcome=state) if state else arrivals


def backlog_of(project: Project) -> tuple[int, int]:
    """How many traces wait, and how many bytes."""
    unread = Sum(F("received_bytes") - F("read_bytes"), default=0)
    found = arrivals_of(project, "waiting").aggregate(traces=Count("pk"), size=unread)
    return found["traces"], int(found["size"])


def arrival_rules(project: Project) -> QuerySet[ArrivalRule]:
    rules = ArrivalRule.objects.filter(project=project).select_related("batch", "saved_by")
    return rules.order_by("position", "pk")
