"""The trace table, and the parts that it loads once its rows are shown."""

from typing import Any, NamedTuple
from urllib.parse import urlencode

from django.db.models import Prefetch, QuerySet
from django.http import HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from annotations.assigning.actions import ACTIONS
from annotations.assigning.address import Address
from annotations.assigning.columns import (
    COLUMNS,
    META,
    SCORE,
    Column,
    cells_of,
    chosen_columns,
    column_named,
)
from annotations.assigning.forms import BulkForm, FilterForm
from annotations.models import Assignment, Kind, Trace
from annotations.models.queue import HOLDING
from annotations.progress import progress_of
from annotations.search.by_task import TASK_CURSOR, distinct_parts, tasks_in
from annotations.search.completion import metadata_paths, suggestions
from annotations.search.hits import Hit, hits_in
from annotations.search.index import index_status
from annotations.search.keys import KEYS, keys_for
from annotations.search.label_filters import source_names
from annotations.search.line import MAX_LENGTH, quote
from annotations.search.narrowing import matching, saved_views
from annotations.search.score_filter import model_names
from annotations.search.sorting import BadCursor, sorted_page
from annotations.search.summary import MAX_VALUES, summarize
from annotations.search.viewer import Viewer
from annotations.visibility import traces_of
from jobs.large import awaited
from tenants.errors import Invalid
from tenants.pages import PageRequest, page
from tenants.paging import Page, paginate
from tenants.roles import BROWSE, MANAGE, RESULTS, REVIEW

SIZE, HITS, METADATA_COLUMNS = 50, 2, 60


class Row(NamedTuple):
    trace: Trace
    task: str
    hits: list[Hit]
    cells: list[tuple[str, str]]  # each column's name, and its text if it is metadata or a score


@page(BROWSE)
def table(request: PageRequest) -> HttpResponse:
    viewer, address = Viewer(request.member, request.project), Address.of(request)
    settings = address.settings
    columns = chosen_columns(viewer, settings)
    context: dict[str, Any] = {"grouped": settings.get("group") == "task"}
    try:
        traces = traces_of(viewer.member, viewer.project)
        traces = matching(viewer, traces, address.filters, paged=not context["grouped"])
        if context["grouped"]:
            context |= _tasks(request, address, traces)
        else:
            context |= _traces(request, viewer, address, traces, columns)
    except Invalid as error:
        context["problem"] = error.text
    if viewer.may(RESULTS):
        context["progress"] = progress_of(viewer.project, viewer.member)
    if viewer.may(MANAGE):
        context |= _for_leads(request, viewer, address)
    # Parameters other than the line come from links and from older saved views.
    others = {name: value for name, value in address.filters.items() if name != "search"}
    form = FilterForm(viewer.member, viewer.rules, others) if others else ()
    fields = [field for field in form if field.name in others]
    drawn = {"search", *(field.name for field in fields)}
    context |= {
        "rules": viewer.rules,
        "line": address.line,
        "filters": address.filters,
        "fields": fields,
        "hidden": [(k, v, k in others) for k, v in settings.items() if k not in drawn],
        "query": address.query(),
        "this_page": address.query(after=request.GET.get("after", "")),
        "cleared": address.query(**dict.fromkeys(address.filters, "")),
        "by_trace": address.query(group=""),
        "by_task": address.query(group="task"),
        "headers": [_header(address, column) for column in columns],
    }
    return render(request, "assigning/table.html", context)


def _traces(
    request: PageRequest,
    viewer: Viewer,
    address: Address,
    traces: QuerySet[Trace],
    columns: list[Column],
) -> dict[str, Any]:
    traces = traces.select_related("final", "batch", "team").defer("final__content")
    if not any(column.is_metadata for column in columns):
        traces = traces.defer("facets", "more_facets")
    if COLUMNS["holder"] in columns:
        holders = Assignment.objects.filter(stage__in=HOLDING).select_related("member__user")
        traces = traces.prefetch_related(Prefetch("assignments", holders.defer("draft"), "holders"))
    if order := address.settings.get("order"):
        try:
            found, after = sorted_page(viewer, traces, order, request.GET.get("after", ""), SIZE)
        except BadCursor:
            raise Invalid({"after": _("This link to a page is broken. Search again.")}) from None
        listed = _page(request, address, found, after)
    else:
        listed = paginate(request, traces, SIZE)
    tasks = distinct_parts(listed.rows)
    hits = hits_in(viewer.member, listed.rows, address.line, HITS) or {}
    cell = cells_of(listed.rows, columns)
    rows = [
        Row(
            trace,
            tasks[trace.pk],
            hits.get(trace.pk, []),
            [(c.name, cell(trace, c)) for c in columns],
        )
        for trace in listed.rows
    ]
    return {"page": listed, "rows": rows}


