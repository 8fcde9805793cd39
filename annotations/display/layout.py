"""Arranges a trace into groups of titled sections. A group is a step, a panel, the task or the end.

A block's key is its group and its place there, as in "3.1". A trace never changes, so a key in a
page still names the same block when the page asks for the rest of it.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from django.utils.translation import gettext as _

from annotations.display import code, tree
from annotations.display.blocks import Block, Kind, output_block, value_block
from annotations.display.calls import CallDisplay, read_call
from traceformats.trace import Image, Message, Result, Step, Trace

_CALL_LIKE = re.compile(r"[\w.]+[(\[].*[)\]]\s*\Z", re.DOTALL)


@dataclass
class Section:
    role: str  # also its CSS class
    title: str = ""
    blocks: list[Block] = field(default_factory=list)
    subject: str = ""  # the file, or the name of the speaker
    warning: str = ""
    images: list[Image] = field(default_factory=list)
    is_context: bool = False


def _prose(role: str, title: str, text: str) -> Section:
    value = tree.parse(text)
    return Section(role, title, [Block("tree", text, value) if value else Block("prose", text)])


def speaker_title(message: Message) -> str:
    titles = {"system": _("System"), "user": _("User"), "assistant": _("Agent"), "tool": _("Tool")}
    return titles[message.role]


def _message(message: Message) -> Section:
    block = output_block(message.content, "text" if message.role == "tool" else "prose")
    return Section(
        f"from-{message.role}",
        speaker_title(message),
        [block] if message.content else [],
        subject=message.name,
        images=message.images,
        is_context=True,
    )


def _quotes(text: str, part: str) -> bool:
    return " ".join(part.split()) in " ".join(text.split())


def _result(result: Result, kind: Kind = "text", language: str = "") -> Section:
    title = _("Error") if result.is_error else _("Result")
    section = Section("result failed" if result.is_error else "result", title, images=result.images)
    if result.content.strip():
        section.blocks = [output_block(result.content, kind, "" if result.is_error else language)]
    elif not result.images:
        section.subject = _("(empty)")
    return section


def _step_message(step: Step) -> Section:
    """A plain step has no calls of its own kind: its action is text, which is often a command."""
    acts = step.observations or step.web or _CALL_LIKE.match(step.message)
    if (step.fields is None and not step.web) or not acts or "```" in step.message:
        return _prose("message", _("Message") if step.reasoning or step.calls else "", step.message)
    value = tree.parse(step.message)
    block = Block("tree", step.message, value) if value else Block("code", step.message)
    return Section("action", _("Action"), [block])


@dataclass
class Layout:
    trace: Trace
    ground_truth: bool = False
    # A file's other fields can hold its labels, so they are not for labelers.
    metadata: bool = False

    def group(self, name: str) -> list[Section]:
        """Empty for a group that the trace lacks or that the reader may not see."""
        if (index := self.step_index(name)) is not None:
            return list(self._step(index))
        groups = {
            "task": self._task,
            "end": self._end,
            "system": self._system,
            "tools": self._tools,
            "truth": self._truth,
            "details": self._details,
        }
        return list(groups[name]()) if name in ("task", "end", *self.panels) else []

    def step_index(self, name: str) -> int | None:
        is_step = name.isdecimal() and len(name) < 10 and int(name) < len(self.trace.steps)
        return int(name) if is_step else None

    def shows_fields_of(self, step: Step) -> bool:
        return bool(step.metadata) and (step.fields is not None or self.metadata)

    @cached_property
    def panels(self) -> dict[str, str]:
        """The titles of the panels that this trace has."""
        trace = self.trace
        has_truth = self.ground_truth and trace.ground_truth is not None
        offered = (
            ("system", _("System prompt"), any(m.role == "system" for m in self.opening)),
            ("tools", _("Tools"), trace.tools),
            ("truth", _("Ground truth"), has_truth),
            ("details", _("Details"), self.metadata),
        )
        return {name: title for name, title, present in offered if present}

    @cached_property
    def readings(self) -> list[list[CallDisplay]]:
        return [[read_call(call) for call in step.calls] for step in self.trace.steps]

    @cached_property
    def files(self) -> dict[str, dict[int, bool]]:
        """For each file touched, the steps that touched it and whether they changed it."""
        files: dict[str, dict[int, bool]] = {}
        for index, readings in enumerate(self.readings):
            for reading in readings:
                for path, changed in reading.files.items():
                    steps = files.setdefault(path, {})
                    steps[index] = changed or steps.get(index, False)
        return files

    @property
    def opening(self) -> list[Message]:
        return self.trace.steps[0].context if self.trace.steps else self.trace.closing

    def _context(self, messages: list[Message]) -> Iterator[Section]:
        """Leaves out what the task and the system prompt's panel show already."""
        task, opens = self.trace.task.strip(), messages is self.opening
        for message in messages:
            is_task = message.content.strip() == task and not message.images
            if opens and (message.role == "system" or is_task):
                continue
            section = _message(message)
            # Standard instructions, which a labeler has read many times.
            if message.role == "system" or (opens and task and _quotes(message.content, task)):
                for block in section.blocks:
                    block.fold = "short"
            yield section

    def _step(self, index: int) -> Iterator[Section]:
        step = self.trace.steps[index]
        yield from self._context(step.context)
        if step.reasoning.strip():
            yield _prose("reasoning", _("Reasoning"), step.reasoning)
        if step.message.strip():
            yield _step_message(step)
        for call in step.calls:
            reading = read_call(call)
            warning = _("The arguments are not valid JSON") if reading.is_malformed else ""
            yield Section("call", call.name or "?", reading.blocks, reading.subject, warning)
            if call.result:
                yield _result(call.result, reading.result_kind, reading.result_language)
        is_shell = "```bash" in step.message
        for result in step.observations:
            yield _result(result, "terminal" if is_shell else "text")
        if self.shows_fields_of(step):
            yield Section("extra", _("Other fields"), [value_block(step.metadata)])

    def _task(self) -> Iterator[Section]:
        if self.trace.task.strip():
            yield Section("task", _("Task"), [Block("prose", self.trace.task)])

    def _end(self) -> Iterator[Section]:
        trace = self.trace
        yield from self._context(trace.closing)
        repeats = trace.style == "chat" and trace.steps and trace.steps[-1].message
        if trace.final_answer is not None and trace.final_answer != repeats:
            yield _prose("answer", _("Final answer"), trace.final_answer)
        if trace.patch:
            files = ", ".join(code.patched_files(trace.patch)[:5])
            yield Section(
                "patch", _("Final patch"), [Block("diff", trace.patch.strip("\r\n"))], files
            )

    def _system(self) -> Iterator[Section]:
        for message in self.opening:
            if message.role == "system":
                yield _prose("prompt", message.name, message.content)

    def _tools(self) -> Iterator[Section]:
        for tool in self.trace.tools:
            function = tool.get("function")
            rest = dict(function if isinstance(function, dict) else tool)
            name, description = str(rest.pop("name", "?")), str(rest.pop("description", "") or "")
            yield Section("call", name, [Block("prose", description), value_block(rest)])

    def _truth(self) -> Iterator[Section]:
        truth = self.trace.ground_truth
        if isinstance(truth, str):
            yield _prose("truth", "", truth)
        else:
            yield Section("truth", "", [value_block(truth)])

    def _details(self) -> Iterator[Section]:
        names = ("id", "task_id", "agent_model", "instance_id")
        known = {name: value for name in names if (value := getattr(self.trace, name))}
        yield Section("details", "", [value_block(known)])
        if self.trace.metadata:
            yield Section("details", _("Metadata"), [value_block(self.trace.metadata)])

    def image(self, sha256: str) -> Image | None:
        steps = self.trace.steps
        holders: list[Message | Result] = [*self.trace.closing]
        for step in steps:
            holders += step.context
            holders += step.results
        images = [step.web.screenshot for step in steps if step.web]
        images += (image for holder in holders for image in holder.images)
        return next((image for image in images if image and image.sha256 == sha256), None)

    def blocks(self, name: str) -> dict[str, Block]:
        blocks = (block for section in self.group(name) for block in section.blocks)
        return {f"{name}.{place}": block for place, block in enumerate(blocks)}

    def search(self, query: str) -> list[str]:
        """The keys of the blocks in the main column that may show the text, in reading order."""
        groups = ("task", *map(str, range(len(self.trace.steps))), "end")
        found = (item for name in groups for item in self.blocks(name).items())
        return [key for key, block in found if block.contains(query)]
