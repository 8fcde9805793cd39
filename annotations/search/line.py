"""The syntax of the search line. What a filter means is in `keys`."""

import re
from collections.abc import Container
from dataclasses import dataclass

from django.utils.translation import gettext as _

from tenants.errors import Invalid

MAX_LENGTH, MAX_TERMS, MAX_VALUES = 2000, 40, 100

_QUOTED = r'"(?:[^"\\]|\\.)*"'
_KEY = re.compile(
    rf"""(?P<key>[A-Za-z_]+) (?: \. (?P<of> {_QUOTED} | [^\s:"<>=]+ ) )?
         (?P<sign> :?[<>]=? | :=? | = )""",
    re.VERBOSE,
)
_VALUE = re.compile(rf'{_QUOTED}|[^\s,"]+')
_TEXT = re.compile(rf'{_QUOTED}|[^\s"]\S*')
_CURLY = re.compile(rf'({_QUOTED})|[“„]([^"“”]*)[”“]')


@dataclass(frozen=True)
class Term:
    """Text to find if `key` is empty, and otherwise a filter: `-key.of:<sign>value,value`."""

    values: tuple[str, ...]
    key: str = ""
    of: str = ""  # a metadata path, or the name of a source
    sign: str = ""  # <, <=, > or >=
    negated: bool = False
    quoted: bool = False  # so `*` and `..` are plain text
    written: str = ""


def problem(text: str) -> Invalid:
    return Invalid({"search": text})


def quote(value: str) -> str:
    """A value as it must be written in a line."""
    if re.fullmatch(r'[^\s,"“„:<>=*]+', value) and ".." not in value:
        return value
    return '"' + re.sub(r'(["\\])', r"\\\1", value) + '"'


def _unquote(text: str) -> str:
    return re.sub(r'\\(["\\])', r"\1", text[1:-1]) if text.startswith('"') else text


def parse(line: str, keys: Container[str] = ()) -> list[Term]:
    """`steps>5` is a filter if `steps` is among `keys`. With a colon, any name is one."""
    if len(line) > MAX_LENGTH:
        raise problem(_("A search has at most %d characters.") % MAX_LENGTH)
    if re.search("[\0\ud800-\udfff]", line):
        raise problem(_("The search has a character that is not text."))
    line = _CURLY.sub(lambda found: found[1] or f'"{found[2]}"', line).strip()
    terms, at = [], 0
    while at < len(line):
        term = _term(line, at, keys)
        terms.append(term)
        at += len(term.written)
        if line[at : at + 1].strip():
            raise problem(_("Put a space after %s.") % term.written)
        at = len(line) - len(line[at:].lstrip())
    if len(terms) > MAX_TERMS:
        raise problem(_("A search has at most %d words and filters.") % MAX_TERMS)
    return terms


def _term(line: str, start: int, keys: Container[str]) -> Term:
    # `--force` is a word.
    negated = bool(re.match(r"-[^\s-]", line[start : start + 2]))
    at = start + negated
    named = _KEY.match(line, at)
    if named and _is_filter(named, line[named.end() : named.end() + 1], keys):
        values, end = _values(line, named)
        return Term(
            tuple(map(_unquote, values)),
            key=named["key"].lower(),
            of=_unquote(named["of"] or ""),
            sign=named["sign"].lstrip(":").removeprefix("="),
            negated=negated,
            quoted=all(value.startswith('"') for value in values),
            written=line[start:end],
        )
    text = _TEXT.match(line, at)
    if not text:
        raise problem(_("Close the quotation mark in %s.") % line[at : at + 40])
    if text[0] in ("AND", "OR", "NOT"):
        raise problem(
            _(
                "%s is not supported. Everything in the line must match: exclude with -word, "
                "and list alternatives as in model:a,b."
            )
            % text[0]
        )
    quoted = text[0].startswith('"')
    return Term(
        (_unquote(text[0]),), negated=negated, quoted=quoted, written=line[start : text.end()]
    )


def _is_filter(named: re.Match[str], following: str, keys: Container[str]) -> bool:
    """`KeyError:`, `https://host`, `std::map`, `main.py:12` and `x=1` are text."""
    if named["key"].lower() in keys:
        return True
    if named["of"]:
        return named["key"].lower() == "metadata"
    return named["sign"].startswith(":") and following.strip() not in ("", "/", ":", "\\")


def _values(line: str, named: re.Match[str]) -> tuple[list[str], int]:
    values, at = [], named.end()
    while True:
        value = _VALUE.match(line, at)
        if not value and line.startswith('"', at):
            raise problem(_("Close the quotation mark in %s.") % line[named.start() : at + 40])
        if not value:
            raise problem(_("Write a value directly after %s") % line[named.start() : at])
        values.append(value[0])
        if len(values) > MAX_VALUES:
            raise problem(_("A filter has at most %d values.") % MAX_VALUES)
        if not line.startswith(",", value.end()):
            return values, value.end()
        at = value.end() + 1
