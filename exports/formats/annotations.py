"""`annotations`: a line per annotation, with its whole trace."""

import base64
from collections.abc import Iterator
from itertools import groupby
from typing import Any

import msgspec
from pydantic import Field

from exports.writing import translatable as _
from exports.writing.cases import ExportedTrace, Row
from exports.writing.format import OWN_CODE, Format
from exports.writing.options import EVERYTHING, Name, Options
from exports.writing.output import Output, Stream
from traceformats.trace import Image, Trace

LABELED, UNLABELED = "annotations.jsonl", "unlabeled_traces.jsonl"


class AnnotationsOptions(Options):
    labels: Name = Field(EVERYTHING, title=_("Labels"), min_length=1)


def _write(rows: Iterator[Row], out: Output, options: Options) -> None:
    labeled = out.stream(LABELED)
    unlabeled: Stream | None = None
    schemes = dict(out.schemes)
    for _id, group in groupby(rows, lambda row: row.case.id):
        body = b""
        for row in group:
            record = _record(row)
            if options.certified:
                record["origin"] = row.origin
            if row.mark.scheme_version in schemes:
                record["scheme"] = schemes.pop(row.mark.scheme_version)
            if not body:
                body = row.case.read()
                # Most traces have no image, and those are copied without being parsed.
                if b'"media_type"' in body and (images := _images(row.case)):
                    record["images"] = images
            record["trace"] = msgspec.Raw(body)
            if row.mark.kind:
                labeled.line(record)
            else:
                unlabeled = unlabeled or out.stream(UNLABELED)
                unlabeled.line(record)
            out.ledger.use(row)


def _record(row: Row) -> dict[str, Any]:
    mark = row.mark
    record: dict[str, Any] = {
        "id": row.case.id,
        "source": mark.source or None,
        "kind": mark.kind or None,
        "final": mark.final,
        "annotations": (mark.as_given or mark.content) if mark.kind else None,
        "counts": mark.counts,
        "reason": mark.reason,
        "suggestion_shown": mark.suggestion_shown,
        "labeled_at": mark.labeled_at,
        "scheme_version": mark.scheme_version,
        "verdict": mark.verdict if mark.kind else None,
        "status": row.case.status,
        "purpose": row.case.purpose,
    }
    return record | {"current_annotations": mark.content} if mark.as_given else record


def _images(case: ExportedTrace) -> dict[str, str]:
    found = case.read_images(sorted({image.sha256 for image in _images_of(case.trace)}))
    return {sha256: base64.b64encode(data).decode() for sha256, data in found.items()}


def _images_of(trace: Trace) -> Iterator[Image]:
    for message in trace.closing:
        yield from message.images
    for step in trace.steps:
        for message in step.context:
            yield from message.images
        for result in step.results:
            yield from result.images
        if step.web and step.web.screenshot:
            yield step.web.screenshot


FORMAT = Format(
    OWN_CODE,
    _("Annotations"),
    _("Every label of every source, with its trace. For notebooks, and to import elsewhere."),
    _write,
    AnnotationsOptions,
)
