"""Working off the index's backlog. Its rows are the truth, so a lost wake-up only delays it."""

import time
from datetime import timedelta

from celery import shared_task
from django.db import connection
from django.utils import timezone

from annotations.models import IndexBacklog
from annotations.search.index import index_next
from jobs.models import Job, State
from jobs.runner import run_apart
from tenants.commits import after_commit
from tenants.models import Project
from tenants.rls import tenant

TURN_SECONDS = 2  # after which other work gets the thread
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
    if run_apart(_take_turn, org_id, project_id):
        index_backlog.delay(org_id, project_id)


def _take_turn(org_id: int, project_id: int) -> bool:
    """Whether there is more to do."""
    until = time.monotonic() + TURN_SECONDS
    while time.monotonic() < until:
        with tenant(org_id):
            project = Project.objects.filter(pk=project_id, erasing=False).first()
            if not project or _gives_way(project) or not index_next(project):
                return False
            if not IndexBacklog.objects.filter(project=project).exists():
                # Every search would read the entries that Postgres has not yet sorted in.
                with connection.cursor() as cursor:
                    cursor.execute("SELECT gin_clean_pending_list('word_hashes')")
                return False
    return True


def catch_up(project: Project) -> None:
    """For a job that must not miss a match: index what was waiting when it began."""
    with tenant(project.org_id):
        backlog = IndexBacklog.objects.filter(project=project)
        last = backlog.order_by("pk").values_list("pk", flat=True).last()
    while last:
        with tenant(project.org_id):
            if not (backlog.filter(pk__lte=last).exists() and index_next(project, wait=True)):
                return
