"""Removing the stored files that nothing names: what a crash or a backup has left behind."""

import itertools
import logging
import time

from django.db import connection

from annotations.importing.uploads import KEPT_SECONDS, KEPT_SECONDS_IF_REDACTED, discard_forgotten
from annotations.models import Rules
from exports.models import Export
from exports.store import delete_folder
from jobs.models import UNFINISHED
from tenants.models import Organization, Project
from tenants.rls import tenant
from tenants.store import STORE_ERRORS, store

logger = logging.getLogger(__name__)


def tidy_forever() -> None:
    """Apart from the scheduler's rounds, which a slow store must not delay."""
    for minute in itertools.count():
        try:
            store.finish_deleting()
            if minute % 60 == 0:
                remove_leftovers()
        except Exception:
            logger.exception("Leftover files could not be removed")
        finally:
            connection.close()
        time.sleep(60)


def remove_leftovers() -> None:
    store.discard_partial_files()
    for org_pk in Organization.objects.values_list("pk", flat=True):
        with tenant(org_pk):
            projects = list(Project.objects.all())
        for project in projects:
            try:
                _remove_forgotten_uploads(project)
                _remove_broken_off_exports(project)
            except STORE_ERRORS:
                logger.exception("Leftover files of project %s could not be removed", project.pk)


def _remove_forgotten_uploads(project: Project) -> None:
    with tenant(project.org_id):
        rules = Rules.objects.filter(project=project).first()
        is_redacted = rules and rules.redactor
        discard_forgotten(project, KEPT_SECONDS_IF_REDACTED if is_redacted else KEPT_SECONDS)


def _remove_broken_off_exports(project: Project) -> None:
    """The store is listed first: a folder that is finished meanwhile is named by then."""
    folders = [
        (int(pk), project.path("exports", pk, attempt))
        for pk in store.children(project.path("exports"))[0]
        if pk.isdecimal()
        for attempt in store.children(project.path("exports", pk))[0]
    ]
    with tenant(project.org_id):
        exports = list(
            Export.objects.filter(project=project).values_list("pk", "folder", "job__state")
        )
    named = {folder for _, folder, _ in exports}
    building = {pk for pk, _, state in exports if state in UNFINISHED}
    for pk, folder in folders:
        if folder not in named and pk not in building:
            delete_folder(folder)
