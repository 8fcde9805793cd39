"""Telling people that a job has failed."""

from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from jobs.models import Job
from tenants import inbox
from tenants.models import Notice

TITLES = {
    "import": gettext_lazy("Import of traces"),
    "label_import": gettext_lazy("Import of labels"),
    "score_import": gettext_lazy("Import of scores"),
    "undo": gettext_lazy("Undoing an import"),
    "undo_preview": gettext_lazy("Counting what an undo would remove"),
    "resettle": gettext_lazy("Applying new rules"),
    "bulk": gettext_lazy("Action on many traces"),
    "bulk_preview": gettext_lazy("Counting what an action would change"),
    "void_preview": gettext_lazy("Counting the votes to void"),
    "sample": gettext_lazy("Drawing a sample"),
    "forecast": gettext_lazy("Adding up the batches' work"),
    "export": gettext_lazy("Export"),
    "report": gettext_lazy("Report"),
    "judge": gettext_lazy("Judge run"),
    "triage": gettext_lazy("Triage"),
    "target": gettext_lazy("Updating the accuracy target"),
    "remove_value": gettext_lazy("Removing a secret"),
    "erase": gettext_lazy("Erasing a project"),
}


def title_of(job: Job) -> str:
    return str(TITLES.get(job.kind, job.kind.replace("_", " ").capitalize()))


def tell_of_failure(job: Job) -> None:
    """Whoever started it, or else the leads. Its error may quote a trace, so that stays behind."""
    people = [job.created_by] if job.created_by else []
    if job.project and not any(person.is_active for person in people):
        people = inbox.leads_of(job.project)
    text = _("A job failed: %(title)s.") % {"title": title_of(job)}
    # A job that fails every minute must not bury the rest of the inbox.
    Notice.objects.filter(member__in=people, project=job.project, text=text, read_at=None).delete()
    url = reverse("job", args=[job.org.slug, job.pk])
    inbox.notify(people, job.project, "job_failed", text, url)
