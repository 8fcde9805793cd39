"""The preview's search for likely secrets and personal data, in the first traces of an upload."""

from collections import Counter
from dataclasses import dataclass, replace

from annotations.importing.shortening import shortened
from annotations.redacting.records import redact_parsed, redact_trace
from annotations.redacting.redactor import Redactor
from annotations.redacting.spans import KINDS, TITLES, CannotRedact
from traceformats.limits import MB
from traceformats.trace import Parsed

_MOST_BYTES, _MOST_TRACES = 2 * MB, 500


@dataclass
class Sensitive:
    kind: str
    first_id: str
    is_replaced: bool
    values: int = 0
    traces: int = 0

    @property
    def title(self) -> str:
        return TITLES[self.kind]


class Scan:
    def __init__(self, redactor: Redactor) -> None:
        self._redactor, self._left = redactor, _MOST_BYTES
        self.items: list[Parsed] = []

    def offer(self, item: Parsed) -> None:
        if self._left > 0 and len(self.items) < _MOST_TRACES and not item.repeated:
            trace = item.trace if item.size <= _MOST_BYTES else shortened(item.trace, item.size)[0]
            self.items.append(Parsed(trace=trace, line=item.line))
            self._left -= item.size

    def results(self) -> list[Sensitive]:
        everything = replace(self._redactor, kinds=tuple(KINDS))
        found: dict[str, Sensitive] = {}
        for item in self.items:
            counts: Counter[str] = Counter()
            try:
                redact_trace(everything, item.trace, counts)
            except CannotRedact:
                everything = replace(everything, patterns=())  # so that the next one takes no time
            for kind, count in counts.items():
                is_replaced = kind not in KINDS or kind in self._redactor.kinds
                entry = found.setdefault(kind, Sensitive(kind, item.trace.id, is_replaced))
                entry.values += count
                entry.traces += 1
        return [found[kind] for kind in TITLES if kind in found]

    def show_as_stored(self, item: Parsed) -> None:
        if self._redactor:
            try:
                redact_parsed(self._redactor, item)
            except CannotRedact as error:
                item.warnings = [str(error), *item.warnings]
                self._redactor = replace(self._redactor, patterns=())
