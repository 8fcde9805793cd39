"""ShareGPT conversations, as LLaMA-Factory and Hermes write them."""

from traceformats.dialects.chat import ROLES, add_message
from traceformats.dialects.content import read_call, read_result
from traceformats.dialects.conversation import Conversation
from traceformats.dialects.tags import cut, lift_tags, written_call
from traceformats.fields import describe
from traceformats.source import Format, Found, RecordContext
from traceformats.trace import Step
from traceformats.values import Json, first, mapping, mappings, text, unpacked

_KEYS = ("conversations", "conversation")


def _turns(record: Json) -> list[Json]:
    return mappings(first(record, *_KEYS))


def _call_step(value: str, index: int) -> Step:
    step = Step(message=value, message_index=index)
    if not lift_tags(step):
        several = unpacked(step.message)
        calls = [read_call(call) for call in mappings(several)] if isinstance(several, list) else []
        step.calls, step.message = calls or [written_call(step.message)], ""
    return step


def _add_results(conversation: Conversation, value: str) -> None:
    outside, tagged = cut(value, "tool_response")
    for written in tagged:
        answer = mapping(unpacked(written))
        content = answer["content"] if "name" in answer and "content" in answer else written
        result = read_result(content, conversation.source)
        conversation.result(result, text(answer, "tool_call_id"), text(answer, "name"))
    if tagged and not outside:
        return
    several = unpacked(outside)
    calls = conversation.steps[-1].calls if conversation.steps else []
    is_parallel = isinstance(several, list) and len(several) == len(calls) > 1
    for content in several if is_parallel else [outside]:
        conversation.result(read_result(content, conversation.source))


def _read(record: Json, source: RecordContext) -> Found:
    conversation = Conversation(source)
    conversation.say("system", text(record, "system"))
    for index, turn in enumerate(_turns(record)):
        speaker, value = text(turn, "from"), text(turn, "value")
        if speaker == "function_call":
            conversation.turn(_call_step(value, index))
        elif ROLES.get(speaker) == "tool" or speaker == "function_response":
            _add_results(conversation, value)
        else:
            add_message(conversation, turn | {"role": speaker, "content": value}, index)
    return describe(conversation.trace(), record, source.options, (*_KEYS, "system")), None


FORMAT = Format("ShareGPT", lambda record: any("from" in turn for turn in _turns(record)), _read)
