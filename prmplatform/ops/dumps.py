"""Copying the database out and in with `pg_dump`, `pg_restore` and `psql`."""

import os
import shutil
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE
from tempfile import NamedTemporaryFile
from typing import IO

from click import ClickException
from django.conf import settings

from prmplatform.ops import backup_role, database
from prmplatform.ops.programs import Programs

_BEFORE = b"BEGIN; SET client_min_messages = error; DROP OWNED BY CURRENT_USER;\n"
# A pooler would hand the script's settings, an empty search path among them, to the next client.
_AFTER = b"RESET ALL; SET LOCAL client_min_messages = error; ANALYZE; COMMIT;\n"


def dump(target: IO[bytes]) -> None:
    """One consistent snapshot of every organization."""
    programs = Programs(database.major_version())
    backup_role.let_read_everything()
    # The queue holds only wake-up calls, which the scheduler sends again.
    options = ["--format=custom", "--compress=0", "--exclude-schema=pgmq", "--enable-row-security"]
    with programs.start(
        "pg_dump", *options, conninfo=backup_role.conninfo(), stdout=PIPE
    ) as dumper:
        assert dumper.stdout
        shutil.copyfileobj(dumper.stdout, target)
    if dumper.returncode:
        raise ClickException("pg_dump failed, so no backup was written.")
    if backup_role.hidden_tables():
        raise ClickException("The tables changed meanwhile, so no backup was written. Try again.")


def load(dump_file: Path, programs: Programs | None = None) -> None:
    """Replace all that the platform's role owns, in one transaction."""
    programs = programs or Programs(database.major_version())
    with NamedTemporaryFile() as wanted:
        wanted.writelines(_contents(dump_file, programs))
        wanted.flush()
        reading = ["--no-owner", "--no-acl", "--no-comments", f"--use-list={wanted.name}"]
        writing = ["--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1", f"--output={os.devnull}"]
        conninfo, sent = settings.PRM_DATABASE_CONNINFO, False
        with (
            suppress(BrokenPipeError),  # psql has stopped, and said why.
            programs.start("pg_restore", *reading, "--file=-", dump_file, stdout=PIPE) as script,
            programs.start("psql", *writing, conninfo=conninfo, stdin=PIPE) as psql,
        ):
            assert script.stdout and psql.stdin
            psql.stdin.write(_BEFORE)
            for line in script.stdout:
                if line.startswith(b"SET transaction_timeout"):  # Unknown before Postgres 17.
                    break
                psql.stdin.write(line)
            shutil.copyfileobj(script.stdout, psql.stdin)
            if script.wait() == 0:
                psql.stdin.write(_AFTER)
                sent = True
    if not sent or psql.returncode:
        raise ClickException("The restore failed, and the database is as it was.")


def _contents(dump_file: Path, programs: Programs) -> list[bytes]:
    """All but the backup role's policies: that role need not exist here."""
    with programs.start("pg_restore", "--list", dump_file, stdout=PIPE) as lister:
        lines = lister.communicate()[0].splitlines(keepends=True)
    if lister.returncode:
        raise ClickException("The backup's dump cannot be read. The database is as it was.")
    return [line for line in lines if f" {backup_role.POLICY} ".encode() not in line]
