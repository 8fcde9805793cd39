"""Reads all files of an upload, one after another."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from django.conf import settings

from annotations.importing.uploads import StoredFile, Upload
from traceformats.mapping.mapper import Mapper
from traceformats.reading import Reading, Refusal, read_traces
from traceformats.trace import Parsed, Problem

Note = dict[str, Any]

_MOST_FILES = 500


class UploadReader:
    """The records of all files of an upload, and how far they have been read."""

    def __init__(
        self, upload: Upload, format: str | None, options: dict[str, Any] | Mapper
    ) -> None:
        self._files, self._format = upload.files, format
        self.mapper = options if isinstance(options, Mapper) else Mapper(options)
        self.formats: dict[str, None] = {}
        self.skipped: list[Problem] = []
        self.share = 0.0
        self.used_saved_mapping = False
        # By the `file` of their problems: each file's format, or why it has none.
        self._found: dict[str, dict[str, str]] = {}
        self._traces: Counter[str] = Counter()

    def __iter__(self) -> Iterator[Parsed | Problem]:
        total, done = sum(file.size for file in self._files) or 1, 0
        refusals: list[Refusal] = []
        for file in self._files:
            name = file.name if len(self._files) > 1 else ""
            with file.open() as content:
                try:
                    reading = read_traces(
                        content,
                        file.name,
                        format=self._format,
                        limits=settings.IMPORT_LIMITS,
                        mapper=self.mapper,
                    )
                except Refusal as refusal:
                    refusals.append(refusal)
                    if len(refusals) == len(self._files):
                        raise refusals[0] from None
                    self._found[name] = {"name": name, "format": "", "error": str(refusal)}
                    yield Problem(file=name, line=1, message=str(refusal))
                    continue
                for item in reading:
                    item.file = _joined(name, item.file)
                    self._traces[item.file] += isinstance(item, Parsed) and not item.repeated
                    self.share = max(self.share, min((done + content.tell()) / total, 1))
                    yield item
            self._note(reading, file, name)
            done += file.size
        self.skipped += [Problem(line=1, message=text) for text in self.mapper.check()]

    def files(self, problems: list[Note], warnings: list[Note]) -> list[Note]:
        """Each file with its format, how many traces it holds, and its share of the notes."""

        def of(notes: list[Note], place: str) -> list[Note]:
            return [note for note in notes if note.get("file", "") == place]

        return [
            about
            | {"traces": self._traces[place]}
            | {"problems": of(problems, place), "warnings": of(warnings, place)}
            for place, about in list(self._found.items())[:_MOST_FILES]
        ]

    def _note(self, reading: Reading, file: StoredFile, name: str) -> None:
        self.formats |= dict.fromkeys(reading.formats)
        self.skipped += reading.skipped
        self.used_saved_mapping |= reading.used_saved_mapping
        found = [(inner, format, "") for inner, format in reading.format_by_file.items()]
        for inner, format, error in found + [(s.file, "", s.message) for s in reading.skipped]:
            place = _joined(name, inner)
            self._found[place] = {"name": place or file.name, "format": format, "error": error}


def _joined(outer: str, inner: str) -> str:
    return f"{outer}/{inner}" if outer and inner else outer or inner
