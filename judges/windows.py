"""Putting one trace to a judge: whole if it fits, or else in windows that each keep the task."""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from annotations.schemes import Config, StepScheme
from judges.prompt import (
    BYTES_PER_TOKEN,
    TOKENS_PER_STEP,
    JudgeRequest,
    as_json,
    request_for,
    shown_of,
)
from judges.replies import Judgement, ReplyStatus
from traceformats.trace import Trace

# Sizes are in bytes.
SMALLEST_ROOM, BRIEF_STEP, MOST_BRIEF_STEPS = 900, 400, 100
SIDE_SHARE = 1 / 7  # of the room, for each of: tools, opening messages, earlier steps, the ending
FEWEST_STEPS_PER_REPLY = 10
_ENDING = ("messages_after", "final_answer", "patch")


@dataclass(frozen=True)
class Setup:
    prompt: str
    config: Config
    scheme: StepScheme
    reply_tokens: int
    context_tokens: int | None


def _size(value: Any) -> int:
    """At the depth of a step, so that its indentation counts."""
    text = as_json(value)
    return len(text.encode()) + 2 * text.count("\n") + 12


def _clipped(value: Any, most: int) -> Any:
    if isinstance(value, dict):
        return {name: _clipped(part, most) for name, part in value.items()}
    if isinstance(value, list):
        return [_clipped(part, most) for part in value]
    if isinstance(value, str) and len(value) > most + 40:
        return f"{value[: most * 2 // 3]} […left out…] {value[len(value) - most // 3 :]}"
    return value


