"""Nothing but the messages or Responses items of one conversation, as a list or as lines."""

from traceformats.dialects.chat import is_message, role_of, unwrapped
from traceformats.dialects.conversation import Conversation
from traceformats.dialects.frameworks import model_of
from traceformats.dialects.items import add_items, is_item
from traceformats.grouping import by_array
from traceformats.readers.team import is_team, read_team
from traceformats.source import Format, Found, RecordContext
from traceformats.values import Json, dig, mappings


def _update(record: Json) -> list[Json]:
    """LangGraph streams the new messages of each node under the node's name."""
    messages = mappings(dig(record, *record, "messages")) if len(record) == 1 else []
    are_new = all(
        "role" not in message and role_of(unwrapped(message)) in ("assistant", "tool")
        for message in messages
    )
    return messages if are_new else []


def _matches(record: Json) -> bool:
    return "steps" not in record and (is_message(record) or is_item(record) or any(_update(record)))


def _read(record: Json, source: RecordContext) -> Found:
    if is_team(record["items"]):
        return read_team(record["items"], source), None
    conversation = Conversation(source)
    items = [message for item in record["items"] for message in _update(item) or [item]]
    add_items(conversation, items)
    trace = conversation.trace()
    trace.agent_model = model_of(items)
    return trace, None


FORMAT = Format("List of messages", _matches, _read, by_array, whole=True)
