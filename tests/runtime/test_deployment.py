"""The commands of `docker-compose.yml` on external Postgres, Redis and an S3 server."""

import hashlib
import json
import shutil
import signal
import zipfile
from contextlib import contextmanager

import boto3
import httpx
import pytest
from moto.server import ThreadedMotoServer

from tests.deployment import deployed
from tests.processes import records, wait_for


@pytest.fixture(scope="module")
def bucket():
    store = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    store.start()
    made = boto3.resource(
        "s3",
        endpoint_url="http://{}:{}".format(*store.get_host_and_port()),
        region_name="us-east-1",
        aws_access_key_id="test",
        aws_secret_access_key="test",
    )
    yield made.create_bucket(Bucket="files")
    store.stop()


@pytest.fixture(scope="module")
def deployment(tmp_path_factory, bucket):
    if not shutil.which("redis-server"):
        pytest.skip("needs `redis-server` on PATH")
    folder = tmp_path_factory.mktemp("deployment")
    with deployed(
        folder,
        PRM_S3_BUCKET=bucket.name,
        PRM_S3_ENDPOINT=bucket.meta.client.meta.endpoint_url,
        PRM_S3_REGION="us-east-1",
        PRM_S3_ACCESS_KEY="test",
        PRM_S3_SECRET_KEY="test",
        PRM_METRICS_TOKEN="scraper",
        PRM_JOB_LEASE_SECONDS="6",
        PRM_SWEEP_SECONDS="0.5",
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


def test_jobs_go_through_redis_and_their_files_to_s3_and_into_backups(deployment, bucket, tmp_path):
    with project_in(deployment, "small", "s3") as api:
        api.result(api.upload("s3", records(3)))
        api.label_next("s3", first_error_step=1)
        file = api.result(api.export("s3"))["files"][0]
        content = api.download(file).content
    assert hashlib.sha256(content).hexdigest() == file["sha256"]
    assert content in [stored.get()["Body"].read() for stored in bucket.objects.all()]
    assert not (deployment.data_dir / "files").exists()
    deployment.run("backup", tmp_path / "backup.zip")
    with zipfile.ZipFile(tmp_path / "backup.zip") as backup:
        assert content in map(backup.read, backup.namelist())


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