def _fitted(value: Any, room: float) -> Any:
    """The value itself if it fits. Otherwise its longest texts lose their middles."""
    if _size(value) <= room:
        return value
    most = int(room)
    while most > 30:
        if _size(shorter := _clipped(value, most)) <= room:
            return shorter
        most = most * 3 // 4
    # It has too many parts for any of them to say something.
    return _clipped(json.dumps(value, ensure_ascii=False), int(room) // 4)


class Windows:
    """Ask `request`, and pass each reply to `take`, until `request` is None. Then read `found`."""

    def __init__(self, setup: Setup, trace: Trace) -> None:
        self.setup, self.shown = setup, shown_of(trace)
        self.steps = list(self.shown["steps"].values())
        self.sizes = [_size(step) for step in self.steps]
        self._briefs: dict[int, Any] = {}
        self.most_steps = max(setup.reply_tokens // TOKENS_PER_STEP, FEWEST_STEPS_PER_REPLY)
        if len(self.steps) > self.most_steps:  # a window that fills its reply would be cut off
            self._halve(self.most_steps)
        self.found = Judgement(ReplyStatus.ANSWERED, windows=0)
        self.task = {"task": trace.task} if trace.task else {}
        self.fixed = self._request(self.task, range(1, 2), True).tokens * BYTES_PER_TOKEN
        self.room = math.inf  # for all but the prompt and the task
        self.request: JudgeRequest | None = None
        self._following: list[int] = []  # the tokens of the windows after `request`
        if context := setup.context_tokens:
            self.room = (context - setup.reply_tokens) * BYTES_PER_TOKEN - self.fixed
        why = "The prompt, the task and the longest reply leave no room for steps in the context."
        self._plan(0, Judgement(ReplyStatus.TOO_LONG, why))

    @property
    def planned(self) -> list[int]:
        """The estimated input tokens of each request that is still to be answered."""
        return [self.request.tokens, *self._following] if self.request else []

    def take(self, reply: Judgement) -> None:
        asked, found = self.request, self.found
        assert asked
        if reply.too_many_steps and asked.steps - asked.first > FEWEST_STEPS_PER_REPLY:
            self._halve(asked.steps - asked.first)
            return self._plan(asked.first, reply)
        if reply.status == ReplyStatus.TOO_LONG and not reply.too_many_steps:
            self.room = min(self.room, asked.tokens * BYTES_PER_TOKEN - self.fixed) / 2
            return self._plan(asked.first, reply)
        found.windows += 1
        found.shortened |= asked.shortened
        if not reply.labels:
            return self._give_up(reply)
        found.labels |= reply.labels
        found.reasons |= reply.reasons
        found.categories |= reply.categories
        found.outcome = reply.outcome if asked.is_last else None
        if found.status == ReplyStatus.ANSWERED:  # else the text of the faulty reply is kept
            found.status, found.detail, found.text = reply.status, reply.detail, reply.text
        if asked.is_last or (self._knows_first_error and not self.setup.config.outcome_scheme):
            self.request = None
        else:
            self.request, self._following = self._window(asked.steps), self._following[1:]
        return None

    def _halve(self, steps: int) -> None:
        self.most_steps = max(math.ceil(steps / 2), FEWEST_STEPS_PER_REPLY)

    @property
    def _knows_first_error(self) -> bool:
        return self.setup.scheme.mode == "first_error" and "incorrect" in self.found.labels.values()

    def _give_up(self, reply: Judgement) -> None:
        """Earlier windows' labels stay if they are of use alone, unless asking again may help."""
        self.request, found = None, self.found
        where = f"From step {max(found.labels) + 2} on: " if found.labels else ""
        has_use = self._knows_first_error or self.setup.scheme.mode == "per_step"
        if found.labels and has_use and reply.status != ReplyStatus.FAILED:
            found.status = ReplyStatus.PARTIAL
        else:
            found = self.found = Judgement(reply.status, windows=max(found.windows, 1))
        found.detail, found.text = where + reply.detail, reply.text

    def _plan(self, first: int, otherwise: Judgement) -> None:
        rest = {name: part for name, part in self.shown.items() if name not in ("task", "steps")}
        fits = len(self.steps) <= self.most_steps and sum(self.sizes) + _size(rest) <= self.room
        if fits and not first:
            self.request, self._following = self._request(self.shown, range(len(self.steps))), []
        elif self.room < SMALLEST_ROOM:
            self._give_up(otherwise)
        else:
            side = self.room * SIDE_SHARE
            self._tools = _fitted(self.shown.get("tools"), side)
            self._opening = _fitted(self.steps[0].get("messages_before"), side)
            ending = {name: self.shown[name] for name in _ENDING if name in self.shown}
            self._ending = _fitted(ending, side)
            self._is_ending_whole = self._ending is ending
            self.request = self._window(first)
            self._following = [window.tokens for window in self._after(self.request)]

    def _after(self, window: JudgeRequest) -> Iterator[JudgeRequest]:
        while not window.is_last:
            window = self._window(window.steps)
            yield window

    def _window(self, first: int) -> JudgeRequest:
        before = {"tools": self._tools}
        if first:
            before |= {"opening_messages": self._opening, "earlier_steps": self._earlier(first)}
        before = {name: part for name, part in before.items() if part}
        left = self.room - _size(before) - _size(self._ending)
        steps = {str(first + 1): _fitted(self.steps[first], left)}
        shortened = steps[str(first + 1)] is not self.steps[first]
        left, stop = left - self.sizes[first], first + 1
        while stop < min(len(self.steps), first + self.most_steps) and self.sizes[stop] <= left:
            steps[str(stop + 1)] = self.steps[stop]
            left, stop = left - self.sizes[stop], stop + 1
        shown, is_last = self.task | before | {"steps": steps}, stop == len(self.steps)
        if is_last and self._ending:
            shown |= {"ending": self._ending}
        request = self._request(shown, range(first, stop), is_last)
        request.shortened = shortened or (is_last and not self._is_ending_whole)
        return request

    def _earlier(self, first: int) -> dict[str, Any]:
        """The latest steps in brief, so that an error's consequences can be told."""
        left, briefs = self.room * SIDE_SHARE, []
        for step in reversed(range(max(first - MOST_BRIEF_STEPS, 0), first)):
            if step not in self._briefs:
                self._briefs[step] = _fitted(self.steps[step], BRIEF_STEP)
            brief = {"step": self._briefs[step], "label": self.found.labels.get(step)}
            if (left := left - _size(brief)) < 0:
                break
            briefs.append((str(step + 1), brief))
        return dict(reversed(briefs))

    def _request(self, shown: dict[str, Any], steps: range, is_last: bool = True) -> JudgeRequest:
        setup = self.setup
        return request_for(setup.prompt, setup.config, setup.scheme, shown, steps, is_last)
