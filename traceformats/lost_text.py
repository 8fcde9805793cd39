"""Finds text that a record holds and its trace does not, whichever reader made the trace."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

from traceformats.steptext import as_text
from traceformats.values import unpacked

# Fields that hold what someone said or what a tool answered, in any format.
_SPEECH = frozenset({
    "analysis", "answer", "completion", "content", "errorText", "instructions", "message",
    "observation", "output", "prompt", "reasoning", "reasoning_content", "refusal", "response",
    "result", "stderr", "stdout", "system", "system_instruction", "text", "thinking", "thought",
    "value",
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
_PHRASE = re.compile(r"""[^\s"'\\<>{}`][^\n\r\t"'\\<>{}`:]{10,38}[^\s"'\\<>{}`]""")
_TAG = re.compile(r"<[^<>]{1,200}>")
_ENCODED = re.compile(r"data:|https?://\S*$|[\w+/=:.-]+$", re.ASCII)
_LONG_PROSE, _PROBES, _MOST_FOUND = 60, 8, 50
_MOST_SEARCHED = 2_000_000_000  # characters, so that a record of 64 MB is still checked in seconds


class Search:
    """Looks for a record's texts among those of its trace."""

    def __init__(self, texts: list[str], kept: list[Any], skipped: Iterable[Any]) -> None:
        """`kept` are values that the trace holds as they were; `skipped` were left out by rule."""
        self._texts, self._kept = texts, kept
        # Most texts pass through a reader untouched, and an address is quicker to find than a hash.
        self._settled = {*map(id, texts), *map(id, kept), *map(id, skipped)}
        self._seen: set[str] = set()
        self._cursor = self._searched = 0
        self.lost: list[tuple[str, str]] = []  # the place in the record, and the text

    def look_through(self, value: Any, place: str = "", *, any_field: bool = False) -> None:
        """With `any_field`, as inside a message, long prose counts whatever its field is called."""
        for path, text in self._lost_in({"content": value}, any_field, 0):
            self.lost.append((f"{place}{path.removeprefix('.content')}".lstrip("."), text))

    def _lost_in(self, holder: Any, any_field: bool, depth: int) -> list[tuple[str, str]]:
        found: list[tuple[str, str]] = []
        settled = self._settled
        if is_object := type(holder) is dict:
            if type(kind := holder.get("type") or holder.get("observation")) is str and (
                kind in _BOOKKEEPING or (kind == "system" and "uuid" in holder)  # a log's notice
            ):
                return found
            any_field = any_field or "role" in holder
        for key, value in holder.items() if is_object else enumerate(holder):
            if type(value) is str:
                if len(value) < 12 or id(value) in settled or key in _BOOKKEEPING:
                    continue
                if key not in _SPEECH and not (any_field and len(value) > _LONG_PROSE):
                    continue
                if key == "message" and ("action" in holder or "observation" in holder):
                    continue  # an event's caption
                inner = self._lost_text(value, any_field, depth)
            elif type(value) is dict or type(value) is list:
                if key in _BOOKKEEPING or id(value) in settled or depth > 120:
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
        if not self._seen:
            self._seen.update(self._texts)
        if text in self._seen or self._searched > _MOST_SEARCHED:
            return []
        self._seen.add(text)
        if _ENCODED.match(text) or self._has(text.strip()[:200]):
            return []
        if (inner := unpacked(text)) is not text:
            return self._lost_in(inner, any_field, depth + 1)
        # A reader may cut off tags and prefixes, or write the text into JSON.
        phrases = list(_phrases(text))
        if not phrases or any(self._has(p) or self._has(json.dumps(p)[1:-1]) for p in phrases):
            return []
        return [("", text)]

    @cached_property
    def _all(self) -> str:
        return "\0".join([*self._texts, *map(as_text, self._kept), ""])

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


def _phrases(text: str) -> Iterator[str]:
    """Some short runs of plain words, from all over the text."""
    text, at = _TAG.sub("\n", text), 0
    while phrase := _PHRASE.search(text, at):
        yield phrase[0]
        at = max(phrase.end(), at + len(text) // _PROBES)
