"""Traces as long as coding agents write them: memory, and how CPU time grows with the steps."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from benchmarks.speed.meter import Cost, measure
from benchmarks.speed.ours import Ours, all_correct
from benchmarks.speed.tool import Rows, Setup, verdict
from benchmarks.speed.work import long_labels, long_records

TRACES, STEPS, MOST_STEPS = 1000, 300, 2000
MOST_MB, MOST_GROWTH = 350, 15
_PER_FILE = 250  # 600 MB
_VISITS = 3  # of a page: the clock of CPU time ticks only every 10 ms
_REPORTS = ("agreement", "errors")

Action = Callable[[], Any]


def _lines(records: Any) -> bytes:
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def import_long(ours: Ours, slug: str, traces: int, steps: int) -> Cost:
    ours.create(slug)
    parts = (range(at, min(at + _PER_FILE, traces)) for at in range(0, traces, _PER_FILE))
    costs = [ours.add(long_records(numbers, steps)) for numbers in parts]
    seconds, cpu = sum(c.seconds for c in costs), sum(c.cpu_seconds for c in costs)
    return Cost(seconds, cpu, max(cost.peak_mb for cost in costs))


def import_votes(ours: Ours, traces: int, steps: int) -> None:
    """Two votes on all traces but the last. They agree on the first, and not on the second."""
    for source, dissent in (("simulated-a", False), ("simulated-b", True)):
        file = ("labels.jsonl", _lines(long_labels(range(traces - 1), steps, dissent=dissent)))
        given = {"source": source, "kind": "human"}
        result = ours.job("label-imports/", files={"file": file}, data=given)
        assert result["created"] == traces - 1, result


def change_rules(ours: Ours, consensus: str) -> None:
    ours.api.patch(f"projects/{ours.slug}/", json={"consensus": consensus}).raise_for_status()


def _change_rules_and_wait(ours: Ours) -> None:
    change_rules(ours, "majority")
    ours.finish(ours.api.get("jobs/").json()["results"][0])


def _export(ours: Ours, format: str) -> int:
    return sum(file["bytes"] for file in ours.job("exports/", json={"format": format})["files"])


def _pages(ours: Ours) -> Iterator[tuple[str, Action]]:
    lead, labeler = ours.browser(ours.lead), ours.browser(ours.labelers[0])
    traces = f"projects/{ours.slug}/traces/"
    disputed = ours.api.get(traces, params={"id": "long1"}).json()["results"][0]["pk"]

    def visit(client: Any, path: str) -> None:
        for _ in range(_VISITS):
            client.get(path).raise_for_status()

    for name, client, path in (
        ("Dashboard", lead, ours.page()),
        ("Trace table", lead, ours.page("traces/")),
        ("Search", lead, ours.page("traces/?q=university")),
        ("Trace page", lead, ours.page(f"traces/{disputed}/")),
        ("Trace over REST", ours.api, f"{traces}{disputed}/"),
        ("Dispute list", lead, ours.page("disputes/")),
        ("Adjudication page", lead, ours.page(f"disputes/{disputed}/")),
        ("Labeling page", labeler, ours.page("label/")),
    ):
        yield f"{name}, {_VISITS} times", partial(visit, client, path)


def _actions(
    ours: Ours, traces: int, steps: int, formats: list[str]
) -> Iterator[tuple[str, Action]]:
    """Each needs those before it. An export returns its size."""
    yield "Import of labels", partial(import_votes, ours, traces, steps)
    yield from _pages(ours)
    api, base = ours.rest(ours.labelers[0]), f"projects/{ours.slug}/"
    held = api.post(f"{base}queue/next/").raise_for_status().json()["id"]
    path, answer = f"{base}assignments/{held}/submit/", {"annotations": all_correct(steps)}
    yield "Submit", lambda: api.post(path, json=answer).raise_for_status()
    lead, file = ours.browser(ours.lead), ("t.jsonl", _lines(long_records([0], steps)))
    upload = partial(lead.post, ours.page("imports/"), files={"file": file}, follow_redirects=True)
    yield "Import preview", lambda: upload().raise_for_status()
    for kind in _REPORTS:
        yield f"Report `{kind}`", partial(ours.job, "reports/", json={"kind": kind})
    for format in formats:
        yield f"Preview `{format}`", partial(ours.post, "exports/preview/", json={"format": format})
        yield f"Export `{format}`", partial(_export, ours, format)
    yield "Change of rules", partial(_change_rules_and_wait, ours)
    remove = {"action": "remove", "filter": {}, "with_labels": True}
    yield "Remove all", partial(ours.job, "traces/bulk/", json=remove)


def _costs(
    ours: Ours, traces: int, steps: int, formats: list[str]
) -> Iterator[tuple[str, Cost, Any]]:
    # Indexing begins before the import is seen to end, so it cannot be timed alone.
    with measure(ours.pids) as with_index:
        imported = import_long(ours, f"long-{traces}-{steps}", traces, steps)
        ours.wait_for_index()
    yield "Import", imported, None
    yield "Import and search index", with_index, None
    for name, action in _actions(ours, traces, steps, formats):
        with measure(ours.pids) as cost:
            result = action()
        yield name, cost, result


def long(setup: Setup) -> Rows:
    traces = 20 if setup.quick else TRACES
    yield [f"{traces:,} traces of {STEPS} steps", "Cost", f"At most {MOST_MB} MB"]
    with Ours(setup.folder / "ours", setup.environments) as ours:
        ours.start(1)
        for name, cost, _ in _costs(ours, traces, STEPS, ["annotations", "trl_prm", "csv"]):
            yield [name, str(cost), verdict(cost.peak_mb <= MOST_MB)]


def steps(setup: Setup) -> Rows:
    most = 500 if setup.quick else MOST_STEPS
    yield [
        *("Three traces", f"{most // 10} steps", f"{most:,} steps", "Ratio", "Largest process"),
        f"At most {MOST_GROWTH} times and {MOST_MB} MB",
    ]
    with Ours(setup.folder / "ours", setup.environments) as ours:
        ours.start(1)
        formats = [each["name"] for each in ours.api.get("export-formats/").json()["results"]]
        list(_costs(ours, 3, 5, formats))  # so that loading code does not flatter the ratios
        few = list(_costs(ours, 3, most // 10, formats))
        for (name, small, size), (_, large, grown) in zip(
            few, _costs(ours, 3, most, formats), strict=True
        ):
            ratio = large.cpu_seconds / max(small.cpu_seconds, 0.01)
            is_linear = not (isinstance(size, int) and grown > MOST_GROWTH * size)
            met = verdict(large.peak_mb <= MOST_MB and (ratio <= MOST_GROWTH or not is_linear))
            times = (f"{cost.cpu_seconds:.2f} CPU-s" for cost in (small, large))
            note = "" if is_linear else "; its output is not linear"
            yield [name, *times, f"{ratio:.1f}", f"{large.peak_mb:.0f} MB", met + note]
