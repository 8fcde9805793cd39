"""The job that fetches scores from an endpoint. Threads only wait for it; this one stores."""

from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import asdict, dataclass, field
from typing import Any

from django.db.models import Exists, OuterRef

from annotations.importing.batches import MOST_LISTED
from annotations.models import RewardModel, Trace
from exports.formats.trl_prm import stepwise_text
from jobs.runner import Run
from scoring.pooling import NoScores, PoolingEndpoint
from scoring.store import chosen_traces, model_of, store_scores
from tenants.bulk import sized_batches, stored_bytes
from tenants.errors import Refused
from tenants.outbound import check_url
from tenants.rls import tenant
from tenants.secrets import decrypt

AT_ONCE, BATCH_BYTES = 8, 4_000_000
FAILURES_BEFORE_A_SUCCESS = 24


@dataclass
class Fetched:
    """The job's checkpoint."""

    last: int = 0
    created: int = 0
    unchanged: int = 0
    rejected: int = 0
    problems: list[dict[str, Any]] = field(default_factory=list)

    @property
    def done(self) -> int:
        return self.created + self.unchanged + self.rejected


def run(run: Run) -> dict[str, Any]:
    model, counts = model_of(run), Fetched(**run.job.checkpoint or {})
    traces = chosen_traces(run, model).filter(pk__gt=counts.last)
    if not run.job.params["again"]:
        traces = traces.exclude(Exists(model.scores.filter(trace=OuterRef("pk"))))
    with tenant(model.org_id):
        total = traces.count() + counts.done
    key = decrypt(model.encrypted_key) if model.encrypted_key else ""
    endpoint = PoolingEndpoint(model, check_url(model.base_url, "base_url"), key)
    with_bodies, weight = traces.select_related("body"), stored_bytes("body__data")
    pool = ThreadPoolExecutor(AT_ONCE, "pooling")
    try:
        for batch in sized_batches(model.org_id, with_bodies, weight, AT_ONCE, BATCH_BYTES):
            asked = {pool.submit(endpoint.scores, *stepwise_text(t.content)): t for t in batch}
            while wait(asked, timeout=1).not_done:
                run.progress(counts.done / max(total, 1))  # raises once the job is cancelled
            with tenant(model.org_id):
                trouble = _store(model, asked, counts)
                run.progress(counts.done / max(total, 1), asdict(counts))
            if trouble or counts.done == counts.rejected >= min(FAILURES_BEFORE_A_SUCCESS, total):
                raise Refused(trouble or f"No trace got scores. {counts.problems[0]['message']}")
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        endpoint.client.close()
    return {name: value for name, value in asdict(counts).items() if name != "last"}


def _store(model: RewardModel, asked: dict[Future[list[float]], Trace], counts: Fetched) -> str:
    """What went wrong that would go wrong for every trace, if anything."""
    scores, trouble = {}, ""
    for future, trace in asked.items():
        counts.last = trace.pk
        try:
            scores[trace.pk] = future.result()
        except NoScores as failure:
            counts.rejected += 1
            trouble = str(failure) if failure.stops else trouble
            if len(counts.problems) < MOST_LISTED:
                counts.problems.append({"id": trace.external_id, "message": str(failure)})
    created, unchanged = store_scores(model, scores)
    counts.created += created
    counts.unchanged += unchanged
    return trouble
