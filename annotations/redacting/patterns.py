"""A project's own patterns. RE2 never backtracks, and a budget bounds what is left."""

import time
from collections.abc import Sequence
from typing import Any

import re2

from annotations.redacting.spans import CannotRedact, Span, Spans

MAX_PATTERNS, MAX_LENGTH = 20, 500
# Traces and answers are built of these, and would no longer open without them.
OWN_WORDS = "function object string first_error per_step action thought observation final_answer"
_MAX_PROGRAM = 5000
_WINDOW, _OVERLAP = 20_000, 1000
_SECONDS, _SECONDS_PER_BYTE = 2.0, 1e-6


def _compiled(pattern: str) -> Any:
    options = re2.Options()
    options.log_errors, options.never_nl, options.max_mem = False, True, 1 << 20
    return re2.compile(b"(?m)" + pattern.encode(errors="replace"), options)


def fault_of(pattern: str) -> str:
    """Why it cannot be used, or nothing."""
    if len(pattern) > MAX_LENGTH:
        return f"A pattern can have {MAX_LENGTH} characters."
    try:
        compiled = _compiled(pattern)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace").partition(":")[0]
        return (
            f"“{pattern}” cannot be read: {cause}. Patterns use RE2's syntax, which has no"
            " lookahead, lookbehind or backreferences."
        )
    if compiled.programsize > _MAX_PROGRAM:
        return f"“{pattern}” is too complex. Use fewer or shorter repetitions."
    if compiled.search(b"") or any(compiled.search(word) for word in OWN_WORDS.encode().split()):
        return f"“{pattern}” would also match ordinary words or empty text. Make it narrower."
    return ""


def find(patterns: Sequence[str], text: bytes) -> Spans:
    """Raises `CannotRedact`."""
    deadline = time.thread_time() + _SECONDS + _SECONDS_PER_BYTE * len(text)

    def check_time(pattern: str) -> None:
        if time.thread_time() > deadline:
            raise CannotRedact(
                f"The project's pattern “{pattern}” took too long on this text, so nothing of it"
                " was stored. Make the pattern narrower, under Settings."
            )

    for pattern in patterns:
        compiled = _compiled(pattern)
        for start in range(0, len(text), _WINDOW):
            for match in compiled.finditer(text, start, start + _WINDOW + _OVERLAP):
                check_time(pattern)
                if match[0] and match.start() < start + _WINDOW:
                    yield Span(match.start(), match.end(), "pattern", match[0])
            check_time(pattern)
