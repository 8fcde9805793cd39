"""Where in a trace the searched words stand."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, chain, islice
from urllib.parse import urlencode

from django.utils.translation import gettext as _

from annotations.audiences import reads_reasons
from annotations.models import Trace
from annotations.search.contents import contents_of
from annotations.search.index import with_notes
from annotations.search.narrowing import terms_in
from annotations.search.passages import Passage, may_hold, notes_on, passages_of
from annotations.search.word_filter import words_of
from annotations.search.words import pattern_for
from tenants.models import Membership

BEFORE, AFTER = 40, 70


@dataclass(slots=True)
class Hit:
    step: int | None
    before: str
    match: str
    after: str
    is_note: bool

    @property
    def snippet(self) -> str:
        return self.before + self.match + self.after

    @property
    def place(self) -> str:
        if self.step is None:
            return _("Note") if self.is_note else _("Trace")
        return (_("Note on step %d") if self.is_note else _("Step %d")) % (self.step + 1)

    @property
    def link(self) -> str:
        """What follows the address of the trace's page, whose own search unfolds the match."""
        query = "" if self.is_note else "?" + urlencode({"q": self.match})
        return query if self.step is None else f"{query}#step-{self.step + 1}"


def hits_in(
    member: Membership, traces: Sequence[Trace], line: str, most: int
) -> dict[int, list[Hit]] | None:
    """By trace, with one hit a step for each word. None if the line asks for no words."""
    wanted = [term for term in terms_in(line) if not term.key and not term.negated]
    if not wanted:
        return None
    phrases = [words_of(term) for term in wanted]
    patterns = [pattern_for(words) for words in phrases]
    may_match = partial(may_hold, [max(words, key=len) for words in phrases])
    notes = notes_on(with_notes([trace.pk for trace in traces]) if reads_reasons(member) else [])
    found: dict[int, list[Hit]] = {trace.pk: [] for trace in traces}
    for trace, content in contents_of(traces):
        passages = passages_of(content, may_match)
        hits = chain(_hits(passages, patterns), _hits(notes[trace.pk], patterns))
        found[trace.pk] = list(islice(hits, most))
    return found


def _hits(passages: Iterable[Passage], patterns: list[re.Pattern[str]]) -> Iterator[Hit]:
    seen = set()
    for step, text, is_note in passages:
        text = unicodedata.normalize("NFC", text)
        folded = text.casefold()
        for pattern in patterns:
            if (step, pattern) not in seen and (match := pattern.search(folded)):
                seen.add((step, pattern))
                start, end = match.span()
                if len(folded) != len(text):  # as where ß became ss
                    ends = list(accumulate(len(letter.casefold()) for letter in text))
                    start, end = bisect_right(ends, start), bisect_right(ends, end - 1) + 1
                before = "…" * (start > BEFORE) + text[max(0, start - BEFORE) : start]
                after = text[end : end + AFTER] + "…" * (end + AFTER < len(text))
                yield Hit(step, _plain(before), _plain(text[start:end]), _plain(after), is_note)


def _plain(text: str) -> str:
    return text.replace("\n", " ").encode(errors="replace").decode()
