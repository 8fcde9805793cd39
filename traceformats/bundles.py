"""Logs that are spread over several files of a zip, told by the names of those files."""

import posixpath
import re
from collections.abc import Collection

# OpenHands: a download, the SDK's folder of events, and that of the older application.
_EVENT = re.compile(r"(?:^|/)(?:event[-_](\d{1,9})[-_][^/]*|events/(\d{1,9}))\.json\Z")
_BESIDE_EVENTS = ("meta.json", "base_state.json", "metadata.json")
_INSPECT_HEADERS = ("header.json", "_journal/start.json")  # an unfinished run has only the second
_INSPECT_PART = re.compile(r"(|.*?/)samples/.+_epoch_\d+(/sample)?\.json")  # an id can hold a slash
_INSPECT_CHUNK = re.compile(r"(.*_epoch_\d+)/(\w+/)?\w+\.json")
_INSPECT_INDEXES = ("summaries.json", "reductions.json", "results.json", "_journal/")


def is_event_file(path: str) -> bool:
    return bool(_EVENT.search(path))


def bundled(paths: Collection[str]) -> dict[str, list[str]]:
    """What to read, by name: a log's files in their order, or a file that stands alone.

    A log's indexes and settings hold no steps, and are left for its reader to ask for.
    """
    logs: dict[str, list[str]] = {}
    taken: set[str] = set()
    samples: dict[str, list[str]] = {}
    events: dict[str, list[tuple[int, str]]] = {}
    for path in sorted(paths):
        if found := _INSPECT_PART.fullmatch(path):
            samples.setdefault(found[1], []).append(path)
        elif found := _EVENT.search(path):
            events.setdefault(posixpath.dirname(path), []).append((int(found[1] or found[2]), path))
    for root, parts in samples.items():
        headers = [root + name for name in _INSPECT_HEADERS if root + name in paths]
        if headers:
            logs[headers[0]] = [headers[0], *parts]
            taken.update(headers, parts)
    indexes = {root + name for root in samples for name in _INSPECT_INDEXES}
    for folder, numbered in events.items():
        parts = [path for _, path in sorted(numbered)]
        logs[parts[0]] = parts
        taken.update(parts)
        for place in (folder, posixpath.dirname(folder)):
            taken.update(posixpath.join(place, name) for name in _BESIDE_EVENTS)
    for path in paths:
        journal = "".join(path.partition("_journal/")[:2])
        is_chunk = (found := _INSPECT_CHUNK.fullmatch(path)) and f"{found[1]}/sample.json" in taken
        if path not in taken and journal not in indexes and not is_chunk:
            logs[path] = [path]
    return dict(sorted(logs.items()))
