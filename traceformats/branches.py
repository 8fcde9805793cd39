"""Logs that are trees. A person can go back and ask again, and the old turns stay in the file."""

from dataclasses import dataclass
from typing import Literal

from traceformats.source import RecordContext

# A "command" is typed by the person too, but may be meant for the program and not for the agent.
# A "link" only joins other lines, and "other" lines, such as results, fork without going back.
Kind = Literal["request", "command", "reply", "link", "other"]
_TYPED = ("request", "command")


@dataclass(slots=True)
class Node:
    parent: str  # empty at the start of the conversation
    kind: Kind
    reply_id: str = ""  # shared by the lines of one reply


def abandoned(nodes: dict[str, Node]) -> set[str]:
    """The ids on branches that the conversation did not go on from. `nodes` are in file order."""
    children: dict[str, list[str]] = {}
    for id, node in nodes.items():
        children.setdefault(node.parent, []).append(id)
    downwards = [id for id, node in nodes.items() if node.parent not in nodes]
    forks: dict[str, list[str]] = {}
    above: dict[str, str] = {}  # the nearest line above that is no link
    for id in downwards:
        downwards += children.get(id, [])
        parent = nodes[id].parent
        above[id] = above[parent] if parent in nodes and nodes[parent].kind == "link" else parent
        if nodes[id].kind != "link":
            forks.setdefault(above[id], []).append(id)
    last_reply = {id: n if nodes[id].kind == "reply" else 0 for n, id in enumerate(nodes, 1)}
    for id in reversed(downwards):
        if (parent := nodes[id].parent) in nodes:
            last_reply[parent] = max(last_reply[parent], last_reply[id])
    places = {id: place for place, id in enumerate(nodes, 1)}
    left = set()
    for start, branches in forks.items():
        taken = max(branches, key=last_reply.__getitem__)
        for id in branches:
            was_used = last_reply[id] or (start and nodes[id].kind == "request")
            is_older = id != taken and places[id] < last_reply[taken]
            if was_used and is_older and _replaces(nodes[taken], nodes[id], nodes.get(start)):
                left.add(id)
    for id in downwards:
        if nodes[id].parent in left:
            left.add(id)
    return left


def _replaces(new: Node, old: Node, start: Node | None) -> bool:
    if new.kind == old.kind == "reply":
        return bool(start and start.kind in _TYPED) and new.reply_id != old.reply_id
    return new.kind in _TYPED and old.kind in _TYPED


def warn_of_undone(source: RecordContext, count: int, things: str) -> None:
    if count:
        source.warn(
            "The user went back to an earlier point of the conversation, so the agent no longer"
            f" saw some {things}. They were left out: {count:,}."
        )
