"""The same work for each tool, several times over, and our ratios to the peers."""

import shutil
from dataclasses import astuple, dataclass
from statistics import median

from benchmarks.speed.label_studio import LabelStudio, LabelStudioInProduction
from benchmarks.speed.meter import Cost, drive, measure
from benchmarks.speed.ours import Ours
from benchmarks.speed.potato import Potato
from benchmarks.speed.tool import Rows, Setup, Tool, verdict

TRACES, LABELERS, SECONDS = 10_000, 8, 20
TOOLS: dict[type[Tool], str] = {
    Ours: "PRM Platform",
    Potato: "Potato",
    LabelStudio: "Label Studio",
    LabelStudioInProduction: "Label Studio, gunicorn",
}


@dataclass
class Result:
    imported: Cost
    labels_a_second: float
    cpu_ms_a_label: float
    errors: int
    exported: Cost | None
    indexed: Cost | None


def _run(tool: Tool, traces: int, seconds: float) -> Result:
    if isinstance(tool, Ours):
        tool.start(LABELERS)
    imported = tool.import_traces(traces)
    indexed = tool.wait_for_index() if isinstance(tool, Ours) else None
    labelers = [tool.labeler(number) for number in range(LABELERS)]
    drive(labelers, 3)  # warms caches and pools
    with measure(tool.pids) as cost:
        load = drive(labelers, seconds)
    done = len(load.latencies)
    each = cost.cpu_seconds / max(done, 1) * 1000
    return Result(imported, done / cost.seconds, each, len(load.errors), tool.export(), indexed)


def _median_cost(costs: list[Cost | None]) -> str:
    figures = [astuple(cost) for cost in costs if cost]
    return str(Cost(*map(median, zip(*figures, strict=True)))) if figures else "none with text"


def _medians(results: list[Result]) -> list[str]:
    rate, errors = median(r.labels_a_second for r in results), median(r.errors for r in results)
    return [
        _median_cost([r.imported for r in results]),
        f"{rate:.1f} a second, {errors:.0f} errors",
        f"{median(r.cpu_ms_a_label for r in results):.0f} ms",
        _median_cost([r.exported for r in results]),
    ]


def _ratios(run: dict[type[Tool], Result]) -> dict[tuple[str, int | None], float]:
    """By name and target. Of Label Studio's two servers, the faster one counts."""
    ours, studios = run[Ours], (run[LabelStudio], run[LabelStudioInProduction])
    assert ours.exported
    labels = max(studio.labels_a_second for studio in studios)
    imported = min(studio.imported.seconds for studio in studios)
    exported = min(studio.exported.seconds for studio in studios if studio.exported)
    return {
        ("Labels a second, to Potato", 12): ours.labels_a_second / run[Potato].labels_a_second,
        ("Labels a second, to Label Studio", None): ours.labels_a_second / labels,
        ("Import, to Label Studio", 4): imported / ours.imported.seconds,
        ("Export, to Label Studio", 15): exported / ours.exported.seconds,
    }


def peers(setup: Setup) -> Rows:
    traces, seconds = (1000, 3) if setup.quick else (TRACES, SECONDS)
    yield ["", f"Import {traces:,}", f"{LABELERS} labelers", "CPU a label", f"Export {traces:,}"]
    runs: list[dict[type[Tool], Result]] = [{} for _ in range(setup.runs)]
    for run in runs:  # The tools take turns, so that a change in the machine's speed touches all.
        for kind in TOOLS:
            with kind(setup.folder / "tool", setup.environments) as tool:
                run[kind] = _run(tool, traces, seconds)
            shutil.rmtree(tool.folder)
    for kind, name in TOOLS.items():
        yield [name, *_medians([run[kind] for run in runs])]
    yield [
        "Our search index, after the import",
        _median_cost([run[Ours].indexed for run in runs]),
        "",
        "",
        "",
    ]
    yield []
    yield ["Times as fast", "Target", "Median", "Range of the runs", ""]
    ratios = [_ratios(run) for run in runs]
    for name, target in ratios[0]:
        found = [each[name, target] for each in ratios]
        spread = f"{min(found):.1f} to {max(found):.1f}"
        met = verdict(median(found) >= target) if target else ""
        yield [name, str(target or ""), f"{median(found):.1f}", spread, met]
