"""OpenAI's Responses API: a request with its response, a stored response, or a rollout of both."""

from traceformats.dialects.conversation import Conversation
from traceformats.dialects.items import add_items, is_item
from traceformats.fields import describe, reward_labels
from traceformats.source import Format, Found, RecordContext
from traceformats.values import Json, dig, first, mapping, mappings, text, without

_REQUEST_KEYS = ("responses_create_params", "request")


def _sides(record: Json) -> tuple[Json, Json]:
    return mapping(first(record, *_REQUEST_KEYS)) or record, mapping(
        record.get("response")
    ) or record


def _matches(record: Json) -> bool:
    request, response = _sides(record)
    items = mappings(response.get("output")) + mappings(request.get("input"))
    return "responses_create_params" in record or any(map(is_item, items))


def _read(record: Json, source: RecordContext) -> Found:
    request, response = _sides(record)
    conversation = Conversation(source)
    conversation.say("system", text(request, "instructions") or text(response, "instructions"))
    given = request.get("input") or dig(request, "metadata", "problem_statement")
    if isinstance(given, str):
        conversation.say("user", given)
    add_items(conversation, mappings(given) + mappings(response.get("output")))
    used = (*_REQUEST_KEYS, "response", "input", "output", "instructions")
    known = {key: request.get(key) or response.get(key) for key in ("tools", "model")}
    rest = {key: value for key, value in known.items() if value} | without(record, used)
    trace = describe(conversation.trace(), rest, source.options)
    trace.instance_id = trace.instance_id or text(mapping(request.get("metadata")), "instance_id")
    return trace, reward_labels(record.get("reward"))


FORMAT = Format("OpenAI Responses", _matches, _read)