def _tasks(request: PageRequest, address: Address, traces: QuerySet[Trace]) -> dict[str, Any]:
    cursor = TASK_CURSOR.fullmatch(request.GET.get("after", ""))
    tasks, after = tasks_in(traces, int(cursor[0]) if cursor else None, SIZE)
    texts = distinct_parts([task.first for task in tasks])
    return {
        "page": _page(request, address, tasks, None if after is None else str(after)),
        "rows": [(task, texts[task.first.pk]) for task in tasks],
    }


def _page(request: PageRequest, address: Address, rows: list[Any], after: str | None) -> Page[Any]:
    first = f"?{address.query()}" if request.GET.get("after") else None
    return Page(rows, after and f"?{address.query(after=after)}", first)


def _header(address: Address, column: Column) -> dict[str, Any]:
    """Clicks sort it up, then down, and then not at all."""
    up, down, now = column.order, f"-{column.order}", address.settings.get("order")
    following = {up: down, down: ""}.get(now or "-?", up)
    direction = {up: "ascending", down: "descending"}.get(now or "-?")
    return {"column": column, "query": address.query(order=following), "direction": direction}


def _for_leads(request: PageRequest, viewer: Viewer, address: Address) -> dict[str, Any]:
    views = saved_views(viewer).values()
    context: dict[str, Any] = {
        "bulk": BulkForm(viewer.project),
        "saved": [(v, urlencode(v.filters), v.filters == address.settings) for v in views],
    }
    if job := awaited(request, "bulk"):
        context |= {"job": job, "left_out": ACTIONS[job.params["action"]].left_out}
    return context


@page(BROWSE)
def menus(request: PageRequest) -> HttpResponse:
    """The count, a menu for each filter, and the choice of columns."""
    viewer, address = Viewer(request.member, request.project), Address.of(request)
    columns = chosen_columns(viewer, address.settings)
    traces = matching(viewer, traces_of(viewer.member, viewer.project), address.filters)
    summary = summarize(traces, [column.name for column in columns if column.is_metadata])
    values: dict[str, list[Any]] = dict(summary.values)
    # A count that stayed the same would tell a reviewer that they were given gold.
    if not viewer.may(RESULTS):
        values = {key: sorted((v, None) for v, _n in counts) for key, counts in values.items()}
    judges = [f"judge.{quote(name)}" for name in source_names(viewer, Kind.MODEL)]
    for key in ("label", "category", "first_error", "labeler", "holder"):
        if key in keys_for(viewer):
            values[key] = [(quote(value), None) for value in KEYS[key].values(viewer)]
    found = {
        key: [(v, n, *address.toggled(key, v)) for v, n in counts] for key, counts in values.items()
    }
    found["judge"] = [
        (f"{judge.removeprefix('judge.')}: {verdict}", None, *address.toggled(judge, verdict))
        for judge in judges[:MAX_VALUES]
        for verdict in ("error", "no_error")
    ]
    offered = [column for column in COLUMNS.values() if viewer.may(column.roles)]
    if viewer.may(REVIEW):
        offered += [column_named(SCORE + name) for name in model_names(viewer) if "," not in name]
    paths = [path for path in metadata_paths(viewer) if "," not in path][:METADATA_COLUMNS]
    offered += [column_named(META + path) for path in paths]
    context = {
        "summary": summary,
        "index": index_status(viewer.member, viewer.project),
        "menus": [(key, items, any(i[-1] for i in items)) for key, items in found.items() if items],
        "columns": [(column, column in columns) for column in dict.fromkeys([*offered, *columns])],
        "kept": [(name, value) for name, value in address.settings.items() if name != "columns"],
        "grouped": address.settings.get("group") == "task",
        # Other pages take only the line.
        "passed_on": urlencode(address.filters) if [*address.filters] == ["search"] else "",
        "takes_results": viewer.may(RESULTS),
        "manages": viewer.may(MANAGE),
    }
    return render(request, "assigning/menus.html", context)


@page(BROWSE)
def complete(request: PageRequest) -> HttpResponse:
    typed = request.GET.get("typed", "")[:MAX_LENGTH]
    found = suggestions(Viewer(request.member, request.project), typed)
    # The whole line, since browsers count characters in another way.
    lines = [{"line": typed[: s.start] + s.text, "text": s.text, "help": s.help} for s in found]
    return JsonResponse({"suggestions": lines})
