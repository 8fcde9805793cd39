import re
from typing import Any

from django.http import Http404, HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from annotations.models import Rules
from annotations.rules import rules_of
from exports import wording
from exports.api import origin_of
from exports.downloads import download_all
from exports.formats import FORMATS
from exports.forms import ExportForm
from exports.models import Export
from exports.preview import preview
from exports.selectors import expires_at, exports_of, files_of, get_export
from exports.services import check_options, delete_export, rebuild_export, start_export
from exports.versions import latest_versions
from exports.writing.options import FINAL
from tenants.errors import Conflict, Invalid
from tenants.pages import PageRequest, page, to
from tenants.paging import paginate
from tenants.roles import MANAGE, RESULTS

DATASETS = 30


@page(RESULTS)
def history(request: PageRequest) -> HttpResponse:
    exports = paginate(request, exports_of(request.member, request.project), newest_first=True)
    rows = [(e, _(FORMATS[e.format].title), _main_file(e)) for e in exports.rows]
    running = any(not export.job.finished for export in exports.rows)
    context = {"exports": exports, "rows": rows, "running": running}
    context["datasets"] = latest_versions(request.member, request.project).order_by("-pk")[
        :DATASETS
    ]
    return render(request, "exports/history.html", context)


def _main_file(export: Export) -> list[dict[str, Any]]:
    """As a list, which is empty while there are no files."""
    return sorted(files_of(export, ""), key=lambda file: not file["rows"])[:1]


def _form(request: PageRequest, rules: Rules) -> tuple[str, ExportForm]:
    usual = "trl_prm" if rules.config.step_scheme else "trl_dpo"
    format = request.GET.get("format", usual)
    if format not in FORMATS:
        raise Http404
    data = request.POST if request.method == "POST" else None
    form = ExportForm(data, request.member, rules, format)
    if re.fullmatch(r"[0-9]{1,18}", like := request.GET.get("like", "")):
        form.start_from(get_export(request.member, request.project, int(like)))
        if "changes" in request.GET:
            form.initial["since"] = int(like)
    if search := request.GET.get("search"):
        form.initial["search"] = search
    if "certified" in request.GET:
        form.initial.update(certified=True, labels=FINAL)
    if "panel" in request.GET:
        form.initial["fill_confidence"] = 0
    return format, form


def _place(form: ExportForm, refusal: Invalid) -> None:
    for name, text in refusal.errors.items():
        form.add_error(name if name in form.fields else None, text)


@page(RESULTS, ["GET", "POST"], reads=True)
def new(request: PageRequest) -> HttpResponse:
    name, form = _form(request, rules_of(request.project))
    if form.is_valid():
        try:
            member, origin = request.member, origin_of(request)
            dataset = form.cleaned_data.get("dataset", "")
            export = start_export(member, request.project, name, form.options, origin, dataset)
            return to(request, "export", pk=export.pk)
        except Invalid as refusal:
            _place(form, refusal)
        except Conflict as refusal:
            form.add_error("dataset" if dataset else None, refusal.detail)
    context = {"form": form, "name": name, "format": FORMATS[name], "formats": FORMATS}
    return render(request, "exports/new.html", context, status=422 if form.errors else 200)


@page(RESULTS, ["POST"], reads=True)
def trial(request: PageRequest) -> HttpResponse:
    rules = rules_of(request.project)
    name, form = _form(request, rules)
    context: dict[str, Any] = {"form": form}
    if form.is_valid():
        try:
            options = check_options(request.member, request.project, name, form.options)
        except Invalid as refusal:
            _place(form, refusal)
        else:
            found = preview(rules, name, options, request.member)
            rows = [wording.shown(row) for row in found.rows]
            context |= {"preview": found, "rows": rows, "account": wording.account(found.stats)}
    return render(request, "exports/preview.html", context, status=422 if form.errors else 200)


@page(RESULTS)
def detail(request: PageRequest, pk: int) -> HttpResponse:
    export = get_export(request.member, request.project, pk)
    manages = request.member.role in MANAGE
    context = {
        "export": export,
        "format": FORMATS[export.format],
        "files": files_of(export, ""),
        "account": export.stats and wording.account(export.stats),
        "options": [(name, wording.shown(value)) for name, value in export.options.items()],
        "expires_at": expires_at(export),
        "manages": manages,
        "sees_job": manages or export.job.created_by_id == request.member.pk,
    }
    return render(request, "exports/detail.html", context)


@page(RESULTS)
def archive(request: PageRequest, pk: int) -> StreamingHttpResponse:
    return download_all(get_export(request.member, request.project, pk))


@page(RESULTS, ["POST"], reads=True)
def rebuild(request: PageRequest, pk: int) -> HttpResponse:
    export = get_export(request.member, request.project, pk)
    rebuild_export(request.member, export, origin_of(request))
    return to(request, "export", pk=pk)


@page(MANAGE, ["POST"])
def delete(request: PageRequest, pk: int) -> HttpResponse:
    delete_export(request.member, get_export(request.member, request.project, pk))
    return to(request, "exports")
