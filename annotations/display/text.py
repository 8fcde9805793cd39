"""Plain text: escaping, characters that would be invisible, and cutting long text into chunks."""

import html
import re
from collections.abc import Iterable, Iterator

# Controls but tab and line feed, direction overrides (they reorder what a labeler reads), halves
# of surrogate pairs (they cannot be encoded), and the noncharacter that marks maths in Markdown.
_HIDDEN = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202d\u202e\ud800-\udfff\ufdd0]")
# It starts with one set of characters, which is searched for many times faster than two branches.
_STAND_INS = re.compile("[\u2400-\u241f⟨](?:(?<=⟨)U\\+[0-9A-F]{4}⟩|(?<!⟨)[\u2400-\u241f]*)")
_CONTROL_PICTURES = 0x2400
_CHUNK_SIZE = 8000
_FEW_CHUNKS = 8


def _stand_in(match: re.Match[str]) -> str:
    code = ord(match[0])
    return chr(_CONTROL_PICTURES + code) if code < 0x20 else f"⟨U+{code:04X}⟩"


def reveal(text: str) -> str:
    """Replaces each invisible character by a visible one, NUL by ␀ for instance."""
    return _HIDDEN.sub(_stand_in, text.replace("\r\n", "\n"))


def mark_stand_ins(markup: str) -> str:
    if markup.isascii():
        return markup
    return _STAND_INS.sub(r'<span class="control">\g<0></span>', markup)


def escape(text: str) -> str:
    """For use between tags only: quotes stay as they are."""
    return text if text.isalnum() else html.escape(reveal(text), quote=False)


def head(text: str, characters: int, lines: int) -> str:
    return "\n".join(text[:characters].split("\n")[:lines])


def chunks(text: str) -> Iterator[str]:
    """Pieces of bounded size that end at a line's end where the text has one."""
    start = 0
    while start < len(text):
        end = start + _CHUNK_SIZE
        if end < len(text):
            end = text.rfind("\n", start, end) + 1 or text.rfind(" ", start, end) + 1 or end
        yield text[start:end]
        start = end


def join_chunks(pieces: Iterable[str]) -> str:
    """The browser lays out only the chunks in view, which keeps a megabyte of output smooth.

    It guesses the height of the others, so a text that is quick to lay out stays in one piece.
    """
    listed = list(pieces)
    if len(listed) <= _FEW_CHUNKS:
        return "".join(listed)
    return "".join(f'<div class="chunk">{piece}</div>' for piece in listed)


def render_text(text: str) -> str:
    if len(text) <= _CHUNK_SIZE:
        return escape(text)
    return join_chunks(escape(chunk) for chunk in chunks(text))
