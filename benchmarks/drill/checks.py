"""What has to be true after the faults. Each check returns whether it is, and what it saw."""

from collections import Counter

from benchmarks.drill.load import IMPORT_SIZE, IMPORTED, LABELED, LIVE, SPAN_STEPS, Load
from tests.deployment import Deployment
from tests.processes import Api

Verdict = tuple[bool, str]


def labels_exist_once(deployment: Deployment, load: Load) -> Verdict:
    stored = deployment.query(
        """SELECT s.name, t.external_id, r.first_error FROM annotations_revision r
           JOIN annotations_annotation a ON a.id = r.annotation_id AND a.kind = 'human'
           JOIN annotations_source s ON s.id = a.source_id
           JOIN annotations_trace t ON t.id = a.trace_id"""
    )
    told = [(*key, step) for key, step in load.witness.labels.items()]
    return Counter(stored) == Counter(told), f"{len(told)} acknowledged, {len(stored)} stored"


def overlap_is_exact(deployment: Deployment, traces: int, overlap: int) -> Verdict:
    votes = Counter(
        count
        for (count,) in deployment.query(
            """SELECT count(a.id) FROM annotations_trace t
               JOIN tenants_project p ON p.id = t.project_id AND p.slug = %s
               LEFT JOIN annotations_annotation a ON a.trace_id = t.id AND a.kind = 'human'
               GROUP BY t.id""",
            LABELED,
        )
    )
    seen = ", ".join(f"{number} traces with {count} labels" for count, number in votes.items())
    return votes == {overlap: traces}, seen


def jobs_have_ended(deployment: Deployment, load: Load) -> Verdict:
    jobs = deployment.query("SELECT id, state, error, attempts FROM jobs_job")
    ended = all(state == "succeeded" or state == "failed" and error for _, state, error, _ in jobs)
    none_lost = load.witness.jobs <= {job[0] for job in jobs}
    states = Counter(f"{state}: {error}" if error else state for _, state, error, _ in jobs)
    seen = [f"{sum(job[3] > 1 for job in jobs)} needed another attempt"]
    seen += [f"{count} {state}" for state, count in states.most_common()]
    return ended and none_lost, "; ".join(seen)


def imports_are_whole(deployment: Deployment) -> Verdict:
    """One that failed has stored what it says, which may be everything."""
    jobs = deployment.query(
        """SELECT j.state = 'succeeded', count(t.id),
             coalesce((coalesce(j.result, j.checkpoint)::json ->> 'created')::int, 0)
           FROM jobs_job j JOIN tenants_project p ON p.id = j.project_id AND p.slug = %s
           LEFT JOIN annotations_trace t ON t.imported_by_id = j.id
           WHERE j.kind = 'import' GROUP BY j.id""",
        IMPORTED,
    )
    done = [stored for succeeded, stored, _ in jobs if succeeded]
    truthful = sum(stored == said for _, stored, said in jobs)
    seen = f"{done.count(IMPORT_SIZE)} of {len(done)} that succeeded are complete"
    seen += f"; {truthful} of all {len(jobs)} stored what they say"
    return set(done) == {IMPORT_SIZE} and truthful == len(jobs), seen


def files_are_whole(load: Load, api: Api) -> Verdict:
    jobs = api.get("jobs/", params={"page_size": 1000}).json()["results"]
    missing = [job["id"] for job in jobs if not load.download(api, job)]
    problems = load.witness.surprises + [f"Job {job}'s files are missing" for job in missing]
    seen = f"{load.witness.whole_downloads} downloads matched their checksums"
    return not problems and load.witness.whole_downloads > 0, "; ".join([seen, *problems])


def spans_are_stored(deployment: Deployment, load: Load) -> Verdict:
    read = set(deployment.query("SELECT key, unnest(span_ids) FROM live_arrival"))
    steps = deployment.query(
        """SELECT t.external_id, t.total_steps FROM annotations_trace t
           JOIN tenants_project p ON p.id = t.project_id AND p.slug = %s""",
        LIVE,
    )
    told = load.witness.spans
    whole = dict(steps) == {trace: SPAN_STEPS for trace, _ in told}
    complete = sum(count == SPAN_STEPS for _, count in steps)
    seen = f"{len(told)} acknowledged, {len(read)} read; {complete} of {len(steps)} traces complete"
    return bool(told) and read == told and whole, seen
