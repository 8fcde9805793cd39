"""verl's rollout files. They hold decoded text, in which only a role's name marks a new turn."""

import hashlib
import re
from collections.abc import Iterable, Iterator

from traceformats.dialects.chat import add_message
from traceformats.dialects.conversation import Conversation
from traceformats.fields import describe
from traceformats.grouping import parts_of
from traceformats.jsonstream import Record
from traceformats.limits import Limits
from traceformats.readers import plain
from traceformats.rewards import rewarded
from traceformats.source import Format, Found, RecordContext
from traceformats.trace import Problem, Result, Step
from traceformats.values import Json, listed, mappings, text, unpacked

_ROLES = "(system|user|assistant|model|tool|ipython)"
_ROLE_LINE = re.compile(rf"^{_ROLES}\n", re.MULTILINE)
# The token that ends a turn is removed, so a role can follow the last character of the turn.
_OUTPUT_ROLE_LINE = re.compile(rf"(?<![A-Za-z_ ]){_ROLES}\n")
_LLAMA_ROLE_LINE = re.compile(rf"(?<![_ ]){_ROLES}\n\n")
# Some tokenizers do not count these as special, so they stay in the text.
_TOKENS = {
    "<|im_start|>": "",
    "<|im_end|>": "\n",
    "<|endoftext|>": "",
    "<｜begin▁of▁sentence｜>": "",
    "<｜end▁of▁sentence｜>": "",
    "<｜User｜>": "\nuser\n",
    "<｜Assistant｜>": "\nassistant\n",
}
_TOKEN = re.compile("|".join(map(re.escape, _TOKENS)))
_AGENT = ("assistant", "model")
# Search-R1 and ReTool put the environment's answer into the agent's own turn.
_INLINE_RESULT = re.compile(r"(?:(?<=</search>)|(?<=</code>))\s*<(information|interpreter)>")


def _turns(prompt: str, output: str) -> list[tuple[str, str]]:
    """The prompt's turns, whose last is the agent's empty one, and the output's after them."""
    has_tokens, is_llama = _TOKEN.search(prompt), prompt.endswith("assistant\n\n")
    prompt, output = (_TOKEN.sub(lambda token: _TOKENS[token[0]], t) for t in (prompt, output))
    marker = _LLAMA_ROLE_LINE if is_llama else _ROLE_LINE
    if has_tokens and "\nuser\n" in prompt and not marker.match(prompt):
        prompt = f"system\n{prompt}"
    given = marker.split(prompt) if marker.match(prompt) else ["", "user", prompt]
    turns = list(zip(given[1::2], given[2::2], strict=True))
    begun = turns.pop()[1] if turns[-1][0] in _AGENT else ""  # such as "<think>"
    turns = [("example" if role in _AGENT else role, said) for role, said in turns]
    return turns + _output_turns(begun + output, marker if is_llama else _OUTPUT_ROLE_LINE)


def _output_turns(output: str, marker: re.Pattern[str]) -> list[tuple[str, str]]:
    """A role is only a word at the end of a line, unless the turns alternate with it."""
    marks = list(marker.finditer(output))
    last_reply = max((mark.start() for mark in marks if mark[1] in _AGENT), default=0)
    turns, role, start = [], "assistant", 0
    for mark in marks:
        if mark[1] in _AGENT:
            is_turn = role not in _AGENT
        else:
            is_result = output.startswith("<tool_response>", mark.end())
            is_turn = mark[1] != "system" and (mark.start() < last_reply or is_result)
        if is_turn:
            turns.append((role, output[start : mark.start()]))
            role, start = mark[1], mark.end()
    return [*turns, (role, output[start:])]


def _add_reply(conversation: Conversation, reply: str) -> None:
    at = 0
    if "</think>" in reply and "<think>" not in reply:  # the chat template opened it
        reply = f"<think>{reply}"
    while opening := _INLINE_RESULT.search(reply, at):
        closing = f"</{opening[1]}>"
        if (end := reply.find(closing, opening.end())) < 0:
            break
        add_message(
            conversation, {"role": "assistant", "content": reply[at : opening.start()].strip()}
        )
        conversation.result(Result(content=reply[opening.end() : end].strip()))
        at = end + len(closing)
    if rest := reply[at:].strip():
        add_message(conversation, {"role": "assistant", "content": rest})


def _add_output(conversation: Conversation, said: str) -> None:
    if split := conversation.source.options.split:
        for piece in plain.cut_text(said, split):
            conversation.turn(Step(message=piece))
    else:
        _add_reply(conversation, said)


def _task_id(prompt: str) -> str:
    return hashlib.sha256(prompt.encode()).hexdigest()[:16]


def _read(record: Json, source: RecordContext) -> Found:
    prompt, options = text(record, "input"), source.options
    turns = _turns(prompt, text(record, "output"))
    source.spoken = [(f"turn {number}", said) for number, (_, said) in enumerate(turns, 1)]
    conversation = Conversation(source)
    for role, said in turns:
        if role == "example":
            conversation.say("assistant", said.strip())
            conversation.task = ""
        elif role not in _AGENT:
            add_message(conversation, {"role": role, "content": said.strip()})
        else:
            _add_output(conversation, said)
    if options.steps_key in record and sum(role in _AGENT for role, _ in turns) == 1:
        return plain.FORMAT.read(record, source)  # one long text, as the lead has asked
    trace = conversation.trace()
    trace.task_id = _task_id(prompt)
    truth = {"ground_truth": record["gts"]} if record.get("gts") is not None else {}
    describe(trace, record | truth, options, ("input", "output", "gts", "score"))
    return rewarded(trace, record.get("score"))


def _matches(record: Json) -> bool:
    is_text = isinstance(record.get("input"), str) and isinstance(record.get("output"), str)
    if not (is_text and "score" in record):
        return False
    return "step" in record or "gts" in record or record["input"].endswith("\nassistant\n")


def _is_generation(record: Json) -> bool:
    is_verls = "reward_model" in record or "data_source" in record
    return is_verls and "prompt" in record and isinstance(unpacked(record.get("responses")), list)


def _responses(records: Iterable[Record], limits: Limits) -> Iterator[Record | Problem]:
    """`main_generation` adds a list of attempts to each row of a dataset."""
    for record in records:
        row, found = record.value, listed(unpacked(record.value.get("responses")))
        if not found:
            yield Problem(line=record.line, message="The row has no responses.")
        attempts = [row | {"responses": said, "attempt": n} for n, said in enumerate(found, 1)]
        yield from parts_of(record, [*attempts])


def _read_response(record: Json, source: RecordContext) -> Found:
    conversation, prompt = Conversation(source), unpacked(record.get("prompt"))
    for message in mappings(listed(prompt)) or [
        {"role": "user", "content": text(record, "prompt")}
    ]:
        if message.get("role") in _AGENT:
            conversation.say("assistant", text(message, "content"))
        else:
            add_message(conversation, message)
    _add_output(conversation, text(record, "responses"))
    trace = conversation.trace()
    trace.task_id = _task_id(text(record, "prompt"))
    trace.ground_truth = {k: record[k] for k in ("reward_model", "extra_info") if record.get(k)}
    used = ("prompt", "responses", "reward_model", "extra_info", "id")
    return describe(trace, record, source.options, used), None


FORMAT = Format("verl rollouts", _matches, _read)
GENERATION = Format("verl generations", _is_generation, _read_response, _responses)
