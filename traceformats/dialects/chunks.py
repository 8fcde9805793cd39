"""A streamed chat completion that a tracer kept as the list of its chunks."""

from collections import defaultdict
from typing import Any

from traceformats.values import Json, mapping, mappings, text


def is_chunk(value: Any) -> bool:
    choices = mapping(value).get("choices")
    return isinstance(choices, list) and all("delta" in mapping(choice) for choice in choices)


def assembled(chunks: list[Json]) -> Json:
    """The message of the first choice."""
    choices = (choice for chunk in chunks for choice in chunk["choices"])
    deltas = [mapping(choice["delta"]) for choice in choices if not choice.get("index")]
    pieces: dict[str, list[Json]] = defaultdict(list)
    for delta in deltas:
        for piece in mappings(delta.get("tool_calls")):
            pieces[text(piece, "index")].append(mapping(piece.get("function")) | piece)
    return {
        "role": "assistant",
        "content": _whole(deltas, "content", "refusal"),
        "reasoning": _whole(deltas, "reasoning_content", "reasoning"),
        "tool_calls": [
            {"id": text(own[0], "id"), "name": text(own[0], "name")}
            | {"arguments": _whole(own, "arguments")}
            for own in pieces.values()
        ],
    }


def _whole(pieces: list[Json], *keys: str) -> str:
    return "".join(text(piece, *keys) for piece in pieces)
