"""mini-swe-agent: a command in a fenced block, answered as the user; or, from 1.1, tool calls."""

import re

from traceformats.dialects.conversation import Conversation, joined
from traceformats.dialects.items import add_items
from traceformats.fields import describe
from traceformats.readers.swe_agent import instance_in_name, outcome_fields
from traceformats.source import Format, Found, RecordContext
from traceformats.steptext import as_text
from traceformats.trace import Call, Result, Step
from traceformats.values import Json, dig, mapping, mappings, text

_FENCE = re.compile(r"```(?:bash|mswea_bash_command)[ \t]*\n")


def _lift_command(step: Step) -> None:
    """A reply with no block or with several was never run, and stays as it is."""
    pieces = _FENCE.split(step.message)
    command, closed, after = pieces[-1].partition("\n```")
    if len(pieces) == 2 and closed:
        thought = pieces[0].strip().removeprefix("THOUGHT:").strip()
        step.reasoning, step.message = joined(step.reasoning, thought), after.strip()
        step.calls = [Call(name="bash", arguments=command)]


def _items(message: Json) -> list[Json]:
    if message.get("object") == "response":
        return mappings(message.get("output"))
    if message.get("role") == "exit":
        return [message | {"role": "system", "name": "exit"}]
    choices = mappings(dig(message, "extra", "response", "choices"))
    raw = mapping(choices[0].get("message")) if choices else {}
    return [{"reasoning": text(raw, "reasoning_content", "reasoning")} | message]


def _read(record: Json, source: RecordContext) -> Found:
    conversation = Conversation(source)
    add_items(conversation, [i for m in mappings(record.get("messages")) for i in _items(m)])
    trace = conversation.trace()
    following = [step.context for step in trace.steps[1:]] + [trace.closing]
    for step, after in zip(trace.steps, following, strict=False):
        if step.calls:
            continue
        _lift_command(step)
        if after and after[0].role == "user":
            answer = after.pop(0)
            result = Result(content=answer.content, images=answer.images)
            if step.calls:
                step.calls[0].result = result
            else:
                step.observations.append(result)
    trace.agent_model = as_text(dig(record, "info", "config", "model", "model_name"))
    trace.instance_id = instance_in_name(source.name)
    return describe(
        trace, outcome_fields(record) | record, source.options, ("messages", "info")
    ), None


def _matches(record: Json) -> bool:
    named = text(record, "trajectory_format").startswith("mini-swe-agent")
    return named or "mini_version" in mapping(record.get("info"))


FORMAT = Format("mini-swe-agent", _matches, _read)
