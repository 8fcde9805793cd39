"""A trace's reward and metadata, which can be changed after it was imported."""

from typing import Any, TypedDict

import msgspec

from traceformats.trace import Trace
from traceformats.values import Json, dig, mapping, number

# Where the readers leave a reward.
_REWARD_PLACES = (
    ("metadata", "reward"),
    ("ground_truth", "reward"),
    ("ground_truth", "reward_info", "reward"),
    ("ground_truth", "metadata", "reward"),
)


class Updates(TypedDict, total=False):
    """What replaces the imported values."""

    reward: float | None
    metadata: Json


def reward_of(trace: Trace) -> float | None:
    for field, *path in _REWARD_PLACES:
        found = dig(getattr(trace, field), *path)
        if found is not None and (reward := number(found)) is not None:
            return reward
    return None


def merged(old: Any, changes: Json) -> Json:
    """As JSON Merge Patch (RFC 7396): objects merge at every depth, and null removes a key."""
    result = dict(mapping(old))
    for key, value in changes.items():
        if value is None:
            result.pop(key, None)
        else:
            result[key] = merged(result.get(key), value) if isinstance(value, dict) else value
    return result


def updated(trace: Trace, updates: Updates | None) -> Trace:
    if not updates:
        return trace
    trace = msgspec.structs.replace(trace, metadata=updates.get("metadata", trace.metadata))
    if "reward" in updates:
        places = [p for p in _REWARD_PLACES if dig(getattr(trace, p[0]), *p[1:]) is not None]
        for field, *path in places or _REWARD_PLACES[:1]:
            change: Any = updates["reward"]
            for key in reversed(path):
                change = {key: change}
            setattr(trace, field, merged(getattr(trace, field), change))
    return trace
