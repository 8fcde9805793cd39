"""The card around a step. Not a template: a long trace has thousands, which would take long."""

from collections import Counter
from dataclasses import dataclass
from html import escape

from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from annotations.display.landmarks import Landmarks
from annotations.display.text import reveal
from traceformats.trace import Step

_MOST_BADGES = 4


@dataclass
class Footer:
    """What a read-only page shows where a card's controls would be."""

    html: SafeString
    color: str = ""


def render_card(
    index: int, step: Step, marks: Landmarks, drawn: tuple[str, str] | None, footer: Footer | None
) -> str:
    """`drawn` is the HTML of its context and of its body. Without it, the page loads them later."""
    context, body = drawn or ("", "")
    attributes = f'id="step-{index + 1}" data-step="{index}" tabindex="-1"'
    attributes += f' data-marks="{" ".join(kinds)}"' if (kinds := marks.kinds) else ""
    attributes += f' data-color="{escape(footer.color)}"' if footer else ""
    part = "" if drawn else f' data-part="{index}"'
    return (
        f'<div class="trace-context">{context}</div>\n'
        f'<article class="step" {attributes}>'
        f'<header class="step-head">{_head(index, step, marks)}</header>'
        f'<div class="step-body"{part}>{body}</div>'
        f'<div class="step-controls">{footer.html if footer else ""}</div></article>\n'
    )


def _head(index: int, step: Step, marks: Landmarks) -> str:
    parts = [f'<h2 class="step-number">{escape(_("Step"))} {index + 1}</h2>']
    if step.speaker:
        parts.append(f'<strong class="step-speaker">{escape(reveal(step.speaker[:80]))}</strong>')
    badges = [("badge tool", name) for name in _tools(step)]
    if marks.failed:
        badges.append(("badge warn", _("Failed call")))
    if marks.repeats is not None:
        badges.append(("badge", _("Same call as step %(number)s") % {"number": marks.repeats + 1}))
    parts += (f'<span class="{classes}">{escape(text)}</span>' for classes, text in badges)
    return "".join(parts) + '<span class="step-status"></span>'


def _tools(step: Step) -> list[str]:
    names = Counter(reveal(call.name[:60]) for call in step.calls)
    if not names and step.web and step.web.action_type:
        return [reveal(step.web.action_type[:60])]
    badges = [name if times == 1 else f"{name} ×{times}" for name, times in names.items()]
    hidden = len(badges) - _MOST_BADGES
    return badges[:_MOST_BADGES] + ([f"+{hidden}"] if hidden > 0 else [])
