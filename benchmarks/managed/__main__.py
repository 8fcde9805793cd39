"""`make test-managed`. It starts every server itself, on loopback."""

import hashlib
import logging
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click
import psycopg

from benchmarks.managed.servers import PROGRAMS, Database
from tests.deployment import Deployment, s3_bucket
from tests.processes import Api, records, wait_for
from tests.tls import Mailbox

ORGS, TRACES = ("first", "second"), 12


@click.command()
def main() -> None:
    if missing := [program for program in PROGRAMS if not shutil.which(program)]:
        raise click.ClickException(f"This needs {', '.join(missing)} on PATH.")
    logging.getLogger("werkzeug").setLevel(logging.ERROR)  # the S3 server's line per request
    folder = Path(tempfile.mkdtemp(prefix="prm-managed-"))
    folder.chmod(0o711)
    click.echo(f"Working in {folder}, which is kept if a check fails.")
    database = Database(folder / "database")
    with database.running(), Mailbox(database.certificate) as mailbox, s3_bucket() as (bucket, s3):
        pooler = ".".join(map(str, database.pooler_version))
        click.echo(f"Postgres {database.version} behind PgBouncer {pooler}, pooling transactions")
        settings = s3 | {
            "DATABASE_URL": database.url("prmplatform", pooled=True),
            "PRM_BACKUP_DATABASE_URL": database.url("prmplatform_backup"),
            "PRM_PREPARED_STATEMENTS": "on" if database.prepares else "off",
            "PRM_EMAIL_URL": mailbox.url,
            "PRM_WEB_PROCESSES": "1",
            "SSL_CERT_FILE": str(database.certificate.file),
        }
        deployment = Deployment(folder, 1, settings)
        with deployment.running():
            work(deployment, mailbox)
            deployment.run("backup", folder / "backup.zip")
        before = rows_by_table(database)
        database.pooler.stop()
        stored = {file.key: file.e_tag for file in bucket.objects.all()}
        bucket.objects.delete()
        deployment.env["DATABASE_URL"] = database.url("prmplatform")
        deployment.run("restore", "--replace", folder / "backup.zip")
        check(
            f"a backup over TLS restores {sum(before.values())} rows and {len(stored)} files",
            rows_by_table(database) == before
            and before["annotations_trace"] == len(ORGS) * TRACES
            and {file.key: file.e_tag for file in bucket.objects.all()} == stored,
        )
        deployment.run("backup", folder / "again.zip")
        check("the restored database can be backed up", (folder / "again.zip").exists())
    shutil.rmtree(folder)


def work(deployment: Deployment, mailbox: Mailbox) -> None:
    apis = [
        deployment.api(org, *deployment.add_users(f"owner@{org}.test", org=org, role="owner"))
        for org in ORGS
    ]
    with ThreadPoolExecutor() as pool:
        list(pool.map(label_and_export, apis, ORGS))
    apis[0].post("invitations/", json={"emails": ["new@first.test"]}).raise_for_status()
    letters = wait_for(lambda: mailbox.letters, "the invitation")
    check("an invitation arrives by SMTP with TLS", letters[0].rcpt_tos == ["new@first.test"])
    errors = [part.log.name for part in deployment.services if '"ERROR"' in part.output]
    check(" ".join(["no part logged an error", *errors]), not errors)


def label_and_export(api: Api, org: str) -> None:
    """Both organizations at once, so that they share the pooler's connections."""
    api.post("projects/", json={"slug": "p", "name": "P", "preset": "first_error"})
    api.finish(api.upload("p", records(TRACES, org)), seconds=300)
    for _ in range(TRACES):
        api.label_next("p", first_error_step=1)
    listed = api.get("projects/p/traces/").json()["results"]
    check(
        f"{org}: imports and labels its traces, and sees no others",
        {(trace["id"], trace["status"]) for trace in listed}
        == {(f"{org}{number}", "final") for number in range(TRACES)},
    )
    file = api.finish(api.export("p"), seconds=300)["result"]["files"][0]
    content = api.download(file).content
    part = api.get(file["url"], headers={"Range": "bytes=5-14"}).content
    check(
        f"{org}: an export comes from S3, whole and by range",
        hashlib.sha256(content).hexdigest() == file["sha256"] and part == content[5:15],
    )


def rows_by_table(database: Database) -> dict[str, int]:
    """Counted as the platform sees them, apart from the way that a backup reads."""
    with psycopg.connect(database.url("prmplatform")) as session:
        tables = "SELECT relname FROM pg_class WHERE relrowsecurity"
        counts = {name: 0 for (name,) in session.execute(tables)}
        for (org,) in session.execute("SELECT id::text FROM tenants_organization").fetchall():
            session.execute("SELECT set_config('app.org', %s, true)", [org])
            for name in counts:
                [(count,)] = session.execute(f'SELECT count(*) FROM "{name}"')
                counts[name] += count
    # The scheduler goes on folding these after the backup.
    return {name: count for name, count in counts.items() if "tally" not in name}


def check(claim: str, holds: bool) -> None:
    if not holds:
        raise click.ClickException(f"FAILED {claim}")
    click.echo(f"ok     {claim}")


main()
