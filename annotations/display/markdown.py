"""Markdown with maths. Raw HTML is off, so the only tags are those that the parser writes."""

import html
import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.token import Token

from annotations.display.code import highlight, is_diff, language_of, render_diff
from annotations.display.text import escape, render_text, reveal

_LARGEST = 50_000
_MARKUP = re.compile(r"[*`$\\|#~]|^ {0,8}(?:[-+>]|\d+[.)])\s", re.MULTILINE)
# Code comes first, so that a dollar sign inside it is passed over. A lone dollar opens maths by
# Pandoc's rule, which leaves "$5 and $10" alone.
_CODE_OR_MATHS = re.compile(
    r"```.*?(?:```|\Z)|`[^`\n]+`|\\\$"
    r"|(?P<display>\$\$.{1,2000}?\$\$|\\\[.{1,2000}?\\\]"
    r"|\\begin\{(?P<name>(?:align|equation|gather)\*?)\}.{1,2000}?\\end\{(?P=name)\})"
    r"|(?P<inline>\\\(.{1,500}?\\\)|\\boxed\{(?:[^{}$\n]|\{[^{}$\n]{0,100}\}){1,100}\}"
    r"|(?<![\w$])\$(?![\s$])(?:\\.|[^$\\\n`]){1,500}(?<!\s)\$(?!\w))",
    re.DOTALL,
)
# A displayed formula ends its line by itself.
_AFTER_DISPLAY = re.compile(r'(<span class="maths display"[^<]*</span>) *(?:<br>)?')
_SLOT = re.compile("\ufdd0(\\d+)\ufdd0")
_SYNTAX = re.compile(r"[\s|:#*>+`~_.)\\-]+")


def _keep_what_was_written(state: StateCore) -> None:
    """Undoes the Markdown that would change what an agent wrote, as in 2*3*4 or __init__."""
    for block in state.tokens:
        block.attrs.pop("style", None)  # column alignment, which the CSP would refuse
        if block.type == "list_item_open" and block.info:
            block.attrs["value"] = int(block.info)
        if block.type in ("heading_open", "heading_close"):
            block.tag = "h3"
        literal: list[bool] = []
        before = ""
        for item in block.children or ():
            if item.type in ("em_open", "strong_open"):
                in_a_word = before[-1:].isascii() and (before[-1:].isalnum() or before[-1:] == ")")
                literal.append(item.markup[0] == "_" or in_a_word)
            if item.tag in ("em", "strong") and (
                literal[-1] if item.nesting > 0 else literal.pop()
            ):
                item.type, item.content = "text", item.markup
            before = item.content or ("" if item.type.endswith("break") else before)


def _keep_first_indentation(state: StateCore) -> None:
    lines = state.src.split("\n")
    for opening, inline in pairwise(state.tokens):
        if opening.type == "paragraph_open" and opening.level == 0 and opening.map:
            line = lines[opening.map[0]]
            inline.content = line[: len(line) - len(line.lstrip(" \t"))] + inline.content


def _restore_code(state: StateCore) -> None:
    """What looked like maths, but turned out to be inside code, goes back as it was."""
    formulas = state.env["formulas"]
    for block in state.tokens if formulas else ():
        for item in (block, *(block.children or ())):
            if item.tag == "code":
                item.content, item.info = (
                    _SLOT.sub(lambda slot: formulas[int(slot[1])][0], written)
                    for written in (item.content, item.info)
                )


def _note_lost_text(state: StateCore) -> None:
    """Markdown drops what does not fit, such as the cells past a table's last column."""
    kept = "".join(block.info + block.content for block in state.tokens)
    written, shown = (Counter(_SYNTAX.sub("", text)) for text in (state.src, kept))
    state.env["loses_text"] = bool(written - shown)


def _text(_renderer: Any, tokens: Sequence[Token], index: int, _options: Any, env: Any) -> str:
    def formula(slot: re.Match[str]) -> str:
        match = env["formulas"][int(slot[1])]
        kind = "maths display" if match["display"] else "maths"
        return f'<span class="{kind}" dir="ltr">{escape(match[0])}</span>'

    markup = _SLOT.sub(formula, html.escape(tokens[index].content, False).replace("\n", "<br>"))
    return _AFTER_DISPLAY.sub(r"\1", markup)


def _fence(_renderer: Any, tokens: Sequence[Token], index: int, *_rest: Any) -> str:
    name, code = tokens[index].info.strip(), tokens[index].content.removesuffix("\n")
    # What follows the backticks may be a file's name, or the command itself.
    is_language = name == "diff" or (name.isalnum() and language_of(name))
    title = f'<div class="part-title">{escape(name)}</div>' if name and not is_language else ""
    if name == "diff" or is_diff(code):
        return f'{title}<div class="code diff" dir="ltr">{render_diff(code)}</div>'
    return f'{title}<div class="code" dir="ltr">{highlight(code, language_of(name))}</div>'


def _parser(*disabled: str) -> MarkdownIt:
    parser = MarkdownIt("js-default", {"breaks": True}).disable(["image", *disabled])
    parser.core.ruler.push("keep_what_was_written", _keep_what_was_written)
    parser.core.ruler.push("restore_code", _restore_code)
    parser.add_render_rule("text", _text)
    parser.add_render_rule("fence", _fence)
    return parser


_FOR_PEOPLE = _parser()
# In a trace a link stays as it was typed: the labeler sees where it leads, and cannot follow it.
_FOR_TRACES = _parser("link", "autolink", "reference", "entity", "escape", "code", "lheading")
# Code is often pasted without a fence, and means something else without its indentation.
_FOR_TRACES.disable("newline")
_FOR_TRACES.core.ruler.before("inline", "keep_first_indentation", _keep_first_indentation)
_FOR_TRACES.core.ruler.before("inline", "note_lost_text", _note_lost_text)


def _render(parser: MarkdownIt, text: str) -> str:
    """Formulas are set aside first, or their stars, bars and dashes would read as Markdown."""
    formulas: list[re.Match[str]] = []

    def set_aside(match: re.Match[str]) -> str:
        if not (match["display"] or match["inline"]):
            return match[0]
        formulas.append(match)
        return f"\ufdd0{len(formulas) - 1}\ufdd0"

    env: dict[str, Any] = {"formulas": formulas}
    markup = parser.render(_CODE_OR_MATHS.sub(set_aside, reveal(text)), env)
    if env.get("loses_text"):
        return _as_written(text)
    return str(markup).replace("<p>", '<p dir="auto">')


def _as_written(text: str) -> str:
    return f'<div class="lines">{render_text(text.strip())}</div>'


def render_prose(text: str) -> str:
    """What an agent or its user wrote."""
    if len(text) > _LARGEST or not _MARKUP.search(text):
        return _as_written(text)
    return _render(_FOR_TRACES, text)


def render_markdown(text: str) -> SafeString:
    """What a lead wrote, such as guidelines: links work, images and raw HTML do not."""
    return mark_safe(_render(_FOR_PEOPLE, text))
