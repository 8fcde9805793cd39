"""What counts as a word, for the index and for finding a hit in a text alike."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

# Scripts without spaces between words, and emoji. Each character is a word, and several a phrase.
_SINGLE = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2600-\u27bf\u3001-\u30ff\u3400-\u9fff"
    "\uac00-\ud7af\uf900-\ufaff\uff0c\uff66-\uff9f\U0001f300-\U0001faff\U00020000-\U0003ffff"
)
# Accents and vowel signs, which `\w` leaves out.
_MARKS = "\u0300-\u036f\u05b0-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_LETTER = rf"(?:[^\W{_SINGLE}]|[{_MARKS}])"
_WORD = re.compile(rf"(?:[^\W{_SINGLE}]+|[{_MARKS}]+)+|[{_SINGLE}]")
_IS_SINGLE = re.compile(f"[{_SINGLE}]").fullmatch
_ASCII_GAPS = bytes(c if c > 127 or chr(c).isalnum() or c == ord("_") else 32 for c in range(256))
_MAX_PARTS = 8
FOLD_TO_ASCII = "ßİŉſǰẖẗẘẙẚẞ\u212aﬀﬁﬂﬃﬄﬅﬆ"  # in whole or in part


def fold(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()


def holds_any(text: str, words: Sequence[str]) -> bool:
    """Also inside a longer word. Lowering bytes is several times faster than folding."""
    if all(map(str.isascii, words)) and not any(map(text.__contains__, FOLD_TO_ASCII)):
        lowered = text.encode(errors="replace").lower()
        return any(word.encode() in lowered for word in words)
    return any(map(fold(text).__contains__, words))


def words_in(text: str) -> list[str]:
    # Splitting at ASCII punctuation first is several times faster than the pattern alone.
    pieces = fold(text).encode(errors="replace").translate(_ASCII_GAPS).decode().split()
    if text.isascii():
        return pieces
    words = []
    for piece in pieces:
        if piece.isascii():
            words.append(piece)
        else:
            words += _WORD.findall(piece)
    return words


def parts_of(identifier: str) -> Iterator[str]:
    """The shorter names that also find it: `parse` and `parse_config` in `test_parse_config`."""
    parts = identifier.split("_")
    longest = len(parts) if len(parts) <= _MAX_PARTS else 1
    for size in range(1, longest + 1):
        for start in range(len(parts) - size + 1):
            if parts[start] and parts[start + size - 1]:
                yield "_".join(parts[start : start + size])


def pattern_for(words: Sequence[str]) -> re.Pattern[str]:
    """Finds these words in a row in folded text. One word alone may be part of an identifier."""
    letter = _LETTER if words[1:] else rf"(?!_){_LETTER}"
    found = []
    for word in words:
        literal = re.escape(word)
        # The word comes before the look back, so that the search can skip ahead to it.
        edges = "" if _IS_SINGLE(word) else f"(?<!{letter}{literal})(?!{letter})"
        found.append(literal + edges)
    return re.compile(rf"[^\w{_SINGLE}{_MARKS}]*".join(found))
