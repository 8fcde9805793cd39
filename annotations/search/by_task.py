"""Traces by task: the list of tasks, and what tells one task from the others."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from os.path import commonprefix

from django.db.models import Avg, Count, Max, Min, Q, QuerySet

from annotations.models import Status, Trace
from annotations.models.traces import TASK_PREVIEW
from annotations.search.contents import contents_of

TASK_CURSOR = re.compile(r"-?[0-9]{1,19}")
SHARED = 40  # characters that tasks must begin with alike, for those to be left out


@dataclass
class Task:
    first: Trace
    traces: int
    final: int
    mean_reward: float | None
    min_reward: float | None
    max_reward: float | None


def tasks_in(
    traces: QuerySet[Trace], after: int | None, size: int
) -> tuple[list[Task], int | None]:
    """A page of the tasks of `traces`, and where the next one begins."""
    rest = traces if after is None else traces.filter(task_key__gt=after)
    figures = (
        *(Min("pk"), Count("pk"), Count("status", filter=Q(status=Status.FINAL))),
        *(Avg("reward"), Min("reward"), Max("reward")),
    )
    named = {f"figure{at}": figure for at, figure in enumerate(figures)}
    rows = list(rest.values_list("task_key").annotate(**named).order_by("task_key")[: size + 1])
    firsts = Trace.objects.in_bulk([row[1] for row in rows])
    found = [Task(firsts[pk], *more) for _key, pk, *more in rows[:size] if pk in firsts]
    found.sort(key=lambda task: task.first.pk)
    return found, rows[size - 1][0] if rows[size:] else None


def distinct_parts(traces: Sequence[Trace]) -> dict[int, str]:
    """Each trace's task, without the prompt that it shares with other tasks among these."""
    texts = {trace.task_key: trace.task for trace in traces}
    cut_off = {t.task_key: t for t in traces if len(t.task) == TASK_PREVIEW}
    starts = [trace.task[:SHARED] for trace in cut_off.values()]
    alike = [trace for trace in cut_off.values() if starts.count(trace.task[:SHARED]) > 1]
    texts |= {trace.task_key: content.task for trace, content in contents_of(alike)}
    groups: dict[str, set[str]] = {}
    for text in texts.values():
        groups.setdefault(text[:SHARED], set()).add(text)
    skipped = {start: _shared_length(group) for start, group in groups.items()}
    parts = {}
    for key, text in texts.items():
        skip = skipped[text[:SHARED]]
        parts[key] = "…" * bool(skip) + text[skip : skip + TASK_PREVIEW]
    return {trace.pk: parts[trace.task_key] for trace in traces}


def _shared_length(texts: set[str]) -> int:
    """Up to the start of the word in which they first differ."""
    if len(texts) < 2:
        return 0
    shared = commonprefix(list(texts))
    word = max(shared.rfind(" "), shared.rfind("\n")) + 1
    return word if len(shared) - word < 20 else len(shared) - 10
