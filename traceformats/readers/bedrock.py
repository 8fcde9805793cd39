"""Amazon Bedrock's Converse API: a request, perhaps with its response, or an invocation log."""

from traceformats.dialects.envelopes import tools_in
from traceformats.readers import openai_chat
from traceformats.source import Format, Found, RecordContext
from traceformats.values import Json, dig, first, mapping, mappings, without

_USED = ("input", "output", "request", "response", "modelInput", "modelOutput", "toolConfig")


def _request(record: Json) -> Json:
    logged = dig(record, "input", "inputBodyJson") or first(record, "modelInput", "request")
    return mapping(logged) or record


def _read(record: Json, source: RecordContext) -> Found:
    request = _request(record)
    logged = dig(record, "output", "outputBodyJson") or first(record, "modelOutput", "response")
    response = mapping(logged) or record
    chat = without(request | record, _USED)
    if logged or "output" in record:
        chat["response"] = dig(response, "output", "message") or response
    if tools := tools_in(request):
        chat["tools"] = tools
    trace, reference = openai_chat.read(chat, source)
    trace.agent_model = trace.agent_model or str(trace.metadata.pop("modelId", ""))
    return trace, reference


def _matches(record: Json) -> bool:
    request = _request(record)
    if not (messages := mappings(request.get("messages"))):
        return False
    if (
        "toolConfig" in request
        or "modelInput" in record
        or "inputBodyJson" in mapping(record.get("input"))
    ):
        return True
    blocks = (block for message in messages for block in mappings(message.get("content")))
    is_named = "modelId" in request or "message" in mapping(record.get("output"))
    return is_named and any("type" not in block for block in blocks)


FORMAT = Format("Bedrock Converse", _matches, _read)
