"""Copies of an attempt add no certainty, and the reward chart says what it leaves out."""

import random

from analytics import charts
from analytics.kinds import errors as errors_report
from analytics.notebook import process_reward_stats
from analytics.stats.agreement import agreement
from analytics.stats.cases import Marks, RatedTrace
from analytics.stats.errors import errors
from analytics.stats.judges import leaderboard
from analytics.stats.labelers import labelers


def marks(rng, source):
    scores = [rng.choice((1, 1, 1, -1)) for _ in range(3)]
    return Marks(
        source, [str(s) for s in scores], scores, scores, rng.choice(("success", "failure"))
    )


def rollouts(copies):
    rng = random.Random(0)
    tasks = [(marks(rng, ""), [marks(rng, "a"), marks(rng, "b")]) for _ in range(20)]
    return [
        RatedTrace(copy * 20 + task, 3, task, final=final, marks=votes)
        for copy in range(copies)
        for task, (final, votes) in enumerate(tasks)
    ]


def intervals(copies):
    cases = rollouts(copies)
    agreed = agreement(cases, ["a", "b"])
    lines = [
        {
            "id": case.key,
            "annotations": {"s": {"mode": "per_step", "labels": case.final.scores}},
            "trace": {"task_id": f"task {case.task}"},
        }
        for case in cases
    ]
    parts = [
        *(errors(cases), process_reward_stats(lines), agreed["pairs"][0], agreed["labels"]["1"]),
        *(leaderboard(cases, ["a"])["judges"]["a"], labelers(cases)["labelers"]["a"]),
    ]
    return [part["intervals"] for part in parts] + [agreed["intervals"]["percent_agreement"]]


def test_five_equal_rollouts_of_each_task_narrow_no_interval():
    once = intervals(1)
    assert once[0]["success_rate"] and once[-1]
    assert intervals(5) == once


def test_the_reward_chart_draws_no_thin_line_and_counts_what_it_leaves_out():
    rng = random.Random(0)
    groups = [f"m{n}" for n in range(9) for _ in range(5)] + ["lone"]
    cases = [RatedTrace(n, 3, n, group, marks(rng, "")) for n, group in enumerate(groups)]
    tables = errors_report.tables(errors(cases) | {"group_by": "agent_model"})
    chart = charts.lines(next(table for table in tables if table.key == "reward_curves"))
    assert (len(chart["series"]), chart["total"]) == (8, 10)
    assert {cell.n for line in chart["series"] for *_, cell in line["dots"]} == {5}
