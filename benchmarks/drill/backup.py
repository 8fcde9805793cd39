"""A backup whose dump holds half an import, which then ends before the files are copied."""

import signal
from collections import Counter

from benchmarks.drill.checks import Verdict
from benchmarks.drill.load import LABELED, ORG, mixed_records
from tests.deployment import Deployment
from tests.processes import COMMAND, Api, Process, Server, wait_for

PROJECT, PATIENCE_SECONDS = "backed-up", 600


def backup_restores(deployment: Deployment, token: str, traces: int) -> dict[str, Verdict]:
    """Into a new `prmplatform serve`, which ends the import and builds the same exports again."""
    api, file = deployment.api(ORG, token), deployment.folder / "backup.zip"
    before = _checksums(api, LABELED)
    deployment.run("backup", deployment.folder / "first.zip")  # which has to lock each table once
    api.post("projects/", json={"slug": PROJECT, "name": PROJECT, "preset": "first_error"})
    backup = Process([*COMMAND, "backup", file], deployment.folder / "backup.log", deployment.env)
    stored = f"""SELECT count(*) FROM annotations_trace t
                 JOIN tenants_project p ON p.id = t.project_id AND p.slug = '{PROJECT}'"""
    dumping = "SELECT 1 FROM pg_stat_activity WHERE application_name = 'pg_dump'"
    try:
        with deployment.admin() as admin:
            started = api.upload(PROJECT, mixed_records(traces, "b"))
            wait_for(lambda: admin.execute(stored).fetchone()[0], "a batch", PATIENCE_SECONDS)
            admin.execute("BEGIN; LOCK annotations_tracebody IN SHARE MODE")
            [(in_dump,)] = admin.execute(stored)
            backup.start()
            backup.wait_until(lambda: deployment.query(dumping + " AND backend_xmin IS NOT NULL"))
            backup.popen.send_signal(signal.SIGSTOP)
        api.finish(started, PATIENCE_SECONDS)
    finally:
        if backup.popen:
            backup.popen.send_signal(signal.SIGCONT)
    assert backup.popen.wait(PATIENCE_SECONDS) == 0, backup.output
    original = _steps_by_id(api)

    key = deployment.env["PRM_SECRET_KEY"]
    copy = Server(deployment.folder / "copy", PRM_SECRET_KEY=key, PRM_SWEEP_SECONDS="2")
    copy.run("restore", file)
    try:
        api = copy.start().api(ORG, token)
        job = api.finish(started, PATIENCE_SECONDS)
        restored, after = _steps_by_id(api), _checksums(api, LABELED)
    finally:
        copy.stop()
    same = len(before.items() & after.items())
    return {
        "backup during an import": (
            in_dump < traces == restored.total() and restored == original and not job["error"],
            f"{in_dump} of {traces} traces at the backup, {restored.total()} after the restore",
        ),
        "backup and restore": (
            before == after,
            f"{same} of {len(before)} export files have the same checksum",
        ),
    }


def _steps_by_id(api: Api) -> Counter[tuple[str, int]]:
    found, url = Counter[tuple[str, int]](), f"projects/{PROJECT}/traces/?page_size=1000"
    while url:
        page = api.get(url).raise_for_status().json()
        found.update((trace["id"], trace["total_steps"]) for trace in page["results"])
        url = page["next"]
    return found


def _checksums(api: Api, project: str) -> dict[tuple[str, str], str]:
    return {
        (format, file["name"]): file["sha256"]
        for format in ("annotations", "prm")
        for file in api.finish(api.export(project, format), PATIENCE_SECONDS)["result"]["files"]
        if file["name"].endswith((".jsonl", ".parquet"))
    }
