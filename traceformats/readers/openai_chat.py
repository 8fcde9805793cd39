"""OpenAI-style chat: fine-tuning files, request bodies and completion logs."""

from traceformats.dialects.chat import read_messages
from traceformats.fields import describe
from traceformats.limits import BadRecord
from traceformats.source import Format, Found, RecordContext
from traceformats.values import Json, dig, mapping, mappings, unpacked, without

_MESSAGE_KEYS = ("messages", "conversation", "conversations", "trajectory", "trace")


def flat(record: Json) -> Json:
    """A log that keeps the request beside its response, as if it were the request."""
    for key in ("request", "body"):
        if "messages" in mapping(record.get(key)):
            return record[key] | without(record, (key,))
    return record


def _messages_key(record: Json) -> str | None:
    for key in _MESSAGE_KEYS:
        if any("role" in message for message in mappings(unpacked(record.get(key)))):
            return key
    turns = mappings(record.get("steps"))
    if turns and turns[0].get("role") in ("system", "user"):
        return "steps"
    return "messages" if isinstance(record.get("messages"), list) else None


def _reply(response: Json) -> list[Json]:
    if response.get("role") == "assistant":
        return [response]
    choices = mappings(response.get("choices") or dig(response, "body", "choices"))
    return [{"role": "assistant", **mapping(choice.get("message"))} for choice in choices[:1]]


def read(record: Json, source: RecordContext, *, verbatim: bool = False) -> Found:
    record = flat(record)
    named = source.options.steps_key
    key = named if named in record else _messages_key(record) or "messages"
    messages = unpacked(record.get(key))
    if not isinstance(messages, list):
        raise BadRecord(f'The record has no list of messages in "{key}".')
    response = mapping(record.get("response"))
    reply = _reply(response)
    system = record.get("system")
    messages = messages + reply if reply else messages
    trace = read_messages(messages, source, system=system, verbatim=verbatim).trace()
    if reply:
        record = {"model": response.get("model")} | without(record, ("response",))
    used = (key, "system", source.options.first_error_key)
    return describe(trace, record, source.options, used), None


FORMAT = Format("OpenAI chat", lambda record: bool(_messages_key(flat(record))), read)
