"""A trace in brief: beside the table, and beside the other rollouts of its task."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from annotations.models import Annotation, Revision, Rules, Trace
from annotations.schemes import Label
from annotations.search.contents import contents_of
from annotations.search.hits import hits_in
from annotations.search.viewer import Viewer
from annotations.visibility import traces_of
from tenants.pages import PageRequest, page
from tenants.paging import paginate
from tenants.roles import BROWSE, REVIEW
from traceformats.steptext import action_text, content_text
from traceformats.trace import Step

ROLLOUTS, STEPS, PREVIEW_STEPS, PREVIEW_HITS, FIELDS = 8, 100, 40, 10, 30
STEP_LENGTH, TASK_LENGTH = 240, 3000


@dataclass(slots=True)
class Brief:
    number: int
    text: str
    failed: bool
    label: Label | None
    action: int  # equal for steps that did the same
    same_as: str = ""  # an earlier rollout that has done the same in every step so far


def _labels(rules: Rules, revision: Revision | None) -> list[Label | None]:
    if revision is None:
        return []
    reading = rules.read(revision)
    scheme, steps = reading.config.step_scheme, reading.config.steps(reading.content)
    known = reading.config.labels_for(scheme, steps) if scheme and steps else {}
    return [known.get(value or "") for value in reading.labels]


def _briefs(steps: Sequence[Step], labels: list[Label | None]) -> list[Brief]:
    found = []
    for index, step in enumerate(steps):
        text = action_text(step) or content_text(step)
        failed = any(result.is_error for result in step.results)
        label = labels[index] if index < len(labels) else None
        short = text[:STEP_LENGTH] + "…" * (len(text) > STEP_LENGTH)
        found.append(Brief(index + 1, short, failed, label, hash(text)))
    return found


def _listed(request: PageRequest, pk: int) -> Trace:
    """Not `get_trace`: a reviewer reaches what was served to them, but not its labels."""
    return get_object_or_404(traces_of(request.member, request.project), pk=pk)


@page(BROWSE)
def preview(request: PageRequest, pk: int) -> HttpResponse:
    trace, viewer = _listed(request, pk), Viewer(request.member, request.project)
    content = trace.content
    hits = hits_in(request.member, [trace], request.GET.get("search", ""), PREVIEW_HITS) or {}
    fields = trace.facets | {path: ", ".join(texts) for path, texts in trace.more_facets.items()}
    context = {
        "trace": trace,
        "task": _shortened(content.task, 700),
        "hits": hits.get(trace.pk, []),
        "steps": _briefs(content.steps[:PREVIEW_STEPS], _labels(viewer.rules, trace.final)),
        "more_steps": max(0, trace.total_steps - PREVIEW_STEPS),
        "fields": sorted(fields.items())[:FIELDS],
    }
    return render(request, "assigning/preview.html", context)


def _shortened(task: str, length: int) -> str:
    """A prompt comes first, and the question itself last."""
    return task if len(task) <= length else f"{task[: length // 3]} … {task[-length * 2 // 3 :]}"


@page(BROWSE)
def task(request: PageRequest, pk: int) -> HttpResponse:
    first, viewer = _listed(request, pk), Viewer(request.member, request.project)
    traces = traces_of(request.member, request.project).filter(task_key=first.task_key)
    listed = paginate(request, traces.select_related("final"), ROLLOUTS)
    said = Annotation.objects.filter(trace__in=listed.rows, counts=True)
    having = set(said.values_list("source_id", flat=True)) if viewer.may(REVIEW) else set()
    sources = {str(source.pk): name for name, source in viewer.sources if source.pk in having}
    answers = {trace.pk: trace.final for trace in listed.rows}
    if (chosen := request.GET.get("source", "")) in sources:
        answers = {
            a.trace_id: a.current for a in said.filter(source=int(chosen)).select_related("current")
        }
    rollouts = [
        (trace, _briefs(content.steps, _labels(viewer.rules, answers.get(trace.pk))))
        for trace, content in contents_of(listed.rows)
    ]
    rows = side_by_side([steps for _trace, steps in rollouts])
    shown = [trace for trace, _steps in rollouts]
    parts_at = next((row["number"] for row in rows if row["parts"]), None)
    # Long rollouts are shown from just before they part.
    start = max(0, (parts_at or 0) - 3) if len(rows) > STEPS else 0
    context = {
        "first": first,
        "task": _shortened(first.content.task, TASK_LENGTH),
        "page": listed,
        "count": traces.count(),
        "rollouts": [(_letter(at), trace, answers.get(trace.pk)) for at, trace in enumerate(shown)],
        "rows": [
            row | {"steps": list(zip(row["steps"], shown, strict=True))}
            for row in rows[start : start + STEPS]
        ],
        "longest": len(rows),
        "parts_at": parts_at,
        "sources": sources,
        "chosen": chosen,
    }
    return render(request, "assigning/task.html", context)


def _letter(at: int) -> str:
    return chr(ord("A") + at)


def side_by_side(rollouts: list[list[Brief]]) -> list[dict[str, Any]]:
    """A row for each step. It `parts` if rollouts that were alike so far are no longer."""
    rows, leaders = [], [0] * len(rollouts)
    for number, steps in enumerate(zip_longest(*rollouts), 1):
        paths = [
            (leader, step and step.action) for leader, step in zip(leaders, steps, strict=True)
        ]
        before, leaders = leaders, [paths.index(path) for path in paths]
        for at, step in enumerate(steps):
            if step and leaders[at] != at:
                step.same_as = _letter(leaders[at])
        rows.append({"number": number, "steps": steps, "parts": leaders != before})
    return rows
