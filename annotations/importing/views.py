from typing import Any

from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.http import urlencode
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache

from annotations.display import render_trace
from annotations.importing.batches import MOST_LISTED
from annotations.importing.forms import LabelImportForm, ReadingForm
from annotations.importing.preview import ImportPreview, preview_files
from annotations.importing.saved_mapping import mapper_for, save_mapping, saved_mapping
from annotations.importing.selectors import get_import, import_of_upload, imports_of
from annotations.importing.services import (
    read_options,
    replace_misread,
    start_import,
    start_label_import,
)
from annotations.importing.undo import (
    PREVIEW,
    is_large,
    plan_undo,
    start_preview,
    undo_import,
    undo_job_of,
)
from annotations.importing.uploads import discard_upload, get_upload, save_upload
from annotations.models import Rules
from annotations.redacting.spans import TITLES
from annotations.rules import rules_of
from jobs import large
from jobs.models import Job
from tenants.errors import Invalid
from tenants.pages import PageRequest, page, to
from tenants.paging import paginate
from tenants.roles import MANAGE
from traceformats.limits import size_text
from traceformats.registry import FORMATS


@never_cache  # it may show a new token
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
        "saved": [
            (ReadingForm.base_fields[option].label, name)
            for option, name in saved_mapping(request.project).items()
        ],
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
    context: dict[str, Any] = {"form": form, "upload": upload, "redacts": bool(rules.redactor)}
    if form.is_valid():
        format, options = form.cleaned_data["format"], read_options(rules, form.options)
        use_saved = "mapped" not in request.GET  # once the form is sent, it alone counts
        if request.method == "POST":
            job = start_import(
                rules,
                request.member,
                upload,
                format,
                options,
                use_saved_mapping=use_saved,
                replace="replace" in request.POST,
            )
            return to(request, "import", pk=job.pk)
        files = ((file.name, file.open()) for file in upload.files)
        mapper = mapper_for(rules, options, use_saved)
        found = preview_files(files, format, mapper, len(upload.files), rules.redactor)
        context |= _mapping_form(request, found, form) | _shown_trace(request, found, rules)
    return render(request, "importing/preview.html", context)


def _mapping_form(request: PageRequest, found: ImportPreview, sent: ReadingForm) -> dict[str, Any]:
    """The form shows what was read with, whether that was chosen, saved or evident."""
    file = found.mapped
    names = sent.options | (file.options if file else {})
    form = ReadingForm(initial=names | {"format": sent.cleaned_data["format"]})
    if not request.GET.get("typed"):
        form.offer_fields(found)
    suggestion = file and file.suggested_options and urlencode(file.suggested_options)
    return {"form": form, "preview": found, "suggestion": suggestion}


def _shown_trace(request: PageRequest, found: ImportPreview, rules: Rules) -> dict[str, Any]:
    if not found.traces:
        return {}
    numbered = {str(n): one for n, one in enumerate(found.traces, 1)}
    mapped = (one for one in found.traces if found.mapped and one.file == found.mapped.name)
    shown = numbered.get(request.GET.get("trace", "")) or next(mapped, found.traces[0])
    html = render_trace(shown.trace, images=shown.images, ground_truth=rules.show_ground_truth)
    return {"shown": shown, "trace_html": html}


@page(MANAGE)
def detail(request: PageRequest, pk: int) -> HttpResponse:
    job = get_import(request.project, pk)
    counts = job.result or job.checkpoint or {}
    names = counts.get("format", "").split(", ")
    context = {
        "job": job,
        "counts": counts,
        "format": ", ".join(filter(None, map(_title, names))),
        "files": [file | {"title": _title(file["format"])} for file in counts.get("files", [])],
        "most_listed": MOST_LISTED,
        "redacted": [(TITLES[kind], n) for kind, n in counts.get("redacted", {}).items()],
        "redacts": bool(rules_of(request.project).redactor),
        "undoing": undo_job_of(job),
    }
    if job.kind == "import" and job.finished:
        context |= _undo_plan(request, job)
    return render(request, "importing/import.html", context)


def _undo_plan(request: PageRequest, job: Job) -> dict[str, Any]:
    """For a large import, only once someone has asked for it."""
    if not is_large(job):
        return {"undo": plan_undo(job)}
    counting = large.awaited(request, PREVIEW)
    if not counting or counting.params["import"] != job.pk or not large.show_once(counting):
        return {"may_count": True}
    may_count = counting.finished and not counting.result
    return {"undo": counting.result, "counting": counting, "may_count": may_count}


def _title(format: str) -> str:
    return FORMATS[format].title if format in FORMATS else ""


@page(MANAGE, ["POST"])
def replace(request: PageRequest, pk: int) -> HttpResponse:
    job = replace_misread(get_import(request.project, pk, "import"), request.member)
    return to(request, "import", pk=job.pk)


@page(MANAGE, ["POST"])
def remove_mapping(request: PageRequest) -> HttpResponse:
    save_mapping(request.project, {})
    messages.success(request, _("The saved mapping was removed."))
    return to(request, "imports")


@page(MANAGE, ["POST"])
def undo(request: PageRequest, pk: int) -> HttpResponse:
    job, back = get_import(request.project, pk, "import"), to(request, "import", pk=pk)
    if "count" in request.POST:
        return large.wait_for(request, start_preview(job, request.member), back["Location"])
    undo_import(job, request.member)
    return back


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
