"""What came before each step of a chat, whole or within a size."""

from bisect import bisect_left
from collections import Counter
from itertools import accumulate

from exports.writing.chat import Chat, Json
from exports.writing.output import encode

_CUT = "\n\n[… {count} earlier steps cut …]"


class Histories:
    """Each message is measured once, so a history costs no more than what it keeps.

    Within a `limit`, it keeps everything up to the task, and the latest whole turns that fit.
    A turn is never parted from its results. The task stays even where it alone exceeds the limit.
    """

    def __init__(self, chat: Chat, limit: int | None, counts: Counter[str]) -> None:
        self.limit, self.counts = limit, counts
        self.messages: list[Json] = []
        self.starts: list[int] = []  # where each turn begins, with what was said before it
        self.ends: list[int] = []  # where its own message stands
        for turn in chat.turns:
            self.starts.append(len(self.messages))
            self.ends.append(len(self.messages) + len(turn.before))
            self.messages += [*turn.before, turn.message, *turn.results]
        self.offsets = [0, *accumulate(len(encode(message)) + 1 for message in self.messages)]
        asked = (i for i, turn in enumerate(chat.turns) if any(map(_asks, turn.before)))
        self.task = next(asked, 0)  # the turn that the task comes before
        self.mark_size = len(encode(_CUT.format(count=len(chat.turns))))

    def size(self, index: int) -> int:
        """The least that `before(index)` takes as JSON."""
        first, end = self._first_kept(index), self.offsets[self.ends[index]]
        if first is None:
            return end
        return self.offsets[self.ends[self.task]] + end - self.offsets[self.starts[first]]

    def before(self, index: int) -> list[Json]:
        first = self._first_kept(index)
        if first is None:
            return self.messages[: self.ends[index]]
        self.counts["histories_shortened"] += 1
        head = self.messages[: self.ends[self.task]]
        # In the task's own message, since some chat templates refuse two user turns in a row.
        place = max(i for i, message in enumerate(head) if message["role"] == "user")
        marked = head[place]["content"] + _CUT.format(count=first - self.task)
        head[place] = head[place] | {"content": marked}
        return head + self.messages[self.starts[first] : self.ends[index]]

    def _first_kept(self, index: int) -> int | None:
        """The first turn after the cut, or None if nothing is cut."""
        end = self.offsets[self.ends[index]]
        if self.limit is None or end < self.limit or index <= self.task:
            return None
        room = self.limit - self.offsets[self.ends[self.task]] - self.mark_size
        return bisect_left(
            self.starts, end - room, self.task + 1, index, key=self.offsets.__getitem__
        )


def _asks(message: Json) -> bool:
    return message["role"] == "user" and bool(message["content"])
