"""Gemini's `generateContent`: a request, perhaps with its response; batch and tuning files."""

from traceformats.dialects.envelopes import system_in, tools_in
from traceformats.readers import openai_chat
from traceformats.source import Format, Found, RecordContext
from traceformats.values import Json, first, listed, mapping, mappings, text, unpacked, without

_USED = ("contents", "request", "response", "candidates", "systemInstruction", "system_instruction")


def _request(record: Json) -> Json:
    return record if "contents" in record else mapping(unpacked(record.get("request")))


def _read(record: Json, source: RecordContext) -> Found:
    request, response = _request(record), mapping(unpacked(record.get("response"))) or record
    messages = [
        {"role": "user", "content": content} if isinstance(content, str) else content
        for content in listed(request.get("contents"))
    ]
    for candidate in mappings(response.get("candidates"))[:1]:
        messages.append({"role": "model", **mapping(candidate.get("content"))})
    chat = without(request | record, _USED) | {"messages": messages}
    for system in system_in(request):
        chat["system"] = system["content"]
    if "config" in chat:
        chat["config"] = without(mapping(chat["config"]), (*_USED, "tools"))
    if tools := tools_in(request):
        chat["tools"] = tools
    trace, reference = openai_chat.read(chat, source)
    trace.agent_model = trace.agent_model or text(response, "modelVersion", "model_version")
    return trace, reference


def _matches(record: Json) -> bool:
    request = _request(record)
    answered = first(mapping(record.get("response")), "candidates") and "contents" in request
    return bool(answered) or any("parts" in turn for turn in mappings(request.get("contents")))


FORMAT = Format("Gemini request", _matches, _read)
