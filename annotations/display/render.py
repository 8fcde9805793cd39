"""Turns a trace's layout into the page's HTML, and into the parts that the page loads later."""

import base64
import html
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import count, starmap

from django.template.loader import render_to_string
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import gettext as _

from annotations.display.blocks import render_folded, render_whole
from annotations.display.cards import Footer, render_card
from annotations.display.landmarks import landmarks
from annotations.display.layout import Layout, Section
from annotations.display.raw import raw_group
from annotations.display.text import escape, reveal
from tenants.fragments import render_kept
from traceformats.trace import Image, Trace

# Characters of steps in the first response. Later steps load as the reader nears them.
_FIRST_PAGE = 50_000


@dataclass
class Renderer:
    layout: Layout
    base_url: str = ""
    images: Mapping[str, bytes] = field(default_factory=dict)

    def trace(self, footers: Mapping[int, Footer] | None = None) -> SafeString:
        layout, footers = self.layout, footers or {}
        steps, cards, size = layout.trace.steps, [], 0
        for index, marks in enumerate(landmarks(layout.trace)):
            drawn = None if self.base_url and size > _FIRST_PAGE else self._step(index)
            size += sum(map(len, drawn or ()))
            cards.append(render_card(index, steps[index], marks, drawn, footers.get(index)))
        titles = layout.panels | ({"files": _("Files")} if layout.files else {})
        if self.base_url and layout.trace.task.strip():
            titles = {"task": _("Task")} | titles
        panels, is_stored = tuple(titles.items()), bool(self.base_url)
        closing, final = self._group("end")
        bar = render_kept("trace/bar.html", panels=panels, is_stored=is_stored)
        task, filmstrip = self._group("task")[1], self._filmstrip()
        task_html = task and f'<section class="trace-task" tabindex="0">{task}</section>'
        final_html = final and (
            f'<section class="trace-final"><div class="step-body">{final}</div>'
            '<div class="final-controls"></div></section>'
        )
        return mark_safe(
            f'<div class="trace{filmstrip and " with-filmstrip"}"'
            f' data-url="{html.escape(self.base_url)}">\n'
            f'<div class="trace-bar">{bar}{filmstrip}</div>\n{task_html}\n'
            f"{''.join(cards) or render_kept('trace/no_steps.html')}\n"
            f'<div class="trace-context">{closing}</div>\n{final_html}\n'
            f"{''.join(starmap(self._panel, panels))}\n</div>\n"
        )

    def _filmstrip(self) -> str:
        thumbnails = [
            (str(index), str(index + 1), source)
            for index, step in enumerate(self.layout.trace.steps)
            if step.web and (source := self._source(step.web.screenshot))
        ]
        if not thumbnails:
            return ""
        return render_to_string("trace/filmstrip.html", {"thumbnails": thumbnails})

    def _panel(self, name: str, title: str) -> str:
        if self.base_url:
            return render_kept("trace/panel.html", name=name, title=title, is_stored=True)
        panel = {"name": name, "title": title, "content": self.part(name)}
        return render_to_string("trace/panel.html", panel)

    def part(self, key: str) -> str | None:
        """A whole block, a step, a panel, or a group's raw text, as in "raw:3".

        None if there is no such thing for this reader.
        """
        if key.startswith("raw:"):
            return self._raw(key.removeprefix("raw:"))
        name, dot, _place = key.partition(".")
        if dot:
            block = self.layout.blocks(name).get(key)
            return render_whole(block) if block else None
        if name == "files":
            files = [
                (reveal(path), any(steps.values()), steps.items())
                for path, steps in self.layout.files.items()
            ]
            return render_to_string("trace/files.html", {"files": files})
        if name in ("task", *self.layout.panels):
            return self._group(name, fold=False)[1]
        if (index := self.layout.step_index(name)) is not None:
            return format_html("<div>{}</div><div>{}</div>", *self._step(index))
        return None

    def _raw(self, name: str) -> str | None:
        sections = raw_group(self.layout, name)
        if sections is None:
            return None
        drawn = "".join(self._section(s, list(map(render_whole, s.blocks))) for s in sections)
        return drawn or format_html('<p class="muted">{}</p>', _("There is no text here."))

    def _step(self, index: int) -> tuple[SafeString, SafeString]:
        context, body = self._group(str(index))
        if web := self.layout.trace.steps[index].web:
            picture = {
                "source": self._source(web.screenshot),
                "number": index + 1,
                "action": reveal(web.action_type),
                "element": reveal(web.element),
                "url": reveal(web.url),
                "marks": {"viewport": web.viewport, "bbox": web.bbox, "point": web.point}.items(),
            }
            body = mark_safe(render_to_string("trace/screenshot.html", picture) + body)
        return context, body or format_html(
            '<p class="muted">{}</p>', _("The agent wrote nothing.")
        )

    def _group(self, name: str, fold: bool = True) -> tuple[SafeString, SafeString]:
        """The group's context messages, and its other sections."""
        places = count()
        context: list[str] = []
        body: list[str] = []
        for section in self.layout.group(name):
            blocks = []
            for block in section.blocks:
                key = f"{name}.{next(places)}" if self.base_url else None
                blocks.append(render_folded(block, key) if fold else render_whole(block))
            (context if section.is_context else body).append(self._section(section, blocks))
        return SafeString("".join(context)), SafeString("".join(body))

    def _section(self, section: Section, blocks: list[SafeString]) -> str:
        # Not a template: a long trace has thousands of these, and they would take most of the time.
        title = ""
        if section.title:
            name, subject = escape(section.title), escape(section.subject)
            title = f"<b>{name}</b><bdi>{subject}</bdi><em>{escape(section.warning)}</em>"
            title = f'<div class="part-title">{title}</div>'
        pictures = [
            render_to_string("trace/screenshot.html", {"source": self._source(image)})
            for image in section.images
        ]
        return f'<div class="part {section.role}">{title}{"".join([*blocks, *pictures])}</div>'

    def _source(self, image: Image | None) -> str:
        if image and self.base_url:
            return f"{self.base_url}images/{image.sha256}/"
        if image and (content := self.images.get(image.sha256)):
            return f"data:{image.media_type};base64,{base64.b64encode(content).decode()}"
        return ""


def render_trace(
    trace: Trace,
    *,
    base_url: str = "",
    images: Mapping[str, bytes] | None = None,
    ground_truth: bool = False,
    metadata: bool = False,
) -> SafeString:
    """The trace as HTML, for a page that includes `trace/head.html`.

    A stored trace has a `base_url`, under which the page finds its images and the rest of what is
    folded. Without one everything is in the HTML, with the `images` given by their SHA-256.
    """
    return Renderer(Layout(trace, ground_truth, metadata), base_url, images or {}).trace()
