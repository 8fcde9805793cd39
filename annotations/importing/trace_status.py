"""What an `annotations` export says of its traces: which were set aside, and which flagged."""

from collections.abc import Sequence

from annotations.models import Flag, Purpose, Rules, Trace
from annotations.work.purposes import set_purpose
from annotations.work.settle import lock_traces, settle
from jobs.models import Job
from traceformats.trace import Parsed

_SET_ASIDE = (Purpose.GOLD, Purpose.PRACTICE, Purpose.TEST)


def restore_status(rules: Rules, items: Sequence[Parsed], job: Job) -> None:
    """Once their labels are stored. Traces that the project had before stay as they are."""
    special = {i.trace.id: i for i in items if i.flagged or i.purpose in _SET_ASIDE}
    if not special or not job.created_by:
        return
    new = Trace.objects.filter(imported_by=job, external_id__in=special)
    traces = lock_traces(rules.project_id, new.values_list("pk", flat=True))
    flagged = [trace for trace in traces if special[trace.external_id].flagged]
    for trace in flagged:
        trace.flag = Flag.IMPORTED
    settle(rules, flagged)
    for purpose in _SET_ASIDE:
        if pks := [trace.pk for trace in traces if special[trace.external_id].purpose == purpose]:
            set_purpose(job.created_by, rules, pks, purpose)
