"""An Inspect sample that an `.eval` zip holds in chunks, put together again."""

from typing import Any

from traceformats.limits import BadRecord, size_text
from traceformats.source import RecordContext
from traceformats.values import Json, listed, mapping, text, unpacked


def referred(ranges: Any, pool: list[Any], source: RecordContext) -> list[Any]:
    """Messages are stored once, and referred to by ranges of their numbers."""
    found: list[Any] = []
    for span in listed(ranges):
        if [type(end) for end in listed(span)] == [int, int]:
            found += pool[span[0] : span[1]]
        if len(found) > source.limits.containers:
            raise BadRecord(f"The sample has over {source.limits.containers:,} messages.")
    return found


class _Folder:
    def __init__(self, sample: Json, source: RecordContext) -> None:
        self._path = f"samples/{text(sample, 'id')}_epoch_{text(sample, 'epoch')}"
        self._source, self._size = source, 0

    def value(self, name: str) -> Any:
        if (data := self._source.neighbour(f"{self._path}/{name}.json")) is None:
            return None
        self._size += len(data)
        if self._size > (limit := self._source.limits.record_bytes):
            raise BadRecord(f"The sample is larger than the limit of {size_text(limit)}.")
        if isinstance(value := unpacked(data.decode(errors="replace")), str):
            raise BadRecord(f"{self._path[:100]}/{name}.json is too large, or not valid JSON.")
        return value

    def sequence(self, name: str) -> list[Any]:
        """A chunk is named by the number of its first item."""
        items: list[Any] = []
        while chunk := listed(self.value(f"{name}/{len(items)}")):
            items += chunk
        return items


def assembled(shell: Json, source: RecordContext) -> Json:
    folder = _Folder(shell, source)
    pool = folder.sequence("messages")
    ends = (span[-1] for span in map(listed, listed(shell["message_refs"])) if span)
    if any(type(end) is int and end > len(pool) for end in ends):
        raise BadRecord("Messages of this sample are in other files. Upload the whole .eval file.")
    return shell | {
        "messages": referred(shell["message_refs"], pool, source),
        "events": folder.sequence("events"),
        "events_data": {"messages": pool},
        "attachments": {str(n): said for n, said in enumerate(folder.sequence("attachments"))},
        "metadata": mapping(folder.value("metadata")),
    }
