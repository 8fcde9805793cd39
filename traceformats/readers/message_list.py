"""Nothing but the messages or Responses items of one conversation, as a list or as lines."""

from traceformats.dialects.chat import is_message
from traceformats.dialects.conversation import Conversation
from traceformats.dialects.frameworks import model_of
from traceformats.dialects.items import add_items, is_item
from traceformats.grouping import by_array
from traceformats.readers.team import is_team, read_team
from traceformats.source import Format, Found, RecordContext
from traceformats.values import Json


def _matches(record: Json) -> bool:
    return "steps" not in record and (is_message(record) or is_item(record))


def _read(record: Json, source: RecordContext) -> Found:
    if is_team(record["items"]):
        return read_team(record["items"], source), None
    conversation = Conversation(source)
    add_items(conversation, record["items"])
    trace = conversation.trace()
    trace.agent_model = model_of(record["items"])
    return trace, None


FORMAT = Format("List of messages", _matches, _read, by_array, whole=True)
