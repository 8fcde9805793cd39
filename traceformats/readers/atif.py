"""The Agent Trajectory Interchange Format, version 1. Only the agent's entries are steps."""

from traceformats.dialects.chat import add_message, read_tools
from traceformats.dialects.content import read_result
from traceformats.dialects.conversation import Conversation
from traceformats.fields import describe
from traceformats.source import Format, Found, RecordContext
from traceformats.values import Json, dig, first, mapping, mappings, text


def _add(conversation: Conversation, entry: Json) -> None:
    message = entry | {"role": entry.get("source"), "content": entry.get("message")}
    by_agent = add_message(conversation, message)
    conversation.user_is_environment = False
    if by_agent and entry.get("llm_call_count") == 0:
        conversation.steps[-1].metadata = {"llm_call_count": 0}
    answers = mappings(dig(entry, "observation", "results"))
    # Those that name their call go first, so that the others cannot take its place.
    for answer in sorted(answers, key=lambda answer: not answer.get("source_call_id")):
        content = first(answer, "content", "subagent_trajectory_ref")
        result = read_result(content, conversation.source)
        if by_agent:
            conversation.result(result, text(answer, "source_call_id"))
        else:
            conversation.say("tool", result.content, images=result.images)


def _read(record: Json, source: RecordContext) -> Found:
    conversation, agent = Conversation(source), mapping(record.get("agent"))
    entries = mappings(record.get("steps"))
    for entry in entries:
        _add(conversation, entry)
    trace = conversation.trace()
    # A session id is shared by a run's subagents and continuations, so it is no id alone.
    trace.id, source.id_prefix = text(record, "trajectory_id"), text(record, "session_id")
    trace.agent_model = next(filter(None, (text(e, "model_name") for e in [agent, *entries])), "")
    trace.tools = read_tools(agent.get("tool_definitions"))
    about = {"agent": text(agent, "name"), "agent_version": text(agent, "version")}
    rest = record | about | {"metadata": mapping(record.get("extra"))}
    return describe(trace, rest, source.options, ("steps", "extra", "trajectory_id")), None


def _matches(record: Json) -> bool:
    return text(record, "schema_version").startswith("ATIF") and "steps" in record


FORMAT = Format("ATIF", _matches, _read)
