"""A look at the start of an upload, before anything is stored."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import IO

from django.conf import settings

from traceformats.archives import members
from traceformats.jsonstream import Record, read_records
from traceformats.reading import Refusal, read_traces
from traceformats.registry import FORMATS
from traceformats.trace import Parsed, Problem
from traceformats.values import mapping, mappings

MOST_FILES = 20
_TRACES, _RECORDS = 5, 50


@dataclass
class FilePreview:
    name: str
    format: str = ""
    error: str = ""

    @property
    def title(self) -> str:
        return ", ".join(FORMATS[name].title for name in self.format.split(", ") if name)


@dataclass
class ImportPreview:
    files: list[FilePreview] = field(default_factory=list)
    traces: list[Parsed] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    # The names that the first records use, for someone who has to say which field is what.
    record_fields: list[str] = field(default_factory=list)
    step_fields: list[str] = field(default_factory=list)

    @property
    def may_need_names(self) -> bool:
        return any(file.error or file.format == "plain" for file in self.files)


def preview_files(
    files: Iterable[tuple[str, IO[bytes]]], format: str | None, options: dict[str, str]
) -> ImportPreview:
    """Closes each file when it has been looked at."""
    preview = ImportPreview()
    for name, content in islice(files, MOST_FILES):
        preview.files.append(found := FilePreview(name))
        with content:
            try:
                reading = read_traces(
                    content, name, format=format, options=options, limits=settings.IMPORT_LIMITS
                )
                _add_first(preview, islice(reading, _RECORDS), name)
                found.format = reading.format
            except Refusal as refusal:
                found.error = str(refusal)
            if found.error or not preview.record_fields:
                _add_fields(preview, content, name)
    return preview


def _add_first(preview: ImportPreview, items: Iterable[Parsed | Problem], name: str) -> None:
    for item in items:
        if len(preview.traces) == _TRACES:
            return
        item.file = item.file or name
        if isinstance(item, Problem):
            preview.problems.append(item)
        elif not item.repeated:
            preview.traces.append(item)


def _add_fields(preview: ImportPreview, content: IO[bytes], name: str) -> None:
    with suppress(Refusal):
        for member in islice(members(content, name, settings.IMPORT_LIMITS), 1):
            for record in islice(read_records(member.file, settings.IMPORT_LIMITS), 1):
                value = mapping(record.value) if isinstance(record, Record) else {}
                lists = (inner[:3] for inner in value.values() if isinstance(inner, list))
                inner_keys = (key for inner in lists for step in mappings(inner) for key in step)
                preview.record_fields = list(value)[:100]
                preview.step_fields = list(dict.fromkeys(inner_keys))[:100]
