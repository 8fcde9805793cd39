"""tau2-bench results. The simulated user calls tools too, and those calls are context."""

from collections.abc import Iterable, Iterator

from traceformats.dialects.chat import add_message
from traceformats.dialects.content import read_call
from traceformats.dialects.conversation import Conversation
from traceformats.fields import describe, reward_labels
from traceformats.grouping import parts_of
from traceformats.jsonstream import Record
from traceformats.limits import Limits
from traceformats.source import Format, Found, RecordContext
from traceformats.steptext import as_text, calls_text
from traceformats.values import Json, dig, mapping, mappings, text


def _simulations(records: Iterable[Record], limits: Limits) -> Iterator[Record]:
    for record in records:
        results = record.value
        tasks = {text(task, "id"): task for task in mappings(results.get("tasks"))}
        yield from parts_of(
            record,
            [
                {"run": run, "task": tasks.get(text(run, "task_id")), "info": results.get("info")}
                for run in mappings(results.get("simulations", results))
            ],
        )


def _add(conversation: Conversation, message: Json, index: int) -> None:
    if message.get("role") == "tool" and message.get("requestor") == "user":
        conversation.say("tool", text(message, "content"), "user's tool")
    elif message.get("role") == "user" and message.get("tool_calls"):
        conversation.say("user", text(message, "content"))
        calls = [read_call(call) for call in mappings(message["tool_calls"])]
        conversation.say("tool", calls_text(calls), "user's call")
    else:
        add_message(conversation, message, index)


def _read(record: Json, source: RecordContext) -> Found:
    run, environment = record["run"], mapping(dig(record, "info", "environment_info"))
    conversation = Conversation(source)
    conversation.say("system", text(run, "policy") or text(environment, "policy"))
    for index, message in enumerate(mappings(run.get("messages"))):
        for single in mappings(message.get("tool_messages")) or [message]:
            _add(conversation, single, index)
    trace = conversation.trace()
    trace.task = trace.task or text(mapping(record["task"]), "ticket")  # runs without a user
    trace.agent_model = as_text(dig(record, "info", "agent_info", "llm"))
    trace.ground_truth = {"task": record["task"]}
    about = {"domain": environment.get("domain_name"), "tools": environment.get("tool_defs")}
    known = {key: value for key, value in about.items() if value}
    describe(trace, known | run, source.options, ("messages", "policy"))
    return trace, reward_labels(dig(run, "reward_info", "reward"))


def _matches(record: Json) -> bool:
    return "simulations" in record or {"messages", "termination_reason", "reward_info"} <= set(
        record
    )


FORMAT = Format("tau2-bench", _matches, _read, _simulations)
