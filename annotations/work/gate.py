"""While a project has a target, only the front of its queue is served, and changes are noted."""

from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from annotations.models import Rules, Trace, TraceChange
from annotations.models.traces import MAX_PRIORITY
from jobs.models import UNFINISHED, Job, State
from jobs.services import start_job

JOB_KIND = "target"
RETRY_AFTER = timedelta(minutes=2)


def notice_change(rules: Rules) -> None:
    """Traces or their final labels changed. While labelers have work, the scheduler follows up."""
    if rules.gate:
        TraceChange.objects.create(project_id=rules.project_id)
        front = Trace.objects.filter(project_id=rules.project_id, rank__lt=-MAX_PRIORITY)
        if not front.filter(seats__gt=0).exists():
            start_update(rules)


def has_changes(project_pk: int) -> bool:
    """Whether the target has yet to look at some."""
    return TraceChange.objects.filter(project_id=project_pk).exists()


def start_update(rules: Rules) -> None:
    last = Job.objects.filter(project_id=rules.project_id, kind=JOB_KIND)
    just_failed = Q(state=State.FAILED, finished_at__gt=timezone.now() - RETRY_AFTER)
    if not (
        rules.project.archived_at or last.filter(Q(state__in=UNFINISHED) | just_failed).exists()
    ):
        start_job(JOB_KIND, rules.project, None, {})
