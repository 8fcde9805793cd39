"""A block is one text of a trace with the way to draw it. Long blocks are folded."""

import html
import json
import re
from dataclasses import dataclass
from typing import Any, Literal

from django.template.defaultfilters import filesizeformat
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from annotations.display import code, terminal, text, tree
from annotations.display.markdown import render_prose

Kind = Literal["prose", "text", "terminal", "code", "listing", "shell", "diff", "tree"]

_CLASSES = {
    "prose": "prose",
    "text": "lines",
    "terminal": "code",
    "code": "code",
    "listing": "code",
    "shell": "code shell",
    "diff": "code diff",
    "tree": "tree",
}
# The characters and lines that each fold shows. What the agent wrote gets judged, so it is tall.
_FOLDS = {"short": (240, 2), "medium": (1100, 12), "tall": (4000, 50)}
_WORTH_FOLDING = 1.75  # times what the fold shows: hiding a few lines only costs a key press
_SENT_WHOLE = 3000  # folded, but too small to make the reader wait for
_TAG = re.compile("<[^>]*>")
# A tree adds some of these to its text, and leaves out others.
_PUNCTUATION = str.maketrans("−", "-", ':,"[]{}')


@dataclass
class Block:
    kind: Kind
    text: str = ""
    value: Any = None  # a tree's
    language: str = ""
    fold: Literal["short", "medium", "tall"] = "tall"

    def contains(self, query: str) -> bool:
        """Whether a reader may find `query` in the whole block.

        It errs towards yes: the browser loads the block, and then finds the matches in it.
        """
        if self.kind == "prose":
            markup = render_prose(self.text)
            if '<span class="maths' in markup:  # only the browser knows how a formula reads
                return True
            shown = html.unescape(_TAG.sub("", markup))
        elif self.kind == "tree":
            shown = "\n".join(map(terminal.strip_sequences, tree.leaves(self.value)))
        else:
            shown = terminal.strip_sequences(self.text) if self.kind == "terminal" else self.text
        return _bare(query) in _bare(text.reveal(shown))


def _bare(shown: str) -> str:
    return "".join(shown.casefold().translate(_PUNCTUATION).split())


def output_block(content: str, kind: Kind = "text", language: str = "") -> Block:
    """A result, drawn by what it holds; `kind` is for text that holds nothing special."""
    if (value := tree.parse(content)) is not None:
        return Block("tree", content, value, fold="medium")
    if "\x1b" in content:
        kind = "terminal"
    elif code.is_diff(content):
        kind = "diff"
    elif kind != "prose" and code.is_listing(content):
        kind = "listing"
    elif kind == "text" and code.is_aligned(content):
        kind = "code"
    return Block(kind, content.strip("\r\n"), language=language, fold="medium")


def value_block(value: Any) -> Block:
    """Metadata, a tool definition or any other value that is already parsed."""
    return output_block(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


def _draw(block: Block, content: str) -> str:
    match block.kind:
        case "prose":
            return render_prose(content)
        case "text":
            return text.render_text(content)
        case "terminal":
            return terminal.render_terminal(content)
        case "listing":
            return code.render_listing(content, block.language)
        case "shell":
            return code.render_command(content)
        case "diff":
            return code.render_diff(content, block.language)
        case _:
            return code.highlight(content, block.language)


def _wrapped(block: Block, markup: str) -> SafeString:
    direction = "auto" if block.kind in ("prose", "text") else "ltr"
    markup = text.mark_stand_ins(markup)
    return SafeString(f'<div class="{_CLASSES[block.kind]}" dir="{direction}">{markup}</div>')


def render_whole(block: Block) -> SafeString:
    if block.kind == "tree":
        return _wrapped(block, tree.Tree().render(block.value))
    return _wrapped(block, _draw(block, block.text))


def render_folded(block: Block, key: str | None) -> SafeString:
    """The block, folded if it is long. With a `key` to load it by, only its start is sent."""
    characters, lines = _FOLDS[block.fold]
    if len(block.text) <= _SENT_WHOLE:
        key = None
    if block.kind == "tree":
        preview = tree.Tree(characters * _WORTH_FOLDING)
        start = preview.render(block.value)
        if preview.complete:
            return _wrapped(block, start)
    elif max(len(block.text) / characters, block.text.count("\n") / lines) < _WORTH_FOLDING:
        return render_whole(block)
    else:
        start = _draw(block, text.head(block.text, characters, lines)) if key else ""
    more, less = _("Show all (%(size)s)") % {"size": _size(block)}, _("Show less")
    return SafeString(
        f'<div class="fold {block.fold}" data-part="{html.escape(key or "")}">'
        f'<div class="fold-content">{_wrapped(block, start) if key else render_whole(block)}</div>'
        '<button type="button" class="fold-toggle" aria-expanded="false">'
        f"<span>{text.escape(more)}</span><span>{text.escape(less)}</span></button>"
        f"{_tail(block)}</div>"
    )


def _tail(block: Block) -> str:
    """A command's last lines stay in view, since that is where it says whether it worked."""
    if block.kind != "terminal" or block.text.count("\n") < _FOLDS["medium"][1] * _WORTH_FOLDING:
        return ""
    lines = block.text[-600:].split("\n")[1:][-4:]
    return _wrapped(block, terminal.render_terminal("\n".join(lines)))


def _size(block: Block) -> str:
    lines = block.text.count("\n") + 1
    if block.kind != "tree" and lines > _FOLDS["medium"][1]:
        return _("%(count)d lines") % {"count": lines}
    return filesizeformat(len(block.text.encode(errors="replace")))
