"""A report as a file."""

from pathlib import Path
from typing import Any

from django.contrib.staticfiles import finders
from django.http import Http404, HttpResponse
from django.template.loader import render_to_string
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _

from analytics.kinds import KINDS
from analytics.models import Report
from analytics.selectors import tables_of
from analytics.tables import long_rows, unfolded, wide_rows
from tenants.spreadsheet import csv_bytes

STYLES = ("tokens", "base", "components", "reports")


def describe(report: Report) -> dict[str, Any]:
    """What the page and the file say above the figures."""
    options, chosen = report.options, []
    if batch := report.project.batches.filter(pk=options.get("batch")).first():
        chosen.append(_("Batch %s") % batch.name)
    if "search" in options:
        chosen.append(_("Traces that match %s") % options["search"])
    if "from" in options:
        chosen.append(_("From %s") % options["from"])
    if "to" in options:
        chosen.append(_("To %s") % options["to"])
    if "exclude_export" in options:
        chosen.append(_("Without the training tasks of export %s") % options["exclude_export"])
    if report.kind == "reward_model" and options.get("source") not in options.get("sources", []):
        chosen += filter(None, [options.get("source")])
    chosen += options.get("sources", [])
    return {"report": report, "kind": KINDS[report.kind], "chosen": chosen}


def as_csv(report: Report, table_key: str | None) -> HttpResponse:
    tables = tables_of(report)
    if table_key is None:
        rows = long_rows(tables)
    elif table := next((t for t in unfolded(tables) if t.key == table_key), None):
        rows = wide_rows(table)
    else:
        raise Http404
    ending = f"-{table_key}.csv" if table_key else ".csv"
    return _download(report, ending, csv_bytes(rows), "text/csv")


def as_html(report: Report) -> HttpResponse:
    """One file with no script and no link, which reads the same on a closed network."""
    paths = (Path(str(finders.find(f"css/{name}.css"))) for name in STYLES)
    styles = "\n".join(path.read_text(encoding="utf-8") for path in paths)
    context = describe(report) | {"tables": tables_of(report), "styles": styles}
    return _download(report, ".html", render_to_string("analytics/file.html", context), "text/html")


def _download(report: Report, ending: str, content: str | bytes, media_type: str) -> HttpResponse:
    name = f"{report.project.slug}-{report.kind}-{report.pk}{ending}"
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return HttpResponse(content, f"{media_type}; charset=utf-8", headers=headers)
