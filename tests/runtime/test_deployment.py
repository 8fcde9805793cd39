"""The commands of `docker-compose.yml` on external Postgres, Redis, S3 and SMTP servers."""

import hashlib
import json
import shutil
import signal
import subprocess
import zipfile
from contextlib import contextmanager

import httpx
import pytest

from prmplatform.embedded.binaries import client_program
from tests.deployment import deployed, s3_bucket
from tests.processes import records, wait_for
from tests.tls import Certificate, Mailbox, tls_before_postgres


@pytest.fixture(scope="module")
def s3():
    with s3_bucket() as made:
        yield made


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    return Certificate(tmp_path_factory.mktemp("certificate"))


@pytest.fixture(scope="module")
def mailbox(certificate):
    with Mailbox(certificate) as running:
        yield running


@pytest.fixture(scope="module")
def deployment(tmp_path_factory, s3, certificate, mailbox):
    if not shutil.which("redis-server"):
        pytest.skip("needs `redis-server` on PATH")
    folder = tmp_path_factory.mktemp("deployment")
    with deployed(
        folder,
        **s3[1],
        PRM_EMAIL_URL=mailbox.url,
        SSL_CERT_FILE=str(certificate.file),
        PRM_METRICS_TOKEN="scraper",
        PRM_JOB_LEASE_SECONDS="6",
        PRM_SWEEP_SECONDS="0.5",
        PRM_WEB_PROCESSES="1",
        PRM_WORKER_THREADS="3",
        PRM_JOBS_PER_ORG="2",
    ) as running:
        running.tokens = {
            org: running.add_users(f"owner@{org}.test", org=org, role="owner")[0]
            for org in ("large", "small")
        }
        yield running
    shutil.rmtree(folder)


@contextmanager
def project_in(deployment, org, slug):
    with deployment.api(org, deployment.tokens[org]) as api:
        api.post("projects/", json={"slug": slug, "name": slug, "preset": "first_error"})
        yield api


def state(api, started):
    return api.get(f"jobs/{started.json()['id']}/").json()["state"]


def hold_imports(admin, slug):
    """Until `admin` commits, an import into the project cannot store a batch."""
    admin.execute("BEGIN")
    admin.execute("SELECT 1 FROM tenants_project WHERE slug = %s FOR UPDATE", [slug])


def test_jobs_go_through_redis_and_their_files_to_s3_and_into_backups(
    deployment, s3, certificate, tmp_path, monkeypatch, caplog
):
    with project_in(deployment, "small", "s3") as api:
        api.result(api.upload("s3", records(3)))
        api.label_next("s3", first_error_step=1)
        file = api.result(api.export("s3"))["files"][0]
        content = api.download(file).content
        with caplog.at_level("INFO", "werkzeug"):
            caplog.clear()
            assert api.get(file["url"], headers={"Range": "bytes=5-14"}).content == content[5:15]
    asked_of_s3 = [line for line in caplog.messages if file["name"] in line]
    assert [line.split()[-2] for line in asked_of_s3] == ["206"]
    assert hashlib.sha256(content).hexdigest() == file["sha256"]
    assert content in [stored.get()["Body"].read() for stored in s3[0].objects.all()]
    assert not (deployment.data_dir / "files").exists()

    with tls_before_postgres(deployment.database.connection()["host"], certificate) as port:
        tls = f"sslmode=verify-full&sslrootcert={certificate.file}"
        url = f"postgresql://prmplatform_backup@127.0.0.1:{port}/prmplatform?{tls}"
        monkeypatch.setitem(deployment.env, "PRM_BACKUP_DATABASE_URL", url)
        deployment.run("backup", tmp_path / "backup.zip")
    with zipfile.ZipFile(tmp_path / "backup.zip") as backup:
        assert content in map(backup.read, backup.namelist())
        dump = backup.extract("database.dump", tmp_path)
    traces = [client_program("pg_restore"), "--table=annotations_trace", "--file=-", dump]
    assert b"Task 2" in subprocess.run(traces, capture_output=True, check=True).stdout


