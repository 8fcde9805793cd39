"""Background work that is no job: a project's table of what waits, worked off in short turns."""

import time
from collections.abc import Callable

from jobs.runner import run_apart
from tenants.models import Project
from tenants.rls import tenant

TURN_SECONDS = 2  # after which other work gets the thread


def take_turn(step: Callable[[Project], bool], org_id: int, project_id: int) -> bool:
    """Repeat `step`, each time in a transaction of its own. Both say whether more is waiting."""
    return run_apart(_repeat, step, org_id, project_id)


def _repeat(step: Callable[[Project], bool], org_id: int, project_id: int) -> bool:
    until = time.monotonic() + TURN_SECONDS
    while time.monotonic() < until:
        with tenant(org_id):
            project = Project.objects.filter(pk=project_id, erasing=False).first()
            if not (project and step(project)):
                return False
    return True
