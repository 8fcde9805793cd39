"""Working off the index's backlog. Its rows are the truth, so a lost wake-up only delays it."""

from datetime import timedelta

from celery import shared_task
from django.db import connection
from django.utils import timezone

from annotations.models import IndexBacklog
from annotations.search.index import index_next
from jobs.models import Job, State
from jobs.turns import take_turn
from tenants.commits import after_commit
from tenants.models import Project
from tenants.rls import tenant

LONGEST_WAIT = timedelta(minutes=10)


def wake_indexer(project: Project) -> None:
    after_commit(index_backlog.delay, project.org_id, project.pk)


def resume_indexing() -> None:
    """For the current tenant."""
    behind = IndexBacklog.objects.values("project_id")
    for project in Project.objects.filter(pk__in=behind, erasing=False):
        if not _gives_way(project):
            wake_indexer(project)


def _gives_way(project: Project) -> bool:
    """To an import, which shares the worker's processor time and has someone waiting for it."""
    overdue = IndexBacklog.objects.filter(created_at__lt=timezone.now() - LONGEST_WAIT)
    importing = Job.objects.filter(kind="import", state=State.RUNNING, progress__lt=1)
    return importing.exists() and not overdue.filter(project=project).exists()


@shared_task
def index_backlog(org_id: int, project_id: int) -> None:
    if take_turn(_index, org_id, project_id):
        index_backlog.delay(org_id, project_id)


def _index(project: Project) -> bool:
    if _gives_way(project) or not index_next(project):
        return False
    if IndexBacklog.objects.filter(project=project).exists():
        return True
    # Every search would read the entries that Postgres has not yet sorted in.
    with connection.cursor() as cursor:
        cursor.execute("SELECT gin_clean_pending_list('word_hashes')")
    return False


def catch_up(project: Project) -> None:
    """For a job that must not miss a match: index what was waiting when it began."""
    with tenant(project.org_id):
        backlog = IndexBacklog.objects.filter(project=project)
        last = backlog.order_by("pk").values_list("pk", flat=True).last()
    while last:
        with tenant(project.org_id):
            if not (backlog.filter(pk__lte=last).exists() and index_next(project, wait=True)):
                return
