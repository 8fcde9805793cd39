"""A look at an upload before anything is stored: every file, as far as its share of time goes."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import IO

from django.conf import settings
from msgspec.structs import asdict

from annotations.importing.sensitive import Scan, Sensitive
from annotations.importing.shortening import shortened
from annotations.redacting.redactor import Redactor
from traceformats.archives import Member, members
from traceformats.detection import UnknownFormat
from traceformats.limits import MB
from traceformats.mapping.advice import how_to_read
from traceformats.mapping.mapper import Mapper
from traceformats.mapping.options import Names
from traceformats.mapping.outline import Field
from traceformats.mapping.shape import Shape
from traceformats.reading import FileReader, Refusal, is_beside_export
from traceformats.records import Allowance
from traceformats.registry import FORMATS
from traceformats.trace import Parsed, Problem

MOST_FILES = 500
_FIRST_TRACES, _MOST_TRACES, _NOTES_OF_A_FILE, _MOST_NOTES = 5, 12, 20, 200
_SECONDS, _BYTES, _LEAST_BYTES, _PICTURE_BYTES = 2.0, 128 * MB, MB, 4 * MB


class _Share(Allowance):
    """Each file gets a part of the bytes and of the processor time that are left."""

    def __init__(self) -> None:
        self._left, self._end = _BYTES, time.thread_time() + _SECONDS
        self.begin(1)

    @property
    def is_over(self) -> bool:
        return self._left <= 0 or time.thread_time() > self._end

    def begin(self, parts: int) -> None:
        now = time.thread_time()
        self._read, self._most = 0, self._left // parts
        self._file_end = now + (self._end - now) / parts

    def is_spent(self, size: int) -> bool:
        self._left -= size
        self._read += size
        is_late = time.thread_time() > self._file_end
        return self._read > _LEAST_BYTES and (self._read > self._most or is_late)


@dataclass
class FilePreview:
    name: str
    format: str = ""
    error: str = ""
    is_whole: bool = False  # the counts are those of the whole file
    traces: int = 0
    rejected: int = 0
    warned: int = 0
    problems: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)
    options: Names = field(default_factory=dict)  # given, saved or evident
    uses_saved_mapping: bool = False
    suggested_options: Names = field(default_factory=dict)

    @property
    def title(self) -> str:
        return FORMATS[self.format].title if self.format else ""

    @property
    def cause(self) -> str:
        """The error for a page, which offers the mapping as a button."""
        return self.error.removesuffix(how_to_read(self.suggested_options))


class TracePreview(Parsed, kw_only=True):
    total_steps: int
    is_shortened: bool  # `trace` is only the start of a long one


@dataclass
class ImportPreview:
    files: list[FilePreview] = field(default_factory=list)
    more_files: int = 0
    traces: list[TracePreview] = field(default_factory=list)
    error: str = ""  # why the whole upload would be refused
    notes: list[str] = field(default_factory=list)
    sensitive: list[Sensitive] = field(default_factory=list)
    scanned_traces: int = 0
    # The file that a mapping is most likely for, and its fields.
    mapped: FilePreview | None = None
    structure: list[Field] = field(default_factory=list)
    run_structure: list[Field] = field(default_factory=list)
    step_structure: list[Field] = field(default_factory=list)

    @property
    def problems(self) -> list[Problem]:
        return [problem for file in self.files for problem in file.problems]

    @property
    def warnings(self) -> list[Problem]:
        return [warning for file in self.files for warning in file.warnings]

    @property
    def unreadable(self) -> list[FilePreview]:
        return [file for file in self.files if file.error]

    @property
    def is_partial(self) -> bool:
        return bool(self.more_files) or not all(file.is_whole or file.error for file in self.files)

    @property
    def can_be_imported(self) -> bool:
        return not self.error and (bool(self.traces) or self.is_partial)

    @property
    def record_fields(self) -> list[str]:
        return [one.path for one in self.structure if not one.depth]

    @property
    def step_fields(self) -> list[str]:
        return [one.path for one in self.step_structure]

    @property
    def may_need_names(self) -> bool:
        return bool(self.error or (self.mapped and _need(self.mapped)))


def _need(file: FilePreview) -> int:
    """How likely it is that the file is the one to show the fields of."""
    return 2 if file.options or file.error else int(file.format == "plain")


def preview_files(
    files: Iterable[tuple[str, IO[bytes]]],
    format: str | None,
    options: Names | Mapper,
    count: int = 1,
    redactor: Redactor | None = None,
) -> ImportPreview:
    """Closes each file when it has been looked at. `count` is how many there are."""
    mapper = options if isinstance(options, Mapper) else Mapper(options)
    looking = _Looking(format, mapper, redactor or Redactor())
    for number, (name, content) in enumerate(files):
        with content:
            looking.at_upload(name, content, count - number, count > 1)
    return looking.finish()


class _Looking:
    def __init__(self, format: str | None, mapper: Mapper, redactor: Redactor) -> None:
        self._format, self._mapper, self._limits = format or None, mapper, settings.IMPORT_LIMITS
        self._preview, self._share = ImportPreview(), _Share()
        self._notes = 0
        self._scan = Scan(redactor)

    def at_upload(self, name: str, content: IO[bytes], to_come: int, is_one_of_many: bool) -> None:
        files = self._preview.files
        try:
            for member in members(content, name, self._limits):
                if is_beside_export(member):
                    continue
                if len(files) >= MOST_FILES:
                    self._preview.more_files += 1
                    continue
                inner = f"{name}/{member.name}" if is_one_of_many else member.name
                files.append(FilePreview(inner if member.in_zip else name))
                if not self._share.is_over:
                    # The first file may be one long trace, so it gets half however many follow.
                    parts = 10 if member.in_zip else max(to_come, 1)
                    self._share.begin(min(parts, 2 if len(files) == 1 else 10))
                    self._at_file(member, files[-1])
        except Refusal as refusal:
            files.append(FilePreview(name, error=str(refusal)))

    def finish(self) -> ImportPreview:
        try:
            self._preview.notes = self._mapper.check()
        except Refusal as refusal:
            self._preview.error = str(refusal)
        self._preview.sensitive = self._scan.results()
        self._preview.scanned_traces = len(self._scan.items)
        for shown in self._preview.traces:
            self._scan.show_as_stored(shown)
        return self._preview

    def _at_file(self, member: Member, file: FilePreview) -> None:
        reader = FileReader(member, self._format, self._mapper, self._limits, self._share)
        items: Iterable[Parsed | Problem] = ()
        try:
            file.format, items = reader.start()
        except UnknownFormat as unknown:
            if reader.records.is_whole or unknown.fields:
                file.error, file.suggested_options = str(unknown), unknown.suggestion
        except Refusal as refusal:
            file.error = str(refusal)
        file.options, file.uses_saved_mapping = reader.choice.names, reader.choice.is_saved
        self._describe(reader, file)
        try:
            for item in items:
                item.file = item.file or file.name
                self._add(item, file)
                if self._share.is_over and (file.traces or file.rejected):
                    return
            file.is_whole = reader.records.is_whole and not file.error
        except Refusal as refusal:
            file.error = str(refusal)

    def _describe(self, reader: FileReader, file: FilePreview) -> None:
        preview = self._preview
        if (preview.mapped and _need(preview.mapped) >= _need(file)) or not any(reader.first):
            return
        shape = Shape.of(reader.first, file.options, self._limits)
        preview.mapped, preview.structure = file, shape.fields
        preview.run_structure, preview.step_structure = shape.run_fields, shape.step_fields
        if file.format and _need(file):
            file.suggested_options = reader.better_mapping()

    def _add(self, item: Parsed | Problem, file: FilePreview) -> None:
        if isinstance(item, Problem):
            file.rejected += 1
            self._note(file.problems, item)
            return
        file.traces += 1
        self._scan.offer(item)
        file.warned += bool(item.warnings)
        for message in item.warnings:
            self._note(file.warnings, Problem(file=item.file, line=item.line, message=message))
        traces = self._preview.traces
        is_wanted = len(traces) < (_MOST_TRACES if file.traces == 1 else _FIRST_TRACES)
        if traces and item.annotations and item.trace.id == traces[-1].trace.id:
            file.traces -= 1  # an export has the trace again for each further annotation
        elif is_wanted:
            total = len(item.trace.steps)
            item.trace, is_shortened = shortened(item.trace, item.size)
            item.images, item.warnings = self._some_pictures(item), item.warnings[:_NOTES_OF_A_FILE]
            traces.append(
                TracePreview(**asdict(item), total_steps=total, is_shortened=is_shortened)
            )

    def _some_pictures(self, item: Parsed) -> dict[str, bytes]:
        kept, size = {}, 0
        for sha256, data in item.images.items():
            if (size := size + len(data)) <= _PICTURE_BYTES:
                kept[sha256] = data
        return kept

    def _note(self, notes: list[Problem], note: Problem) -> None:
        if len(notes) < _NOTES_OF_A_FILE and (self._notes < _MOST_NOTES or not notes):
            self._notes += 1
            notes.append(note)
