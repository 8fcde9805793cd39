"""What a reader knows beside its record, and what it hands back."""

import base64
import hashlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import msgspec

from traceformats.jsonstream import Record
from traceformats.limits import Limits, Refusal, size_text
from traceformats.trace import Exported, Image, Labels, Parsed, Problem, Trace
from traceformats.values import Json

Found = tuple[Trace, Labels | None]

_SIGNATURES = {
    b"\x89PNG\r\n\x1a\n": "image/png",
    b"\xff\xd8\xff": "image/jpeg",
    b"GIF87a": "image/gif",
    b"GIF89a": "image/gif",
}


class Options(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The names of a file's fields, where they are not the usual ones."""

    id_key: str = ""
    task_key: str = ""
    steps_key: str = ""
    step_text_key: str = ""
    thought_key: str = ""
    observation_key: str = ""
    final_answer_key: str = ""
    model_key: str = ""
    first_error_key: str = ""
    # How one long text is cut into steps: "blank_lines", "numbering", "lines" or a marker.
    split: str = ""


def parse_options(options: Any) -> Options:
    try:
        return msgspec.convert(options or {}, Options)
    except msgspec.ValidationError as error:
        known = ", ".join(Options.__struct_fields__)
        raise Refusal(f"The options are not right: {error}. Known options: {known}.") from None


def raster_type(data: bytes) -> str | None:
    """The type that the bytes themselves have. SVG can hold scripts, so it is not among them."""
    if data[:4] == b"RIFF" and data[8:12] == b"WEBP":
        return "image/webp"
    return next((kind for start, kind in _SIGNATURES.items() if data.startswith(start)), None)


@dataclass
class RecordContext:
    """The surroundings of one record, and the pictures and warnings met while reading it."""

    name: str
    line: int
    options: Options
    limits: Limits
    # A file that came in the same upload, by its path from the record's own file.
    neighbour: Callable[[str], bytes | None] = lambda path: None
    # For a trace without an id: what its id starts with, before the hash of its content.
    id_prefix: str = ""
    images: dict[str, bytes] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    annotations: list[Exported] = field(default_factory=list)
    purpose: str = ""
    flagged: bool = False
    # For the check against loss. Parts of the record that the reader leaves out on purpose, such
    # as turns that were taken back, belong in `skipped`. Where most of a record is not
    # conversation, `spoken` lists the parts that are, each after the name of its place.
    skipped: list[Any] = field(default_factory=list)
    spoken: list[tuple[str, Any]] | None = None
    # The same for what may be a tool's answer, which counts however short it is.
    outputs: list[tuple[str, Any]] = field(default_factory=list)

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)

    def parsed(self, record: Record, trace: Trace, reference: Labels | None) -> Parsed:
        return Parsed(
            trace=trace,
            line=record.line,
            reference=reference,
            images=self.images,
            warnings=record.warnings + self.warnings,
            size=record.size + sum(map(len, self.images.values())),
            annotations=self.annotations,
            purpose=self.purpose,
            flagged=self.flagged,
        )

    def image(self, address: str) -> Image | None:
        """The picture in a data URL or in the upload. Nothing is ever fetched."""
        data = _inline(address) if address.startswith("data:") else self.neighbour(address)
        if data is None:
            self.warn("A picture is not in the upload. Send it in one zip with the traces.")
        elif len(data) > self.limits.image_bytes:
            self.warn(f"A picture is over the limit of {size_text(self.limits.image_bytes)}.")
        elif media_type := raster_type(data):
            sha256 = hashlib.sha256(data).hexdigest()
            self.images[sha256] = data
            return Image(sha256=sha256, media_type=media_type)
        else:
            self.warn("A picture is not PNG, JPEG, GIF or WebP, and was left out.")
        return None


def _inline(url: str) -> bytes | None:
    try:
        return base64.urlsafe_b64decode(url.partition(",")[2])  # takes both alphabets
    except ValueError:
        return None


@dataclass(frozen=True)
class Format:
    title: str
    # Whether a record of the file, as it stands there, belongs to this format.
    matches: Callable[[Json], bool]
    read: Callable[[Json, RecordContext], Found]
    # Turns the file's records into one per trace, where that is not what they are already.
    gather: Callable[[Iterable[Record], Limits], Iterator[Record | Problem]] | None = None
    # Whether a line that cannot be read reaches `gather`, as `Broken`, and spoils its whole trace.
    whole: bool = False
