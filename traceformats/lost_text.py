"""Finds text that a record holds and its trace does not, whichever reader made the trace."""

import json
import re
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import islice
from typing import Any

import msgspec

from traceformats.dialects.printed import from_python
from traceformats.steptext import as_text
from traceformats.values import unpacked

# Fields that hold what someone said or what a tool answered, in any format.
_SPEECH = frozenset({
    "analysis", "answer", "completion", "content", "errorText", "instructions", "message",
    "observation", "output", "prompt", "reasoning", "reasoning_content", "refusal", "response",
    "result", "stderr", "stdout", "system", "system_instruction", "text", "thinking", "thought",
    "page_content", "query", "question", "system_prompt", "user_prompt", "value",
})  # fmt: skip
# Fields, and values of `type`, that hold settings, definitions, or a program's own notes and
# second copies of a message. None of it passed between the agent and its world.
_BOOKKEEPING = frozenset({
    "annotations", "artifact", "citations", "config", "extra", "extras", "functions",
    "generationConfig", "groundingMetadata", "grounding_metadata", "info", "llm_output", "logprobs",
    "metadata", "metrics", "providerMetadata", "providerOptions", "provider_details", "raw_data",
    "replay_config", "response_format", "response_metadata", "sdk_http_response", "toolConfig",
    "toolUseResult", "tool_call_metadata", "tool_use_result", "tools", "usage",
    "agent_state_changed", "attachment", "event_msg", "file-history-snapshot", "progress",
    "null", "queue-operation", "recall", "stream_event", "turn_context",
})  # fmt: skip
_PHRASE = re.compile(r"""\w[^\n\r\t"'\\<>{}`:]{8,38}\w""")
_TAG = re.compile(r"<[^<>]{1,200}>")
_ENCODED = re.compile(r"data:|https?://\S*$|[\w+/=:.-]+$", re.ASCII)
# What a program's own steps return to say how they ended, or where to go next.
_SIGNALS = frozenset({
    "", "__end__", "completed", "continue", "done", "end", "false", "none", "null", "ok",
    "success", "tools", "true",
})  # fmt: skip
_SHORT, _LONG_PROSE, _PROBES, _MOST_FOUND = 12, 60, 8, 50
_MOST_SEARCHED = 2_000_000_000  # characters, so that a record of 64 MB is still checked in seconds


class Search:
    """Looks for a record's texts among those of its trace."""

    def __init__(self, texts: list[str], kept: Callable[[], Any], skipped: list[Any]) -> None:
        """`kept` gives what the trace holds as data; `skipped` are parts that need no look."""
        self._texts, self._kept = texts, kept
        self._skipped = set(map(id, skipped))
        self._seen: set[str] = set()
        self._cursor = self._searched = 0
        self.lost: list[tuple[str, str]] = []  # the place in the record, and the text

    def look_through(self, value: Any, place: str = "", *, any_field: bool = False) -> None:
        """With `any_field`, as inside a message, long prose counts whatever its field is called."""
        for path, text in self._lost_in({"content": value}, any_field, 0):
            self.lost.append((f"{place}{path.removeprefix('.content')}".lstrip("."), text))

    def look_for_output(self, value: Any, place: str) -> None:
        """An output without prose, such as a number, is lost if none of its values is found."""
        if any(text is value for _, text in self.lost):
            return
        known = len(self.lost)
        self.look_through(value, place, any_field=True)
        values = list(islice(_values(unpacked(value)), _PROBES))
        if len(self.lost) == known and values and not any(map(self._has_word, values)):
            self.lost.append((place, as_text(value)))

    def _has_word(self, word: str) -> bool:
        if self._searched > _MOST_SEARCHED:
            return True
        if len(word) >= _SHORT:
            return any(map(self._has, (word[:100], *_phrases(word))))
        self._searched += len(self._all)
        alone = rf"(?:(?<!\w)|(?<=\\n)){re.escape(word)}(?!\w)"
        return self._has(word) and bool(re.search(alone, self._all, re.ASCII))

    def _lost_in(self, holder: Any, any_field: bool, depth: int) -> list[tuple[str, str]]:
        found: list[tuple[str, str]] = []
        skipped = self._skipped
        if is_object := type(holder) is dict:
            if type(kind := holder.get("type") or holder.get("observation")) is str and (
                kind in _BOOKKEEPING or (kind == "system" and "uuid" in holder)  # a log's notice
            ):
                return found
            any_field = any_field or "role" in holder
        for key, value in holder.items() if is_object else enumerate(holder):
            if (shape := type(value)) is str:
                if key not in _SPEECH and not (any_field and len(value) > _LONG_PROSE):
                    continue
                if len(value) < _SHORT or key in _BOOKKEEPING or id(value) in self._untouched:
                    continue
                if key == "message" and ("action" in holder or "observation" in holder):
                    continue  # an event's caption
                inner = self._lost_text(value, any_field, depth)
            elif value and (shape is dict or shape is list):
                if key in _BOOKKEEPING or id(value) in skipped or depth > 120:
                    continue
                inner = self._lost_in(value, any_field, depth + 1)
            else:
                continue
            if inner:
                step = f".{key:.40}" if is_object else f"[{key}]"
                found += [(step + path, text) for path, text in inner]
                if len(found) >= _MOST_FOUND:
                    break
        return found

    def _lost_text(self, text: str, any_field: bool, depth: int) -> list[tuple[str, str]]:
        if text in self._seen or self._searched > _MOST_SEARCHED:
            return []
        self._seen.add(text)
        if self._has(text[:100].strip()) or _ENCODED.match(text[:300]):
            return []
        if (inner := unpacked(text)) is not text or (inner := from_python(text)) is not text:
            return self._lost_in(inner, any_field, depth + 1)
        # A reader may cut off tags and prefixes, or write the text into JSON.
        lost = []
        for phrase in _phrases(text):
            if self._has(phrase) or (not phrase.isascii() and self._has(json.dumps(phrase)[1:-1])):
                return []
            lost = [("", text)]
        return lost

    @cached_property
    def _untouched(self) -> set[int]:
        """Most texts pass through a reader as they are, and an address is quick to look up."""
        return self._skipped.union(map(id, self._texts))

    @cached_property
    def _all(self) -> str:
        return "\0".join([*self._texts, msgspec.json.encode(self._kept()).decode()])

    def _has(self, phrase: str) -> bool:
        """A record and its trace run in the same order, so this goes on from the last find."""
        at = self._all.find(phrase, self._cursor)
        if at < 0:
            self._searched += len(self._all)
            at = self._all.find(phrase, 0, self._cursor + len(phrase))
        else:
            self._searched += at - self._cursor
        self._cursor = self._cursor if at < 0 else at
        return at >= 0


def _values(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        value = [inner for key, inner in value.items() if key not in _BOOKKEEPING]
    if isinstance(value, list):
        for inner in value:
            yield from _values(inner)
    elif (text := as_text(value).strip()).lower() not in _SIGNALS:
        yield text


def _phrases(text: str) -> Iterator[str]:
    """Some short runs of plain words, from all over the text."""
    text, at = _TAG.sub("\n", text), 0
    while phrase := _PHRASE.search(text, at):
        at = phrase.end()
        if " " in phrase[0] or not phrase[0].isascii():
            yield phrase[0]
            at += len(text) // _PROBES
