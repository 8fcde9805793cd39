"""The database role that a backup reads with, which has to see every organization.

Managed databases may not hand out BYPASSRLS. The platform's role owns the tables, so it gives such
a backup role a policy of its own on each of them instead.
"""

import psycopg
from click import ClickException
from django.conf import settings
from psycopg.conninfo import make_conninfo
from psycopg.sql import SQL, Identifier

from prmplatform.embedded.folder import ADMIN_ROLE
from prmplatform.ops import database

POLICY = "backup_reads_all"
_ADVICE = "Set PRM_BACKUP_DATABASE_URL to this database under the backup role of deploy/roles.sql."
_HIDDEN_TABLES = f"""
SELECT n.nspname, c.relname FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE row_security_active(c.oid) AND NOT EXISTS (
    SELECT FROM pg_policies p WHERE (p.schemaname, p.tablename) = (n.nspname, c.relname)
    AND p.policyname = '{POLICY}' AND current_user = ANY(p.roles))
"""


def conninfo() -> str:
    if settings.PRM_EMBEDDED_DATABASE:
        return make_conninfo(settings.PRM_DATABASE_CONNINFO, user=ADMIN_ROLE)
    if not settings.PRM_BACKUP_DATABASE_URL:
        raise ClickException(f"{_ADVICE} The platform's own role sees one organization at a time.")
    return str(settings.PRM_BACKUP_DATABASE_URL)


def hidden_tables() -> list[tuple[str, str]]:
    """The tables of which the backup role would not see every row."""
    with _connect() as reader:
        return reader.execute(_HIDDEN_TABLES).fetchall()


def let_read_everything() -> None:
    if not (tables := hidden_tables()):
        return
    with _connect() as reader:
        [(name,)] = reader.execute("SELECT current_user")
    role = Identifier(name)
    grant = SQL(
        "GRANT SELECT ON ALL TABLES IN SCHEMA {0} TO {1};"
        "GRANT SELECT ON ALL SEQUENCES IN SCHEMA {0} TO {1}"
    )
    policy = SQL(
        "SET LOCAL lock_timeout = '5s'; DROP POLICY IF EXISTS {0} ON {1};"
        "CREATE POLICY {0} ON {1} FOR SELECT TO {2} USING (true)"
    )
    with database.connect() as owner:
        [(is_own,)] = owner.execute("SELECT pg_has_role(%s, 'MEMBER')", [name])
        if is_own:  # The policy would then show every organization to the platform.
            raise ClickException(f"The platform itself acts as the role {name!r}. {_ADVICE}")
        for schema in {schema for schema, _ in tables}:
            owner.execute(grant.format(Identifier(schema), role))
        for table in tables:
            try:
                with owner.transaction():
                    owner.execute(policy.format(Identifier(POLICY), Identifier(*table), role))
            except psycopg.errors.LockNotAvailable:
                raise ClickException(
                    f"The table {table[1]} is busy. The first backup after an installation or an "
                    "upgrade has to lock each new table for a moment. Try again."
                ) from None


def _connect() -> psycopg.Connection:
    return psycopg.connect(conninfo(), autocommit=True, connect_timeout=10)
