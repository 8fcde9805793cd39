"""The page of a named dataset: its versions, and what changed between two."""

from typing import Any

from django.http import Http404, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from exports import wording
from exports.formats import FORMATS
from exports.versions import changes_between, versions_of
from tenants.pages import PageRequest, page
from tenants.roles import MANAGE, RESULTS

LISTED = 100


@page(RESULTS)
def dataset(request: PageRequest, name: str) -> HttpResponse:
    versions = list(versions_of(request.member, request.project, name).order_by("-pk")[:LISTED])
    if not versions:
        raise Http404
    built = {str(export.version): export for export in versions if export.built_at}
    context: dict[str, Any] = {
        "name": name,
        "rows": [(export, _(FORMATS[export.format].title)) for export in versions],
        "newest": versions[0],
        "built": built.values(),
        "manages": request.member.role in MANAGE,
    }
    if len(built) > 1:
        latest, previous, *_older = built.values()
        old = built.get(request.GET.get("from", ""), previous)
        new = built.get(request.GET.get("to", ""), latest)
        context["changes"] = wording.changes(changes_between(old, new))
    return render(request, "exports/dataset.html", context)
