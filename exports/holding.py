"""Which exports held certain votes."""

from collections.abc import Iterator, Mapping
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


def exports_holding(project: Project, votes: QuerySet[Annotation]) -> Iterator[tuple[int, int]]:
    """Each with the number of traces on which it holds them. Use it outside any transaction.

    It holds them as rows, or behind a final label that they agreed on.
    """
    with tenant(project.org_id):
        frozen = Export.objects.filter(project=project, frozen_at__isnull=False).order_by("pk")
        pks = list(frozen.values_list("pk", flat=True))
        sources = set(votes.values_list("source_id", flat=True).distinct())
    for pk in pks if sources else ():
        with tenant(project.org_id):
            export = frozen.filter(pk=pk).first()
            traces = _traces_held(export, votes, sources) if export else 0
        if traces:
            yield pk, traces


def with_copies(project: Project, held: Mapping[int, int]) -> dict[int, int]:
    """Adds the exports that are yet to copy the snapshot of one in `held`."""
    found = dict(held)
    kept = Export.objects.filter(project=project, kept=True).order_by("pk")
    for pk, setting in kept.values_list("pk", "setting"):
        if setting and (earlier := setting.get("snapshot_of")) in found:
            found.setdefault(pk, found[earlier])
    return found


def _traces_held(export: Export, votes: QuerySet[Annotation], sources: set[int]) -> int:
    format = FORMATS[export.format]
    options = format.options.model_validate(export.options)
    names = {export.setting["sources"].get(str(pk)) for pk in sources}
    if options.labels not in (FINAL, ALL, EVERYTHING, *names):
        return 0
    if options.labels != FINAL and options.labeler and options.labeler not in names:
        return 0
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
        return int(np.isin(traces, contents_of(export)["trace_pk"]).sum()) if traces else 0
    return len(traces)
