"""Taking back an import that nobody has worked on."""

from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _

from annotations.models import Annotation, Assignment, Kind, Stage, Trace
from annotations.traces.removal import delete_traces
from jobs.models import Job
from tenants import audit
from tenants.errors import Conflict
from tenants.models import Membership


def remove_traces(job: Job) -> int:
    """Deletes the traces that a job created. Raises `Conflict` if work would be lost."""
    traces = Trace.objects.filter(imported_by=job)
    # A submit takes the same lock, so none can slip in between the check and the deletion.
    pks = list(traces.select_for_update().order_by("pk").values_list("pk", flat=True))
    worked_on = Assignment.objects.filter(trace__imported_by=job).filter(
        Q(stage=Stage.SUBMITTED) | Q(draft__isnull=False)
    )
    labeled_since = Annotation.objects.filter(
        trace__imported_by=job,
        kind__in=(Kind.HUMAN, Kind.ADJUDICATION),
        current__created_at__gt=job.finished_at or timezone.now(),
    )
    if worked_on.exists() or labeled_since.exists():
        raise Conflict(_("Someone has labeled traces of this import, so it cannot be undone."))
    delete_traces(pks)
    return len(pks)


def undo_import(job: Job, by: Membership) -> Job:
    job = Job.objects.select_for_update(no_key=True, of=["self"]).get(pk=job.pk)
    if not job.finished:
        raise Conflict(_("This import is still running. Cancel it first."))
    if "undone" not in job.params:
        job.params |= {"undone": remove_traces(job)}
        job.save(update_fields=["params"])
        audit.record(by, "import.undone", job.project, job=job.pk, traces=job.params["undone"])
    return job
