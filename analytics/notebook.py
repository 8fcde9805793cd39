"""The error figures and their plots, from a downloaded `annotations` export."""

import gzip
import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from analytics.stats.cases import NO_VALUE, OTHER, Marks, RatedTrace, categories_in, largest_groups
from analytics.stats.errors import errors
from annotations.schemes.base import sign
from traceformats.steptext import as_text

Line = Mapping[str, Any]
Where = str | PathLike[str]


def load_annotations(path: Where) -> list[dict[str, Any]]:
    """The lines of `annotations.jsonl`, given that file, its `.gz` or the export's folder."""
    file = Path(path) / "annotations.jsonl" if Path(path).is_dir() else Path(path)
    opener: Any = gzip.open if file.suffix == ".gz" else open
    try:
        with opener(file, "rt", encoding="utf-8-sig") as lines:
            return [_read(file, n, line) for n, line in enumerate(lines, 1) if line.strip()]
    except UnicodeDecodeError:
        raise ValueError(f"{file} is not UTF-8 text.") from None


def _read(file: Path, number: int, line: str) -> dict[str, Any]:
    try:
        record = json.loads(line)
    except json.JSONDecodeError as error:
        raise ValueError(f"{file}, line {number}, is not one JSON record: {error.msg}.") from None
    if not (isinstance(record, dict) and "id" in record and "annotations" in record):
        raise ValueError(f"{file}, line {number}, is not from an `annotations` export.")
    return record


def process_reward_stats(
    annotations: Iterable[Line], group_by: str | None = "agent_model"
) -> dict[str, Any]:
    """The figures of the `errors` report. Steps count from 0."""
    by_trace: defaultdict[Any, list[Line]] = defaultdict(list)
    for line in annotations:
        if line.get("purpose", "work") == "work":
            by_trace[line["id"]].append(line)
    cases = [_case(key, lines, group_by) for key, lines in enumerate(by_trace.values())]
    named = largest_groups(Counter(case.group for case in cases))
    for case in cases:
        case.group = case.group if case.group in named else OTHER
    return errors(cases) | {"group_by": group_by}


def _case(key: int, lines: list[Line], group_by: str | None) -> RatedTrace:
    marks = [_marks(line) for line in lines]
    pairs = list(zip(lines, marks, strict=True))
    votes = [m for line, m in pairs if line.get("kind", "human") == "human" and m.counts]
    final = next((said for line, said in pairs if line.get("final")), None)
    # Files from other tools mark nothing as final: there, votes that agree are.
    if "final" not in lines[0] and len({tuple(vote.scores) for vote in votes}) == 1:
        final = votes[0]
    trace = lines[0].get("trace") or {}
    value = trace.get(group_by) if group_by in ("agent_model", "task_id") else None
    group = as_text(value or trace.get("metadata", {}).get(group_by)) or NO_VALUE
    task = (trace.get("task_id"), None if trace.get("task_id") else trace.get("task") or key)
    steps = max(len(said.scores) for said in marks)
    by_reference = any(line.get("final") and line.get("kind") == "reference" for line in lines)
    return RatedTrace(key, steps, task, group, final, marks=votes, by_reference=by_reference)


def _marks(line: Line) -> Marks:
    shapes = line.get("current_annotations") or line["annotations"]
    verdict = line.get("verdict")
    if not verdict:
        scores: Any = next((shape["labels"] for shape in shapes.values() if "mode" in shape), [])
        polarities = [None if score is None else sign(score) for score in scores]
        outcome = shapes.get("outcome", {}).get("label")
        verdict = {"scores": scores, "polarities": polarities, "outcome": outcome}
    return Marks(
        scores=verdict["scores"],
        polarities=verdict["polarities"],
        outcome=verdict["outcome"] or "",
        categories=categories_in(shapes),
        counts=line.get("counts", True),
    )


def plot_error_distribution(
    annotations: Iterable[Line],
    output_path: Where | None = None,
    normalize_by_trace_length: bool = False,
    title: str = "Where the first error falls",
) -> Figure:
    """First errors by step, counted from 1, or by the share of the trace that came before."""
    stats = process_reward_stats(annotations, None)
    figure, axes = _canvas(title)
    if normalize_by_trace_length:
        tenths = stats["error_by_relative_position"]
        axes.bar([float(start) + 0.05 for start in tenths], list(tenths.values()), 0.09)
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.set_xlabel("Share of the trace before its first error")
    else:
        steps = stats["error_by_position"]
        axes.bar([int(step) + 1 for step in steps], list(steps.values()))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.set_xlabel("Step of the first error")
    total = stats["total_traces"]
    axes.set_ylabel(f"Traces ({total - stats['all_correct_count']:,} of {total:,} have an error)")
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    return _saved(figure, output_path)


def plot_reward_curves(
    annotations: Iterable[Line],
    output_path: Where | None = None,
    group_by: str | None = "agent_model",
    title: str = "Cumulative reward",
) -> Figure:
    """For each group, the mean sum of scores among the traces that reach a step."""
    groups = process_reward_stats(annotations, group_by)["groups"]
    figure, axes = _canvas(title)
    for group in groups.values():
        curve = group["reward_curve"]
        axes.plot([p["step"] + 1 for p in curve], [p["mean"] for p in curve], marker=".")
    if groups and group_by:
        names = [f"{name} (n={group['total_traces']:,})" for name, group in groups.items()]
        for text in axes.legend(axes.lines, names, frameon=False).get_texts():
            text.set_parse_math(False)
    axes.set(xlabel="Step", ylabel="Mean cumulative score")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    return _saved(figure, output_path)


def _canvas(title: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(8, 4.5), dpi=120, layout="constrained")
    axes = figure.subplots()
    axes.set_title(title, parse_math=False)
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def _saved(figure: Figure, path: Where | None) -> Figure:
    if path is not None:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        figure.savefig(Path(path))
    return figure
