"""`make drill`. It needs Linux and `redis-server`, and uses only servers that it starts itself."""

import itertools
import shutil
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import click

from benchmarks.drill import checks
from benchmarks.drill.backup import backup_restores
from benchmarks.drill.faults import FAULTS, Fault
from benchmarks.drill.load import IMPORTED, LABELED, LIVE, ORG, Load, long_record, mixed_records
from tests.deployment import Deployment, deployed
from tests.processes import wait_for

LABELERS, OVERLAP = 6, 2
FAULT_SECONDS, CALM_SECONDS, LIMIT_SECONDS = 5, 6, 900
# Shorter than the defaults only so that the drill is quick.
SETTINGS = {"PRM_JOB_LEASE_SECONDS": "10", "PRM_SWEEP_SECONDS": "2", "PRM_WEB_PROCESSES": "1"}


@click.command()
@click.option("--traces", default=500, show_default=True, help="Enough to outlast the faults.")
@click.option("--backup-traces", default=15_000, show_default=True, help="In the backed-up import.")
@click.option("--no-faults", is_flag=True, help="Only the work, the backup and the checks.")
def main(traces: int, backup_traces: int, no_faults: bool) -> None:
    if not shutil.which("redis-server"):
        raise click.ClickException("The drill needs redis-server on PATH.")
    folder = Path(tempfile.mkdtemp(prefix="prm-drill-"))
    click.echo(f"Working in {folder}, which is kept if the drill fails.")
    with deployed(folder, copies=2, durable=True, **SETTINGS) as deployment:
        verdicts = drill(deployment, traces, backup_traces, {} if no_faults else FAULTS)
    for name, (passed, seen) in verdicts.items():
        click.echo(f"{'ok    ' if passed else 'FAILED'} {name}: {seen}")
    if not all(passed for passed, _ in verdicts.values()):
        sys.exit(1)
    shutil.rmtree(folder)


def drill(
    deployment: Deployment, traces: int, backup_traces: int, faults: dict[str, Fault]
) -> dict[str, checks.Verdict]:
    emails = [f"simulated{number}@drill.test" for number in range(LABELERS)]
    tokens = deployment.add_users(*emails, org=ORG, role="labeler")
    (owner,) = deployment.add_users("owner@drill.test", org=ORG, role="owner")
    api = deployment.api(ORG, owner)
    for slug in (LABELED, IMPORTED, LIVE):
        rules = {"preset": "first_error", "overlap": OVERLAP, "members": emails}
        rules["otlp_idle_seconds"] = 2
        api.post("projects/", json={"slug": slug, "name": slug, **rules}).raise_for_status()
    labeled = [*mixed_records(traces - 1, "t", every=25), long_record("longest", 2000)]
    api.finish(api.upload(LABELED, labeled), LIMIT_SECONDS)

    load = Load(deployment.urls, deadline=time.monotonic() + LIMIT_SECONDS)
    with ThreadPoolExecutor(LABELERS + 2) as pool:
        clients = [pool.submit(load.label, *person) for person in zip(emails, tokens, strict=True)]
        clients += [pool.submit(client, owner) for client in (load.run_pipeline, load.run_agent)]
        try:
            recovered = cause_faults(deployment, load, faults)
            load.faults_over.set()
            for client in clients:
                client.result()
        finally:
            load.abandoned.set()
    unfinished = """SELECT 1 FROM jobs_job WHERE finished_at IS NULL
                    UNION SELECT 1 FROM live_arrival WHERE received_bytes > read_bytes"""
    with suppress(TimeoutError):  # The check of the jobs reports it.
        wait_for(lambda: not deployment.query(unfinished), "the jobs to end", seconds=180)
    return {
        "labeling resumed": (all(recovered), f"after {sum(recovered)} of {len(faults)} faults"),
        "each label once": checks.labels_exist_once(deployment, load),
        "exact overlap": checks.overlap_is_exact(deployment, traces, OVERLAP),
        "jobs ended": checks.jobs_have_ended(deployment, load),
        "whole imports": checks.imports_are_whole(deployment),
        "no span lost": checks.spans_are_stored(deployment, load),
        "whole files": checks.files_are_whole(load, api),
        **backup_restores(deployment, owner, backup_traces),
    }


def cause_faults(deployment: Deployment, load: Load, faults: dict[str, Fault]) -> list[bool]:
    """For each fault, whether labels were acknowledged after it."""
    recovered = []
    time.sleep(CALM_SECONDS)
    for name, fault in faults.items():
        with fault(deployment):
            began = time.monotonic()
            time.sleep(FAULT_SECONDS)
        mended = time.monotonic()
        while load.witness.label_times[-1] < mended and time.monotonic() < mended + 30:
            time.sleep(0.1)
        time.sleep(CALM_SECONDS)
        times = [began, *sorted(moment for moment in load.witness.label_times if moment > began)]
        pause = max((b - a for a, b in itertools.pairwise(times)), default=float("inf"))
        click.echo(f"{name}: the longest time without a label was {pause:.1f} s")
        recovered.append(times[-1] > mended)
    return recovered


main()
