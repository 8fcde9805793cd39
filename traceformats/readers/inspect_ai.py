"""Inspect's logs: one `.json`, or an `.eval` zip with a header and a file for each sample."""

from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import Any

from traceformats.dialects.chat import add_message, read_tools
from traceformats.dialects.content import read_call, read_content
from traceformats.dialects.conversation import Conversation, joined
from traceformats.dialects.spans import ModelCall, read_spans
from traceformats.fields import keep
from traceformats.grouping import parts_of
from traceformats.jsonstream import Record
from traceformats.limits import BadRecord, Limits
from traceformats.readers.inspect_chunks import assembled, referred
from traceformats.rewards import rewarded
from traceformats.source import Format, Found, RecordContext
from traceformats.steptext import as_text, calls_text
from traceformats.trace import Message, Problem, Result, Trace
from traceformats.values import Json, dig, listed, mapping, mappings, number, text

_ATTACHED = ("attachment://", "tc://")
_GRADES = {"c": 1.0, "p": 0.5, "i": 0.0, "n": 0.0, "yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}


def _is_log(record: Json) -> bool:
    return {"task", "model"} <= mapping(record.get("eval")).keys()


def _is_sample(record: Json) -> bool:
    return {"id", "epoch", "input", "target"} <= record.keys() and (
        "output" in record and ("messages" in record or "message_refs" in record)
    )


def _samples(records: Iterable[Record], limits: Limits) -> Iterator[Record | Problem]:
    """Each sample, with the names of its log's task and model under "eval"."""
    about: Json = {}
    empty: Record | None = None
    for record in records:
        samples = [record]
        if _is_log(record.value):
            about = {key: record.value["eval"][key] for key in ("task", "model")}
            samples = list(parts_of(record, [*mappings(record.value.get("samples"))]))
            empty = record
        for sample in samples:
            sample.value, empty = sample.value | {"eval": about}, None
            yield sample
    if empty:
        cause = text(mapping(empty.value.get("error")), "message")[:300]
        ending = f" The run ended with an error: {cause}" if cause else ""
        yield Problem(line=empty.line, message=f"This Inspect log has no samples.{ending}")


def _resolved(value: Any, attachments: Json) -> Any:
    """Long texts and pictures are stored once, and referred to by their hash."""
    if isinstance(value, str) and value.startswith(_ATTACHED):
        return attachments.get(value.partition("://")[2], value)
    if isinstance(value, list):
        return [_resolved(item, attachments) for item in value]
    if isinstance(value, dict):
        return {key: _resolved(item, attachments) for key, item in value.items()}
    return value


def _blocks(block: Any, source: RecordContext) -> list[Any]:
    kind = text(mapping(block), "type")
    if kind == "reasoning":  # when it is redacted, "reasoning" holds the encrypted form
        keys = ("summary",) if block.get("redacted") else ("reasoning", "summary")
        source.skipped += (block.get("reasoning"), block.get("summary"))
        return [{"type": "reasoning", "text": text(block, *keys)}]
    if kind in ("audio", "video", "document"):
        source.warn(f"An attached {kind} file was left out; only its place is marked.")
        return [f"[{kind}]"]
    return [] if kind == "tool_use" else [block]


def _as_chat(message: Json, source: RecordContext) -> Json:
    """The message in OpenAI's shape, without the calls that the model's provider ran itself."""
    content = message.get("content")
    if isinstance(content, list):
        content = [part for block in content for part in _blocks(block, source)]
    error = text(mapping(message.get("error")), "message", "type")
    if error := error or text(message, "tool_error"):  # as the first logs have it
        content = [
            *({"type": "text", "text": c} if isinstance(c, str) else c for c in listed(content))
        ]
        content.append({"type": "text", "text": error})
    source.skipped += [call.get("view") for call in mappings(message.get("tool_calls"))]
    chat: Json = {
        key: message[key] for key in ("role", "tool_calls", "tool_call_id") if key in message
    }
    if reasoning := text(message, "reasoning"):
        chat["reasoning"] = reasoning
    return chat | {"content": content, "name": message.get("function"), "is_error": bool(error)}


def _read_messages(messages: list[Json], source: RecordContext) -> Trace:
    conversation = Conversation(source)
    for index, message in enumerate(messages):
        chat, is_given = _as_chat(message, source), message.get("source") == "input"
        if is_given and chat.get("role") == "assistant":  # an example in the prompt
            calls = [read_call(call) for call in mappings(chat.get("tool_calls"))]
            said = read_content(chat["content"], source)
            conversation.say("assistant", joined(said.reasoning, said.text, calls_text(calls)))
            conversation.task = conversation.task if conversation.steps else ""
        elif add_message(conversation, chat, index):
            for block in mappings(message.get("content")):
                if block.get("type") == "tool_use":
                    call, error = read_call(block), text(block, "error")
                    output = joined(text(block, "result"), error)
                    call.result = Result(content=output, is_error=bool(error))
                    conversation.steps[-1].calls.append(call)
    trace = conversation.trace()
    trace.task = trace.task or next(
        (m.content for step in trace.steps for m in step.context if m.role == "user"), ""
    )
    return trace


def _model_events(sample: Json) -> list[Json]:
    """The solver's calls of a model. Those of the scorers come after them."""
    events = mappings(sample.get("events") or dig(sample, "transcript", "events"))
    solving = takewhile(lambda event: event.get("type") not in ("scorer", "scorers"), events)
    return [event for event in solving if event.get("event") == "model" and not event.get("error")]


def _reply(output: Any) -> list[Json]:
    return [mapping(c.get("message")) for c in mappings(mapping(output).get("choices"))[:1]]


def _read_events(events: list[Json], sample: Json, source: RecordContext) -> Trace:
    """For a solver that calls a model without adding to the sample's messages."""
    attachments = mapping(sample.get("attachments"))

    def chat(messages: list[Any]) -> list[Json]:
        return [_as_chat(_resolved(m, attachments), source) for m in mappings(messages)]

    pool, calls = chat(listed(dig(sample, "events_data", "messages"))), []
    for place, event in enumerate(events):
        given = chat(listed(event.get("input"))) + referred(event.get("input_refs"), pool, source)
        calls.append(ModelCall(place, given, chat(_reply(event.get("output")))))
    return read_spans(calls, [], source)


def _score(value: Any) -> float | None:
    """As Inspect turns a score into a number. Of several values, the first counts."""
    if isinstance(value, dict):
        value = next(iter(value.values()), None)
    if not isinstance(value, str):
        return number(value)
    try:
        return number(float(value))
    except ValueError:
        return _GRADES.get(value.lower())


def _read_steps(sample: Json, source: RecordContext) -> Trace:
    attachments, events = mapping(sample.get("attachments")), _model_events(sample)
    messages = mappings(_resolved(sample.get("messages"), attachments))
    source.spoken = [("messages", messages)]  # the events tell the same again
    trace = _read_messages(messages, source)
    if not trace.steps and events:
        trace = _read_events(events, sample, source)
        source.spoken = []
    elif not trace.steps:
        reply = _resolved(_reply(sample.get("output")), attachments)
        trace = _read_messages(messages + reply, source)
    elif (others := len(events) - len(trace.steps)) > 0:
        source.warn(
            "Some replies of a model, such as those of a subagent, are not among the sample's"
            f" messages. They were left out: {others:,}."
        )
    # A solver can set the output that is scored without adding it to the messages.
    for reply in _resolved(_reply(sample.get("output")), attachments):
        said = (b.get("text") if isinstance(b, dict) else b for b in listed(reply.get("content")))
        source.spoken += [("output", block) for block in said]
    offered = (tool for event in events for tool in mappings(event.get("tools")))
    tools = {text(tool, "name"): tool for tool in offered}
    trace.tools = read_tools(_resolved(list(tools.values()), attachments))
    return trace


def _read(sample: Json, source: RecordContext) -> Found:
    if "message_refs" in sample:
        sample = assembled(sample, source)
    about, name, epoch = mapping(sample.get("eval")), text(sample, "id"), text(sample, "epoch")
    trace, error = _read_steps(sample, source), text(mapping(sample.get("error")), "message")
    if not trace.steps:
        cause = f" It ended with an error: {error[:300]}" if error else ""
        raise BadRecord(f"Sample {name[:80]} (epoch {epoch[:9]}) has no agent steps.{cause}")
    if error:
        trace.closing.append(Message(role="system", name="error", content=error))
    trace.task_id = "/".join(filter(None, (text(about, "task"), name)))
    trace.agent_model = text(about, "model") or as_text(dig(sample, "output", "model"))
    trace.instance_id = text(mapping(sample.get("metadata")), "instance_id")
    source.id_prefix = f"{trace.task_id}:epoch-{epoch}"
    kept = ("epoch", "uuid", "limit", "choices", "invalidation", "target", "scores", "score")
    fields = mapping(sample.get("metadata")) | {k: sample[k] for k in kept if sample.get(k)}
    keep(trace, _resolved(fields, mapping(sample.get("attachments"))))
    scores = mappings([*mapping(sample.get("scores")).values(), sample.get("score")])
    return rewarded(trace, _score(scores[0].get("value")) if scores else None)


FORMAT = Format("Inspect", lambda record: _is_log(record) or _is_sample(record), _read, _samples)