def test_invitations_go_to_a_mail_server_that_wants_tls_and_a_password(deployment, mailbox):
    with deployment.api("small", deployment.tokens["small"]) as api:
        invitation = {"emails": ["new@small.test"], "role": "labeler"}
        api.post("invitations/", json=invitation).raise_for_status()
    assert wait_for(lambda: mailbox.letters, "the invitation")[0].rcpt_tos == ["new@small.test"]


def test_one_organizations_stuck_backlog_does_not_hold_up_another(deployment):
    with (
        project_in(deployment, "large", "big") as large,
        project_in(deployment, "small", "few") as small,
        deployment.admin() as admin,
    ):
        deployment.workers[0].popen.send_signal(signal.SIGSTOP)
        backlog = [large.upload("big", records(5, f"{n}-")) for n in range(6)]
        hold_imports(admin, "big")
        deployment.workers[0].popen.send_signal(signal.SIGCONT)
        assert small.result(small.upload("few", records(1)))["created"] == 1
        assert sorted(state(large, job) for job in backlog) == ["queued"] * 5 + ["running"]
        admin.execute("COMMIT")
        assert [large.result(job)["created"] for job in backlog] == [5] * 6


def test_a_cancel_stops_a_job_in_the_middle_of_a_query(deployment):
    waiting = "SELECT 1 FROM pg_stat_activity WHERE wait_event_type = 'Lock'"
    with project_in(deployment, "small", "cancel") as api, deployment.admin() as admin:
        admin.execute("BEGIN; LOCK annotations_tracebody IN SHARE MODE")
        started = api.upload("cancel", records(1))  # A push that has to wait becomes a job.
        wait_for(lambda: deployment.query(waiting), "the import")
        assert api.post(f"jobs/{started.json()['id']}/cancel/").json()["state"] == "cancelled"
        wait_for(lambda: not deployment.query("SELECT 1 FROM jobs_job WHERE stopping"), "the stop")
        wait_for(lambda: not deployment.query(waiting), "the query's end")


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM], ids=["killed", "stopped"])
def test_a_job_whose_worker_ends_gets_one_result(deployment, number):
    (worker,), slug = deployment.workers, number.name.lower()
    with project_in(deployment, "small", slug) as api, deployment.admin() as admin:
        admin.execute("BEGIN; LOCK annotations_tracebody IN SHARE MODE")
        started = api.upload(slug, records(5))
        wait_for(lambda: state(api, started) == "running", "the import")
        worker.stop(number)
        admin.execute("COMMIT")
        worker.start()
        assert api.result(started)["created"] == 5
        assert len(api.get(f"projects/{slug}/traces/").json()["results"]) == 5
    counts = "SELECT attempts, crashes FROM jobs_job WHERE id = %s"
    assert deployment.query(counts, started.json()["id"]) == [(2, int(number == signal.SIGKILL))]


def test_a_job_started_while_redis_is_dead_runs_once_it_is_back(deployment):
    with project_in(deployment, "small", "outage") as api:
        deployment.redis.stop(signal.SIGKILL)
        started = api.upload("outage", records(2))
        assert state(api, started) == "queued"
        deployment.redis.start()
        assert api.result(started)["created"] == 2


def test_every_part_shows_its_health_and_logs_json_without_tokens(deployment):
    scraper = {"Authorization": "Bearer scraper"}
    metrics = httpx.get(f"{deployment.url}/metrics", headers=scraper, trust_env=False)
    assert 'route="/healthz",status="200"' in metrics.text
    for name in ("worker0.alive", "scheduler0.alive"):
        wait_for((deployment.folder / name).exists, name)
    output = "".join(service.output for service in deployment.services)
    assert {"request"} <= {json.loads(line)["message"] for line in output.splitlines()}
    assert not any(token in output for token in deployment.tokens.values())
