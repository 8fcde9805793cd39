"""What a detector reports. Detectors read UTF-8, with marks where texts and keys end."""

from collections.abc import Iterator
from typing import NamedTuple

KINDS = {
    "secret": "Keys, tokens and passwords",
    "email": "E-mail addresses",
    "phone": "Phone numbers",
    "card": "Card numbers",
    "iban": "Bank account numbers (IBAN)",
}
TITLES = KINDS | {"pattern": "Matches of your patterns", "removed": "Values that were removed"}
END_OF_TEXT, END_OF_KEY = b"\n\x1e\n", b"\n\x1f\n"


class CannotRedact(Exception):
    """The text must not be stored. The message says why."""


class Span(NamedTuple):
    start: int
    end: int
    kind: str
    value: bytes  # the same however the value is written
    spreads: bool = False  # only its surroundings gave it away, so look for it elsewhere too


Spans = Iterator[Span]
