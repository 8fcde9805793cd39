"""A Postgres that requires TLS and lets no superuser in, and a PgBouncer before it."""

import os
import re
import secrets
import shutil
import signal
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psycopg

from tests.deployment import run_roles_sql
from tests.processes import Process, accepts, free_port
from tests.tls import Certificate

PROGRAMS = ("initdb", "postgres", "pgbouncer", "redis-server")
POSTGRES = """
listen_addresses = '127.0.0.1'
port = {port}
unix_socket_directories = ''
ssl = on
ssl_cert_file = '{certificate.file}'
ssl_key_file = '{certificate.key_file}'
fsync = off
"""
ACCESS = """
hostssl all postgres 127.0.0.1/32 reject
hostssl all all      127.0.0.1/32 scram-sha-256
"""
PGBOUNCER = """
[databases]
prmplatform = host=127.0.0.1 port={port}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {pooled_port}
unix_socket_dir =
pool_mode = transaction
default_pool_size = 8
server_round_robin = 1
auth_type = scram-sha-256
auth_file = users.txt
client_tls_sslmode = require
client_tls_cert_file = {certificate.file}
client_tls_key_file = {certificate.key_file}
server_tls_sslmode = require
"""


class Database:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(mode=0o700)
        self.folder, self.certificate = folder, Certificate(folder)
        self.port, self.pooled_port = free_port(), free_port()
        self.password = secrets.token_hex(8) + "/+"
        said = subprocess.check_output(["pgbouncer", "--version"], text=True)
        self.pooler_version = tuple(map(int, re.findall(r"\d+", said)[:2]))
        self.prepares = self.pooler_version >= (1, 21)
        self.pooler = Process(_command("pgbouncer", "pgbouncer.ini"), folder / "pgbouncer.log")

    def url(self, role: str, name: str = "prmplatform", *, pooled: bool = False) -> str:
        port = self.pooled_port if pooled else self.port
        tls = f"sslmode=verify-full&sslrootcert={self.certificate.file}"
        password = self.password.replace("/", "%2F")
        return f"postgresql://{role}:{password}@127.0.0.1:{port}/{name}?{tls}"

    @contextmanager
    def running(self) -> Iterator[None]:
        self._create()
        server = Process(_command("postgres", "-D", "cluster"), self.folder / "postgres.log")
        with ExitStack() as stops:
            stops.callback(server.stop, signal.SIGINT)
            server.start().wait_until(self._answers)
            run_roles_sql(self.url("administrator", "postgres"), self.password)
            stops.callback(self.pooler.stop)
            self.pooler.start().wait_until(lambda: accepts(self.pooled_port))
            yield

    def _create(self) -> None:
        prepared = "max_prepared_statements = 200\n" if self.prepares else ""
        (self.folder / "pgbouncer.ini").write_text(PGBOUNCER.format(**vars(self)) + prepared)
        (self.folder / "users.txt").write_text(f'"prmplatform" "{self.password}"\n')
        if os.geteuid() == 0:
            for path in (self.folder, *self.folder.iterdir()):
                shutil.chown(path, "nobody")
        self._run("initdb", "-D", "cluster", "-Upostgres", "-EUTF8", "--locale=C", "-N", "-Areject")
        role = f"CREATE ROLE administrator LOGIN CREATEROLE CREATEDB PASSWORD '{self.password}'"
        self._run("postgres", "--single", "-F", "-D", "cluster", "postgres", text=role)
        (self.folder / "cluster/pg_hba.conf").write_text(ACCESS)
        with (self.folder / "cluster/postgresql.conf").open("a") as settings:
            settings.write(POSTGRES.format(**vars(self)))

    def _run(self, *words: str, text: str = "") -> None:
        command = _command(*words)
        subprocess.run(
            command, cwd=self.folder, input=text.encode(), stdout=subprocess.DEVNULL
        ).check_returncode()

    def _answers(self) -> bool:
        url = self.url("administrator", "postgres")
        with suppress(psycopg.OperationalError), psycopg.connect(url) as session:
            self.version = session.info.server_version // 10_000
            return True
        return False


def _command(program: str, *arguments: str) -> list[str]:
    """Neither server runs as root."""
    unprivileged = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"]
    return [*(unprivileged if os.geteuid() == 0 else []), str(shutil.which(program)), *arguments]
