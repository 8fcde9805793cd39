"""browser-use: the file that `save_history` writes, with an entry for each step."""

import re

from traceformats.dialects.conversation import Conversation, joined
from traceformats.dialects.tags import cut
from traceformats.fields import describe
from traceformats.grouping import by_array
from traceformats.source import Format, Found, RecordContext
from traceformats.steptext import as_text
from traceformats.trace import Call, Image, Result, Step, WebAction
from traceformats.values import Json, dig, listed, mapping, mappings, text, without


def _reasoning(output: Json) -> str:
    notes = mapping(output.get("current_state")) | without(output, ("current_state", "action"))
    lines = (
        f"{key.replace('_', ' ').capitalize()}: {as_text(value)}"
        for key, value in notes.items()
        if key != "thinking" and value not in (None, "", [])
    )
    return joined(text(notes, "thinking"), *lines)


def _result(result: Json, source: RecordContext) -> Result:
    content, memory = text(result, "extracted_content"), text(result, "long_term_memory")
    if result.get("is_done") and content:
        memory = ""  # the start of the same answer
    error = text(result, "error")
    pictures = (source.image(f"data:,{text(p, 'data')}") for p in mappings(result.get("images")))
    return Result(
        content=joined(content, "" if memory in content else memory, error),
        is_error=bool(error),
        images=[picture for picture in pictures if picture],
    )


def _screenshot(state: Json, source: RecordContext) -> Image | None:
    if data := text(state, "screenshot"):
        return source.image(data if data.startswith("data:") else f"data:,{data}")
    if path := text(state, "screenshot_path"):
        # The path is that on the agent's machine; in a zip only its end is left.
        parts = re.split(r"[\\/]", path)
        ends = ("/".join(parts[-count:]) for count in (3, 2, 1))
        return source.image(next((end for end in ends if source.neighbour(end)), path))
    return None


def _element(element: Json) -> str:
    tag, attributes = text(element, "tag_name", "node_name"), mapping(element.get("attributes"))
    name = text(element, "ax_name") or text(
        attributes, "aria-label", "title", "placeholder", "name"
    )
    place = name or text(element, "xpath", "x_path")
    return f"<{tag.lower()}> {place}".strip() if tag else place


def _step(entry: Json, source: RecordContext) -> Step:
    output, state = mapping(entry.get("model_output")), mapping(entry.get("state"))
    calls = [
        Call(name=name, arguments=as_text(arguments))
        for action in mappings(output.get("action"))
        for name, arguments in action.items()
        if arguments is not None
    ]
    results = [_result(result, source) for result in mappings(entry.get("result"))]
    for call, result in zip(calls, results, strict=False):
        call.result = result
    web = WebAction(
        screenshot=_screenshot(state, source),
        action_type=calls[0].name if calls else "",
        element=", ".join(filter(None, map(_element, mappings(state.get("interacted_element"))))),
        url=text(state, "url"),
    )
    extra = results[len(calls) :]
    return Step(reasoning=_reasoning(output), calls=calls, observations=extra, web=web)


def _read(record: Json, source: RecordContext) -> Found:
    conversation, answer, verdict = Conversation(source), None, {}
    for entry in mappings(record.get("history")):
        # The rest of this message retells the earlier steps.
        seen = text(entry, "state_message")
        for request in cut(seen, "user_request")[1][:1]:
            if not conversation.task:
                conversation.say("user", request)
        for page in cut(seen, "browser_state")[1]:
            conversation.say("tool", page, "browser")
        if entry.get("model_output"):
            conversation.turn(_step(entry, source))
        for result in mappings(entry.get("result")):
            if not entry.get("model_output"):  # the model gave no reply that could be used
                conversation.say("tool", _result(result, source).content, "error")
            elif result.get("is_done"):
                answer = text(result, "extracted_content")
                verdict = {"evaluation": result["judgement"]} if result.get("judgement") else {}
    trace = conversation.trace()
    trace.final_answer = answer
    return describe(trace, verdict | record, source.options, ("history",)), None


def _read_entries(record: Json, source: RecordContext) -> Found:
    return _read({"history": record["items"]}, source)


def _is_entry(entry: Json) -> bool:
    return "model_output" in entry and dig(entry, "state") is not None


def _matches(record: Json) -> bool:
    return any(map(_is_entry, mappings(listed(record.get("history"))[:1])))


def _is_bare_entry(record: Json) -> bool:
    return _is_entry(record) and "interacted_element" in mapping(record["state"])


FORMAT = Format("browser-use", _matches, _read)
ENTRIES = Format("browser-use (list of steps)", _is_bare_entry, _read_entries, by_array, whole=True)
