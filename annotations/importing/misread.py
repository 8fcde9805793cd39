"""Stored traces that an import reads differently now, and replacing them.

They are of two kinds. One has the id of a trace in the upload, and other content. The other came
from the same file under an id that it no longer gives, as when one run was split into several.
"""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Exists, Min, OuterRef, Q, QuerySet

from annotations.importing import evidence
from annotations.importing.uploads import Upload
from annotations.models import Reimport, Trace
from annotations.work.human_work import has_human_work
from jobs.models import Job
from tenants.rls import tenant

_LISTED, _EARLIER_IMPORTS, _MOST_COMPARED = 50, 20, 5000


@dataclass
class Misread:
    """What an import's result says about them."""

    replaceable: int = 0
    worked_on: int = 0
    traces: list[dict[str, Any]] = field(default_factory=list)  # the first of them

    def add(self, pks: list[int]) -> None:
        if not pks:
            return
        found = Trace.objects.filter(pk__in=pks).order_by("pk")
        worked_on = set(found.filter(has_human_work()).values_list("pk", flat=True))
        for pk, id in found.values_list("pk", "external_id"):
            self.worked_on += pk in worked_on
            self.replaceable += pk not in worked_on
            if len(self.traces) < _LISTED:
                self.traces.append({"pk": pk, "id": id, "worked_on": pk in worked_on})


def under_other_ids(job: Job, upload: Upload, passed_over: set[int]) -> list[int]:
    """The traces of earlier imports of this upload's files, which the finished job did not give."""
    prints = {file.fingerprint for file in upload.files}
    with tenant(job.org_id):
        same, similar = _earlier_imports(job, prints)
        left = _left_out(job, [*same, *similar]).exclude(pk__in=passed_over)
        sure = list(left.filter(imported_by__in=same).values_list("pk", flat=True)) if same else []
        if not similar:
            return sure
        firsts = left.filter(imported_by__in=similar).values("imported_by").annotate(n=Min("pk"))
        found = list(Trace.objects.filter(pk__in=firsts.values("n")).select_related("body"))
    start = evidence.start_of(upload) if found else b""
    jobs = [first.imported_by_id for first in found if evidence.may_come_from(start, first.content)]
    if not jobs:
        return sure
    with tenant(job.org_id):
        doubtful = left.filter(imported_by__in=jobs).select_related("body").order_by("pk")
        phrases = {
            trace.pk: evidence.phrases_of(trace.content)
            for trace in doubtful[:_MOST_COMPARED].iterator(20)
        }
    missing = evidence.missing_from(upload, (one for some in phrases.values() for one in some))
    return sure + [pk for pk, some in phrases.items() if some and some.isdisjoint(missing)]


def _earlier_imports(job: Job, prints: set[str]) -> tuple[list[int], list[int]]:
    """Those that had nothing but these files, and those whose traces have to be compared."""
    earlier = Job.objects.filter(project=job.project, kind="import", pk__lt=job.pk).order_by("-pk")
    same: list[int] = []
    similar: list[int] = []
    for pk, params in earlier.filter(_mentions(prints)).values_list("pk", "params"):
        (same if prints.issuperset(params.get("fingerprints", [""])) else similar).append(pk)
    # The first release kept only the names of an import's files.
    unknown = earlier.exclude(_mentions(["fingerprints"])).values_list("pk", flat=True)
    if latest := list(unknown[:_EARLIER_IMPORTS]):
        named = unknown.filter(_mentions(job.params["files"]))
        similar += {*latest, *named[:_EARLIER_IMPORTS]}
    return same, similar


def _mentions(texts: Iterable[str]) -> Q:
    """A job's parameters are JSON in a text column."""
    found = [Q(params__contains=json.dumps(text)) for text in texts]
    return Q(Q(pk=None), *found, _connector=Q.OR)


def _left_out(job: Job, earlier: list[int]) -> QuerySet[Trace]:
    """A trace that any other import also gave, this one included, is no misreading."""
    again = Reimport.objects.filter(~Q(job__in=earlier), trace=OuterRef("pk"))
    return Trace.objects.filter(~Exists(again), imported_by__in=earlier)
