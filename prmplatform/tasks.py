"""Periodic work. Tenant tables are only readable one organization at a time."""

import logging
from collections.abc import Callable

from annotations.assigning.batches import notice_finished_batches
from annotations.progress import fold_tallies
from annotations.search.background import resume_indexing
from annotations.work.leases import expire_leases, rules_with_overdue_leases
from exports.services import expire_exports
from jobs.services import rescue_jobs
from jobs.webhooks.sending import retry_deliveries
from judges.target.update import update_targets
from live.background import forget_old_arrivals, resume_assembling
from live.judging import judge_arrivals
from prmplatform.inbox.mail import start_daily_mails
from prmplatform.inbox.notices import forget_old_notices
from prmplatform.projects.erase import resume_erasures
from tenants.models import Organization
from tenants.rest.idempotency import forget_old_keys
from tenants.rls import tenant

log = logging.getLogger(__name__)


def _expire_leases() -> None:
    for rules in rules_with_overdue_leases():
        expire_leases(rules)


# Each runs in a tenant transaction of its own.
CHORES: list[Callable[[], None]] = [
    rescue_jobs,
    _expire_leases,
    fold_tallies,
    notice_finished_batches,
    expire_exports,
    retry_deliveries,
    forget_old_keys,
    resume_erasures,
    update_targets,
    resume_indexing,
    resume_assembling,
    judge_arrivals,
    forget_old_arrivals,
    forget_old_notices,
]


def sweep() -> None:
    for org_pk in Organization.objects.values_list("pk", flat=True):
        for chore in CHORES:
            try:
                with tenant(org_pk):
                    chore()
            except Exception:
                # One organization's trouble must not keep the others' work from being done.
                log.exception("%s failed in organization %s", chore.__name__, org_pk)
    try:
        start_daily_mails()
    except Exception:
        log.exception("The daily e-mails could not be started")
