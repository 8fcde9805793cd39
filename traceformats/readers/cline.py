"""Cline and Roo Code: a task's `api_conversation_history.json`.

Calls are blocks or XML in the agent's text, and most results come back as text of the user.
"""

import re
from collections.abc import Iterator
from typing import Any

from traceformats.dialects.chat import add_message
from traceformats.dialects.content import read_content
from traceformats.dialects.conversation import Conversation, joined
from traceformats.dialects.tags import cut
from traceformats.grouping import by_array
from traceformats.readers import message_list
from traceformats.source import Format, Found, RecordContext
from traceformats.steptext import as_text
from traceformats.trace import Call, Result, Step
from traceformats.values import Json, dig, listed, mapping, text

_TOOLS = """access_mcp_resource act_mode_respond apply_diff apply_patch ask_followup_question
attempt_completion browser_action codebase_search condense edit_file execute_command
fetch_instructions focus_chain generate_explanation insert_content list_code_definition_names
list_files load_mcp_documentation new_rule new_task plan_mode_respond plan_mode_response read_file
replace_in_file report_bug run_slash_command search_and_replace search_files summarize_task
switch_mode update_todo_list use_mcp_tool use_skill use_subagents web_fetch web_search
write_to_file"""
_CALL = re.compile(f"<({'|'.join(_TOOLS.split())})>(?=\\s*<)")
_PARAMETER = re.compile(r"\s*<(\w{1,60})>")
_RESULT = re.compile(r"\[(\w{1,100})\b.{0,20000}?\] Result:\s*", re.DOTALL)
_FAILED = ("The tool execution failed", "The user denied this operation", "Error executing")
_DETAILS = "<environment_details>"
_INJECTED = (
    *(_DETAILS, "# task_progress", "# TODO LIST", "# Todo List", "[ERROR]"),
    *("<explicit_instructions", "<hook_context"),
)
_REQUESTS = ("<task>", "<user_message>", "[TASK RESUMPTION]")


def _arguments(body: str) -> str:
    found, at = {}, 0
    while opening := _PARAMETER.match(body, at):
        closing = f"</{opening[1]}>"
        # A file's content can hold its own closing tag.
        end = body.rfind(closing) if opening[1] == "content" else body.find(closing, opening.end())
        if end < opening.end() or opening[1] in found:
            break
        found[opening[1]], at = body[opening.end() : end].strip("\r\n"), end + len(closing)
    return body.strip() if body[at:].strip() else as_text(found)


def _lift(step: Step) -> None:
    prose, at = [], 0
    while opening := _CALL.search(step.message, at):
        closing = f"</{opening[1]}>"
        if (end := step.message.find(closing, opening.end())) < 0:
            break
        prose.append(step.message[at : opening.start()].strip())
        step.calls.append(
            Call(name=opening[1], arguments=_arguments(step.message[opening.end() : end]))
        )
        at = end + len(closing)
    step.message, thoughts = cut(joined(*prose, step.message[at:].strip()), "thinking")
    step.reasoning = joined(step.reasoning, *thoughts)


def _blocks(message: Json) -> Iterator[Any]:
    """Some versions join the state of the editor to the text before it."""
    for block in listed(message.get("content")):
        said = block if isinstance(block, str) else text(mapping(block), "text")
        before, opening, details = said.rpartition(f"\n{_DETAILS}")
        if opening and details.rstrip().endswith("</environment_details>"):
            yield from (before, opening + details)
        else:
            yield block


def _add_user_blocks(conversation: Conversation, message: Json) -> None:
    """A result goes on over the following blocks, up to the next thing that has a heading."""
    result: Result | None = None
    for block in _blocks(message):
        content = read_content([block], conversation.source)
        said = content.text.strip()
        for answer, call_id, name in content.results:
            if heading := _RESULT.match(answer.content):
                answer.content = answer.content[heading.end() :]
            answer.is_error = answer.is_error or answer.content.startswith(_FAILED)
            conversation.result(answer, call_id, name)
        if heading := _RESULT.match(said):
            result, said = Result(), said[heading.end() :]
            conversation.result(result, name=heading[1])
        elif said.startswith((*_INJECTED, *_REQUESTS)):
            result = None
        if (
            result
            and conversation.steps
            and any(r is result for r in conversation.steps[-1].results)
        ):
            result.content = joined(result.content, said)
            result.images += content.images
            result.is_error = result.content.startswith(_FAILED)
        elif said.startswith(_INJECTED):
            conversation.say("system", said)
        else:
            for tag in ("task", "user_message"):
                if said.startswith(f"<{tag}>"):
                    rest, requests = cut(said, tag)
                    said = joined(*requests, rest)
            conversation.say("user", said, images=content.images)


def _texts(message: Json) -> list[str]:
    blocks = _blocks(message)
    return [(b if isinstance(b, str) else text(mapping(b), "text")).lstrip() for b in blocks]


def _read(record: Json, source: RecordContext) -> Found:
    messages = record["items"]
    said = (text for message in messages for text in _texts(message))
    if not any(text.startswith(_DETAILS) or _RESULT.match(text) for text in said):
        return message_list.FORMAT.read(record, source)  # other prompts have a <task> too
    conversation, model = Conversation(source), ""
    for index, message in enumerate(messages):
        if message.get("role") == "user":
            _add_user_blocks(conversation, message)
            source.skipped.append(message.get("content"))  # only the results' headings are cut
        elif message.get("isSummary"):  # Roo Code's, of a history that grew too long
            conversation.say("system", read_content(message.get("content"), source).text, "summary")
        elif message.get("type") == "reasoning":  # encrypted, for the provider alone
            continue
        elif add_message(conversation, message, index):
            _lift(conversation.steps[-1])
            model = model or as_text(dig(message, "modelInfo", "modelId"))
    trace = conversation.trace()
    trace.agent_model = model
    return trace, None


def _matches(message: Json) -> bool:
    starts = ("<task>\n", _DETAILS)
    return message.get("role") == "user" and any(t.startswith(starts) for t in _texts(message))


FORMAT = Format("Cline", _matches, _read, by_array, whole=True)
