from typing import Any

from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from annotations.display import render_trace
from annotations.importing.batches import MOST_LISTED
from annotations.importing.forms import LabelImportForm, ReadingForm
from annotations.importing.preview import MOST_FILES, preview_files
from annotations.importing.selectors import get_import, import_of_upload, imports_of
from annotations.importing.services import read_options, start_import, start_label_import
from annotations.importing.undo import plan_undo, undo_import
from annotations.importing.uploads import Upload, discard_upload, get_upload, save_upload
from annotations.models import Rules
from annotations.rules import rules_of
from tenants.errors import Invalid
from tenants.pages import PageRequest, page, to
from tenants.paging import paginate
from tenants.roles import MANAGE
from traceformats.limits import size_text
from traceformats.registry import FORMATS


@page(MANAGE, ["GET", "POST"])
def imports(request: PageRequest) -> HttpResponse:
    if request.method == "POST":
        if files := request.FILES.getlist("file"):
            onward = to(request, "import-preview", key=save_upload(request.project, files).key)
            if request.headers.get("X-Requested-With") == "fetch":
                onward.status_code = 201  # a script would follow a redirect, and preview twice
            return onward
        messages.error(request, _("Choose at least one file."))
    context = {
        "history": paginate(request, imports_of(request.project), 25, newest_first=True),
        "formats": sorted((format.title for format in FORMATS.values()), key=str.lower),
        "limit": settings.UPLOAD_LIMIT,
        "limit_text": size_text(settings.UPLOAD_LIMIT),
    }
    return render(request, "importing/imports.html", context)


@page(MANAGE, ["GET", "POST"])
def preview(request: PageRequest, key: str) -> HttpResponse:
    """The address holds the choices, so that what is imported is exactly what was shown."""
    if started := import_of_upload(request.project, key):
        return to(request, "import", pk=started.pk)
    upload, rules = get_upload(request.project, key), rules_of(request.project)
    if "discard" in request.POST:
        discard_upload(request.project, key)
        return to(request, "imports")
    form = ReadingForm(request.GET)
    context: dict[str, Any] = {"form": form, "upload": upload}
    if form.is_valid():
        format, options = form.cleaned_data["format"], read_options(rules, form.options)
        if request.method == "POST":
            job = start_import(rules, request.member, upload, format, options)
            return to(request, "import", pk=job.pk)
        context |= _first_traces(rules, upload, format, options, request.GET.get("trace", ""))
    return render(request, "importing/preview.html", context)


def _first_traces(
    rules: Rules, upload: Upload, format: str, options: dict[str, str], chosen: str
) -> dict[str, Any]:
    found = preview_files(((file.name, file.open()) for file in upload.files), format, options)
    context: dict[str, Any] = {
        "preview": found,
        "more_files": max(len(upload.files) - MOST_FILES, 0),
    }
    if not found.traces:
        return context
    shown = {str(n): item for n, item in enumerate(found.traces, 1)}.get(chosen, found.traces[0])
    html = render_trace(shown.trace, images=shown.images, ground_truth=rules.show_ground_truth)
    return context | {"shown": shown, "trace_html": html}


@page(MANAGE)
def detail(request: PageRequest, pk: int) -> HttpResponse:
    job = get_import(request.project, pk)
    counts = job.result or job.checkpoint or {}
    names = counts.get("format", "").split(", ")
    context = {
        "job": job,
        "counts": counts,
        "format": ", ".join(FORMATS[name].title for name in names if name in FORMATS),
        "most_listed": MOST_LISTED,
        "undo": job.kind == "import" and job.finished and plan_undo(job),
    }
    return render(request, "importing/import.html", context)


@page(MANAGE, ["POST"])
def undo(request: PageRequest, pk: int) -> HttpResponse:
    undo_import(get_import(request.project, pk, "import"), request.member)
    return to(request, "import", pk=pk)


@page(MANAGE, ["GET", "POST"])
def label_import(request: PageRequest) -> HttpResponse:
    posted = request.method == "POST"
    form = LabelImportForm(request.POST, request.FILES) if posted else LabelImportForm()
    if form.is_valid():
        try:
            job = start_label_import(rules_of(request.project), request.member, **form.cleaned_data)
        except Invalid as invalid:
            for field, text in invalid.errors.items():
                form.add_error(field, text)
        else:
            return to(request, "import", pk=job.pk)
    return render(request, "importing/labels.html", {"form": form})
