"""Highlighted code and diffs."""

import re
from functools import cache
from itertools import groupby

from pygments import token
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from rapidfuzz.distance import Indel

from annotations.display.text import chunks, escape, join_chunks, render_text, reveal

# By file extension or fence name. A short list of much-used lexers, since they run on strangers'
# text and some of the rarer ones backtrack badly.
_LANGUAGES = {
    alias: names.split()[0]
    for names in (
        "bash sh shell zsh", "c h", "cpp cc hpp c++", "csharp cs", "css", "go", "html htm",
        "ini cfg", "java", "javascript js jsx mjs", "json", "kotlin kt", "php",
        "python py pyi python3", "ruby rb", "rust rs", "sql", "swift", "toml",
        "typescript ts tsx", "xml", "yaml yml",
    )
    for alias in names.split()
}  # fmt: skip
_CLASSES = (
    (token.Comment, "fg-grey"),
    (token.String, "fg-green"),
    (token.Number, "fg-yellow"),
    (token.Keyword, "fg-magenta"),
    (token.Operator.Word, "fg-magenta"),
    (token.Name.Function, "fg-blue"),
    (token.Name.Class, "fg-blue"),
    (token.Name.Tag, "fg-blue"),
    (token.Name.Builtin, "fg-cyan"),
    (token.Name.Decorator, "fg-cyan"),
)
_MOST_HIGHLIGHTED = 30_000
_LONGEST_LINE = 1000
_MOST_COMPARED = 5000  # lines

_NUMBERED = re.compile(r"^ {0,8}[0-9]{1,7}(?:[→\t]|:(?![0-9]))", re.MULTILINE)
_ALIGNED = re.compile(r"^(?:.{0,200}?\S(?: {3}|\t)| {4}|\t)[ \t]{0,200}\S", re.MULTILINE)
_LISTED_FILE = re.compile(r"(?:\[File:|`cat -n` on) (\S+\.\w+)")
_HEREDOC = re.compile(r"^.{0,300}?<<-? ?['\"]?(\w{1,40}).*\n", re.MULTILINE)
_DIFF_START = re.compile(r"\s*(diff --git |--- .*\n\+\+\+ |\*\*\* Begin Patch)")
_PATCHED_FILE = re.compile(
    r"^(?:diff --git a/.{1,300}? b/|\+\+\+ (?:b/)?|\*\*\* (?:Add|Update|Delete) File: )"
    r"(?!/dev/null)([^\t\r\n]+)",
    re.MULTILINE,
)
_FILE_HEADER = ("diff --git ", "*** Add File", "*** Update File", "*** Delete File")
_DIFF_NOTE = ("@@", "index ", "--- ", "+++ ", "*** ", "\\ ", "new file ", "deleted file ")


def language_of(name: str) -> str:
    """The language of a file path or of a code fence's name, or "" if we do not highlight it."""
    return _LANGUAGES.get(name.rpartition(".")[2].lower(), "")


@cache
def _lexer(language: str) -> Lexer:
    return get_lexer_by_name(language, stripnl=False)


@cache
def _class_of(kind: token._TokenType) -> str:
    return next((name for parent, name in _CLASSES if kind in parent), "")


def highlight(text: str, language: str) -> str:
    too_long = len(text) > _MOST_HIGHLIGHTED or max(map(len, text.split("\n"))) > _LONGEST_LINE
    if not language or too_long:
        return render_text(text)
    runs = []
    tokens = _lexer(language).get_tokens(reveal(text) + "\n")
    for name, run in groupby(tokens, lambda item: _class_of(item[0])):
        runs.append((name, "".join(value for _, value in run)))
    runs[-1] = runs[-1][0], runs[-1][1].removesuffix("\n")
    return "".join(
        f'<span class="{name}">{escape(run)}</span>' if name else escape(run) for name, run in runs
    )


def render_command(text: str) -> str:
    """Agents write whole files as here-documents, which are highlighted as those files."""
    if not (opening := _HEREDOC.search(text[:2000])):
        return highlight(text, "bash")
    body, marker, rest = text[opening.end() :].partition(f"\n{opening[1]}")
    named = (language_of(word) for word in re.findall(r"\.\w+|\bpython3?\b", opening[0]))
    source = highlight(body, next(filter(None, named), ""))
    return highlight(text[: opening.end()], "bash") + source + highlight(marker + rest, "bash")


def is_listing(text: str) -> bool:
    """Whether this is a file with line numbers, as `cat -n` and agents' editors print it."""
    return len(_NUMBERED.findall(text[:2000])) > 1


def is_aligned(text: str) -> bool:
    """Whether this has columns or indentation, which only a fixed-width font keeps in line."""
    start = text[:2000]
    return "\n" in text and ("   " in start or "\t" in start) and len(_ALIGNED.findall(start)) > 1


def render_listing(text: str, language: str) -> str:
    if len(text) > _MOST_HIGHLIGHTED:
        return render_text(text)
    if named := _LISTED_FILE.search(text[:1000]):
        language = language or language_of(named[1])
    lines = []
    for line in text.replace("\r\n", "\n").split("\n"):
        if number := _NUMBERED.match(line):
            source = highlight(line[number.end() :].expandtabs(4), language)
            lines.append(f'<span class="fg-grey">{number[0]}</span>{source}')
        else:
            lines.append(escape(line))
    return "\n".join(lines)


def is_diff(text: str) -> bool:
    return bool(_DIFF_START.match(text))


def patched_files(patch: str) -> list[str]:
    return list(dict.fromkeys(_PATCHED_FILE.findall(patch)))


def diff_of(old: str, new: str) -> str:
    """Every line of both texts, each behind a space, a minus or a plus."""
    before, after = (text.split("\n") if text else [] for text in (old, new))
    if len(before) + len(after) > _MOST_COMPARED:
        return "\n".join([f"-{line}" for line in before] + [f"+{line}" for line in after])
    lines: list[str] = []
    added: list[str] = []  # held back, so that a change reads as its removals, then its additions
    for change in Indel.opcodes(before, after):
        source = before[change.src_start : change.src_end]
        if change.tag == "equal":
            lines += added + [f" {line}" for line in source]
            added = []
        else:
            lines += [f"-{line}" for line in source]
            added += [f"+{line}" for line in after[change.dest_start : change.dest_end]]
    return "\n".join(lines + added)


def render_diff(text: str, language: str = "") -> str:
    pieces = []
    colour = len(text) <= _MOST_HIGHLIGHTED
    for chunk in chunks(text):
        rows = []
        for line in chunk.replace("\r\n", "\n").removesuffix("\n").split("\n"):
            if colour and (named := _PATCHED_FILE.match(line)):
                language = language_of(named[1])
            if line.startswith(_FILE_HEADER):
                rows.append(f'<div class="diff-file">{escape(line)}</div>')
            elif line.startswith(_DIFF_NOTE):
                rows.append(f'<div class="diff-note">{escape(line)}</div>')
            else:
                kind = {"+": ' class="diff-add"', "-": ' class="diff-remove"'}.get(line[:1], "")
                code = highlight(line[1:], language if colour else "")
                rows.append(f"<div{kind}>{escape(line[:1] or ' ')}{code}</div>")
        pieces.append("".join(rows))
    return join_chunks(pieces)
