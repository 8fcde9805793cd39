"""`docker-compose.yml` without Docker: its commands as local processes."""

import secrets
import subprocess
from contextlib import ExitStack, contextmanager

import yaml

from prmplatform.embedded import postgres
from prmplatform.embedded.binaries import MAJOR_VERSION
from prmplatform.embedded.folder import DataFolder
from prmplatform.ops.programs import Programs
from tests.processes import (
    CHECKOUT,
    COMMAND,
    Commands,
    Process,
    Redis,
    clean_environment,
    free_port,
    is_healthy,
)

SERVICES = yaml.safe_load((CHECKOUT / "docker-compose.yml").read_text())["services"]


def run_roles_sql(conninfo, password):
    programs = Programs(MAJOR_VERSION)
    subprocess.run(
        [programs.folder / "psql", "-Xq", "-f", CHECKOUT / "deploy/roles.sql", conninfo],
        env=programs.environment | {"APP_DB_PASSWORD": password, "BACKUP_DB_PASSWORD": password},
        capture_output=True,
        text=True,
        check=True,
    )


@contextmanager
def s3_bucket():
    """A bucket on an S3 server of its own, and the settings that name it."""
    import boto3
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    endpoint = "http://{}:{}".format(*server.get_host_and_port())
    settings = {"BUCKET": "files", "ENDPOINT": endpoint, "REGION": "us-east-1"}
    settings |= {"ACCESS_KEY": "test", "SECRET_KEY": "test"}
    session = boto3.Session("test", "test", region_name="us-east-1")
    try:
        bucket = session.resource("s3", endpoint_url=endpoint).create_bucket(Bucket="files")
        yield bucket, {f"PRM_S3_{name}": value for name, value in settings.items()}
    finally:
        server.stop()


class Deployment(Commands):
    """Postgres, Redis, `copies` web servers, as many workers, and the scheduler."""

    def __init__(self, folder, copies, settings):
        self.folder, self.command, self.data_dir = folder, COMMAND, folder / "data"
        self.database, self.redis = DataFolder(folder / "database"), Redis(folder)
        self.ports = [free_port() for _ in range(copies)]
        self.urls = [f"http://127.0.0.1:{port}" for port in self.ports]
        self.url = self.urls[0]
        self.env = clean_environment(
            PRM_SECRET_KEY=secrets.token_hex(32),
            PRM_BASE_URL=self.url,
            PRM_DATA_DIR=str(self.data_dir),
            REDIS_URL=self.redis.url,
            **settings,
        )
        self.webs = [self._service("web", n, port) for n, port in enumerate(self.ports)]
        self.workers = [self._service("worker", n) for n in range(copies)]
        self.scheduler = self._service("scheduler")
        self.services = [*self.webs, *self.workers, self.scheduler]

    def _service(self, name, number=0, port=None):
        local = {
            "0.0.0.0": "127.0.0.1",
            "8000": str(port),
            "/tmp/alive": str(self.folder / f"{name}{number}.alive"),
        }
        arguments = [local.get(word, word) for word in SERVICES[name]["command"][1:]]
        return Process([*COMMAND, *arguments], self.folder / f"{name}{number}.log", self.env)

    def create_roles(self):
        """As on a managed database, whose administrator is no superuser."""
        host = self.database.connection()["host"]
        with postgres.connect_as_admin(self.database) as admin:
            admin.execute("CREATE ROLE administrator LOGIN CREATEROLE CREATEDB")
        run_roles_sql(f"postgresql://administrator@/postgres?host={host}", "unused")
        self.env["DATABASE_URL"] = f"postgresql://prmplatform@/prmplatform?host={host}"
        self.env["PRM_BACKUP_DATABASE_URL"] = (
            f"postgresql://prmplatform_backup@/prmplatform?host={host}"
        )

    @contextmanager
    def running(self):
        """Everything but the database."""
        with ExitStack() as stops:
            for process in (self.redis, *self.services):
                stops.callback(process.stop)
            self.redis.start()
            self.run(*SERVICES["migrate"]["command"][1:])
            for process in (*self.workers, self.scheduler):
                process.start()
            self.start_webs()
            yield self

    def start_webs(self):
        for web in self.webs:
            web.start()
        for web, url in zip(self.webs, self.urls, strict=True):
            web.wait_until(lambda url=url: is_healthy(url))

    def admin(self):
        return postgres.connect_as_admin(self.database, "prmplatform")

    def query(self, sql, *parameters):
        with self.admin() as session:
            return session.execute(sql, parameters).fetchall()


@contextmanager
def deployed(folder, *, copies=1, durable=False, **settings):
    made = Deployment(folder, copies, settings)
    with postgres.running(made.database, durable=durable):
        made.create_roles()
        with made.running():
            yield made
