"""Several agents in one conversation, as in Who&When, Magentic-One and AutoGen's group chats."""

import re
from typing import Any

from traceformats.dialects.chat import add_message, role_of
from traceformats.dialects.content import read_content
from traceformats.dialects.conversation import Conversation
from traceformats.fields import describe, first_error_labels
from traceformats.source import Format, Found, RecordContext
from traceformats.trace import Labels, Result, Trace
from traceformats.values import Json, first, listed, mappings, text

_PROXIES = ("user_proxy", "userproxy", "user_proxy_agent", "userproxyagent")
_PEOPLE = ("human", "user", *_PROXIES)
_RAN_CODE = re.compile(r"exitcode: -?\d+ \(execution ")
_KEYS = ("history", "chat_history", "messages")
_TERMINALS = ("computer_terminal", "computerterminal")
_KIND_OF_TURN = re.compile(
    r"(tool|function)([_ -]?(call|use|result|response|output)s?)?|thought|reasoning|action",
    re.IGNORECASE,
)
_MISTAKE = ("mistake_agent", "mistake_step", "mistake_reason")
_TRUTH = ("groundtruth", "is_corrected", *_MISTAKE)


def is_team(messages: list[Json]) -> bool:
    """Whether the roles hide who the agents are: they are names, or all agents are the "user"."""
    if not all(isinstance(message.get("role"), str) for message in messages):
        return False
    own_roles = {message["role"] for message in messages if not role_of(message)}
    if any(role.startswith("Orchestrator (") for role in own_roles):
        return True
    if len(own_roles) > 1:  # beside calls, such roles are the names of tools
        has_calls = any("tool_calls" in message or "parts" in message for message in messages)
        return not has_calls and not any(map(_KIND_OF_TURN.fullmatch, own_roles))
    if messages and messages[0]["role"] == "assistant" and _is_from_a_proxy(messages):
        return True
    users = {text(message, "name") for message in messages[1:] if message["role"] == "user"}
    if len(users) < 2 or "" in users:
        return False
    # Several users beside an assistant may well be people.
    has_terminal = any(name.lower() in _TERMINALS for name in users)
    return has_terminal or all(role_of(message) != "assistant" for message in messages)


def _ran_code(message: Json) -> bool:
    return isinstance(said := message.get("content"), str) and bool(_RAN_CODE.match(said))


def _is_from_a_proxy(messages: list[Json]) -> bool:
    """AutoGen 0.2 saves a chat as its starter saw it: the starter is the "assistant"."""
    return text(messages[0], "name").lower() in _PROXIES or any(
        message["role"] == "assistant" and _ran_code(message) for message in messages
    )


def read_team(messages: list[Json], source: RecordContext, *, has_task: bool = False) -> Trace:
    """Unless the task is known from elsewhere, the first message is the request."""
    conversation = Conversation(source)
    for index, message in enumerate(messages):
        role, speaker = role_of(message), text(message, "name", "role")
        opens = not (has_task or conversation.task or conversation.steps)
        if role in ("system", "tool"):
            add_message(conversation, message)
        elif speaker.lower() in _TERMINALS or _ran_code(message):
            said = read_content(message.get("content"), source)
            conversation.result(Result(content=said.text, images=said.images))
        elif speaker.lower() in _PEOPLE or (opens and role):
            conversation.user_is_environment = False
            add_message(conversation, message | {"role": "user"})
        elif add_message(conversation, message | {"role": "assistant"}, index):
            conversation.steps[-1].speaker = speaker
    return conversation.trace()


def _mistake(record: Json, trace: Trace, count: int, source: RecordContext) -> Labels | None:
    """`mistake_step` counts all messages from 0, also those that are no steps."""
    written = text(record, "mistake_step")
    if not written:
        return None
    place = int(found[1]) if (found := re.fullmatch(r"\s*([0-9]{1,9})(\.0)?\s*", written)) else -1
    earlier = [step for step in trace.steps if (step.message_index or 0) <= place < count]
    if not earlier:
        source.warn(
            f"mistake_step is {written[:40]}, which is no agent's message. It was not used."
        )
        return None
    if earlier[-1].message_index != place:
        source.warn(
            f"mistake_step is {place}, which is no agent's message. The step before it is used."
        )
    labels = first_error_labels(len(earlier) - 1, trace)
    if reason := text(record, "mistake_reason"):
        labels.notes[len(earlier) - 1] = reason
    if isinstance(right := first(record, "is_correct", "is_corrected"), bool):
        labels.outcome = 1.0 if right else -1.0
    return labels


def _prompts(value: Any) -> list[tuple[str, str]]:
    named = value if isinstance(value, dict) else {"": value}
    return [(name, text(named, name)) for name in named]


def _read(record: Json, source: RecordContext) -> Found:
    key = next((key for key in _KEYS if record.get(key)), "messages")
    messages = [
        m if isinstance(m, dict) else {"role": "user", "content": m}
        for m in listed(record.get(key))
    ]
    trace = read_team(messages, source, has_task=bool(record.get("question")))
    prompts = Conversation(source)
    for name, prompt in _prompts(record.get("system_prompt")):
        prompts.say("system", prompt, name)
    if trace.steps:
        trace.steps[0].context[:0] = prompts.pending
    source.id_prefix = trace.task_id = text(record, "question_ID")
    trace.ground_truth = {name: record[name] for name in _TRUTH if name in record} or None
    describe(trace, record, source.options, (key, "system_prompt", "question_ID", *_TRUTH))
    return trace, _mistake(record, trace, len(messages), source)


def _matches(record: Json) -> bool:
    history = mappings(record.get("history"))
    if (
        history
        and "content" in history[0]
        and ("mistake_step" in record or "question_ID" in record)
    ):
        return True
    if "human_input" in record and mappings(record.get("chat_history")):  # AutoGen's ChatResult
        return True
    return is_team(history or mappings(record.get("chat_history") or record.get("messages")))


FORMAT = Format("Several agents", _matches, _read)
