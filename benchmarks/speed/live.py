"""How soon spans can be read as traces, beside Phoenix, and what they do to a labeler."""

import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.speed.meter import Cost, drive, measure
from benchmarks.speed.neighbours import SUBMIT_PAUSE, until
from benchmarks.speed.ours import LONGEST_JOB, Ours
from benchmarks.speed.phoenix import Phoenix
from benchmarks.speed.spans import as_traced, write_requests
from benchmarks.speed.tool import Rows, Setup, verdict
from benchmarks.speed.work import chat_records
from tests.processes import wait_for

TRACES, IDLE_SECONDS = 2000, 1


def _send(ours: Ours, slug: str, requests: Path, traces: int) -> Cost:
    """Until every trace is stored, the wait for further spans included."""
    project = {"slug": slug, "name": slug, "preset": "ternary", "otlp_idle_seconds": IDLE_SECONDS}
    ours.api.post("projects/", json=project).raise_for_status()
    path, headers = f"projects/{slug}/otlp/v1/traces", {"Content-Type": "application/x-protobuf"}
    waiting = "SELECT 1 FROM live_arrival WHERE received_bytes > read_bytes LIMIT 1"
    with ours.database() as db:
        with measure(ours.pids) as cost:
            for file in sorted(requests.iterdir()):
                body = file.read_bytes()
                while (answer := ours.api.post(path, content=body, headers=headers)).is_error:
                    time.sleep(int(answer.headers["Retry-After"]))
            wait_for(lambda: not db.execute(waiting).fetchone(), "the traces", LONGEST_JOB)
        [(stored,)] = db.execute(
            """SELECT count(*) FROM annotations_trace t
               JOIN tenants_project p ON p.id = t.project_id AND p.slug = %s""",
            [slug],
        )
    assert stored == traces, stored
    return cost


def live(setup: Setup) -> Rows:
    traces, requests = TRACES // (10 if setup.quick else 1), setup.folder / "requests"
    spans = write_requests(requests, map(as_traced, chat_records(traces)))
    yield [f"{traces:,} traces, {spans:,} spans", "Measured", "Target", ""]
    with (
        Ours(setup.folder / "ours", setup.environments) as ours,
        Phoenix(setup.folder / "phoenix", setup.environments) as phoenix,
    ):
        ours.start(1)
        ours.import_traces(traces)
        ours.wait_for_index()
        cost = _send(ours, "alone", requests, traces)
        ours.wait_for_index()
        submit = ours.labeler(0)
        drive([submit], 1, SUBMIT_PAUSE)
        idle = drive([submit], 5, SUBMIT_PAUSE)
        with ThreadPoolExecutor() as threads:
            sending = threads.submit(_send, ours, "beside", requests, traces)
            busy = until(sending.done, submit, SUBMIT_PAUSE)
        sending.result()
        ours.wait_for_index()
        seconds = phoenix.load(ours, requests, spans)
    faster, slower = seconds / cost.seconds, busy.high / idle.median
    yield ["Readable in PRM Platform after", str(cost), "", ""]
    yield ["Readable in Phoenix after", f"{seconds:.1f} s", "", ""]
    yield ["Times as fast", f"{faster:.1f}", "2", verdict(faster >= 2)]
    yield [
        f"A labeler's {len(busy.latencies)} submits meanwhile, 95th percentile",
        f"{busy.high * 1000:.0f} ms, {slower:.1f} times the idle median; {len(busy.errors)} errors",
        "3 times",
        verdict(slower <= 3 and not busy.errors),
    ]
