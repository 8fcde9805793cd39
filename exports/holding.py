"""Which exports held certain votes."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from django.contrib.postgres.expressions import ArraySubquery
from django.db.models import Exists, OuterRef, Q, QuerySet

from annotations.models import Annotation, Kind, Revision
from exports.contents import contents_of
from exports.formats import FORMATS
from exports.models import Export
from exports.writing.options import ALL, EVERYTHING, FINAL
from tenants.errors import Conflict
from tenants.models import Project
from tenants.rls import tenant


def exports_holding(project: Project, votes: QuerySet[Annotation]) -> Iterator[int]:
    """As rows, or behind a final label that they agreed on. Use it outside any transaction."""
    with tenant(project.org_id):
        frozen = Export.objects.filter(project=project, frozen_at__isnull=False).order_by("pk")
        pks = list(frozen.values_list("pk", flat=True))
        sources = set(votes.values_list("source_id", flat=True).distinct())
    for pk in pks if sources else ():
        with tenant(project.org_id):
            export = frozen.filter(pk=pk).first()
            is_held = export is not None and _holds(export, votes, sources)
        if is_held:
            yield pk


def _holds(export: Export, votes: QuerySet[Annotation], sources: set[int]) -> bool:
    format = FORMATS[export.format]
    options = format.options.model_validate(export.options)
    names = {export.setting["sources"].get(str(pk)) for pk in sources}
    if options.labels not in (FINAL, ALL, EVERYTHING, *names):
        return False
    if options.labels != FINAL and options.labeler and options.labeler not in names:
        return False
    said = Revision.objects.filter(
        annotation__in=votes.filter(trace=OuterRef(OuterRef("trace_pk")))
    )
    entries = export.entries.filter(left_out="", trace_pk__in=votes.values("trace"))
    entries = entries.filter(revision_pks__overlap=ArraySubquery(said.values("pk")))
    if options.labels == FINAL:
        agreed = Revision.objects.filter(
            pk=OuterRef("final_pk"), annotation__kind__in=(Kind.HUMAN, Kind.CONSENSUS)
        )
        behind = Q(Exists(agreed))
        if format.takes_edits(options):  # A labeler's rewrites need no final label.
            behind |= Q(Exists(said.filter(has_edits=True)))
        entries = entries.filter(behind)
    traces = list(entries.values_list("trace_pk", flat=True))
    # Without a list of its contents, it is taken to hold all of its snapshot.
    with suppress(Conflict):
        return bool(traces and np.isin(traces, contents_of(export)["trace_pk"]).any())
    return bool(traces)
