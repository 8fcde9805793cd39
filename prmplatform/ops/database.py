"""Making the database ready for the platform."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

import psycopg
from django.conf import settings
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from prmplatform.ops.migrating import apply_migrations
from prmplatform.ops.queue import install_queue
from tenants.rls import check_role

MIGRATION_LOCK = 0x70726D  # "prm"

logger = logging.getLogger(__name__)


def connect() -> psycopg.Connection:
    """A connection outside the pool."""
    return psycopg.connect(
        settings.PRM_DATABASE_CONNINFO, autocommit=True, connect_timeout=10, prepare_threshold=None
    )


@contextmanager
def locked(key: int) -> Iterator[psycopg.Connection]:
    """Hold an advisory lock. It is a transaction's, since a pooler shares sessions."""
    with connect() as session, session.transaction():
        session.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
        session.execute("SET LOCAL statement_timeout = 0")
        session.execute("SELECT pg_advisory_xact_lock(%s)", [key])
        yield session


def major_version() -> int:
    with connect() as session:
        return session.info.server_version // 10_000


def check(patience: float) -> None:
    """Wait up to `patience` seconds for Postgres, which may be starting at the same time."""
    deadline = time.monotonic() + patience
    while True:
        try:
            # The pool would retry a wrong address or password, and then report only a timeout.
            connect().close()
            break
        except psycopg.OperationalError as error:
            if time.monotonic() >= deadline:
                raise
            logger.warning("Waiting for the database: %s", error)
            time.sleep(2)
    check_role()
    disconnect()


def migrate() -> None:
    """Bring the tables up to date. Several processes may ask for that at once."""
    with locked(MIGRATION_LOCK) as session:
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            apply_migrations()
        if settings.CELERY_BROKER_URL.startswith("pgmq:"):
            install_queue(session)


def disconnect() -> None:
    """Before a fork too: the pool's threads and sockets must not be shared with a child."""
    connection.close()
    connection.close_pool()  # type: ignore[attr-defined]
