"""Brings a run's steps into the shape that readers know: a list, with named fields at the top."""

from typing import Any

from traceformats.dialects.chat import ROLES
from traceformats.limits import BadRecord, Limits
from traceformats.mapping import names as usual
from traceformats.mapping.options import STEP_KEYS, Mapping
from traceformats.mapping.paths import lifted
from traceformats.steptext import as_text
from traceformats.values import VERDICT_KEYS, Json, first, mappings, text, unpacked, without

_ROLES = ROLES | {
    **dict.fromkeys(("llm", "assistant_message", "agent_message", "tool_call"), "assistant"),
    **dict.fromkeys(("customer", "client", "user_message"), "user"),
    **dict.fromkeys(("env", "tool_result", "tool_response"), "tool"),
}
_ENTRIES_PER_STEP = 20  # a step's messages: the agent's, its results, and the user's


def check_length(entries: Any, limits: Limits) -> None:
    """Refuses a list that is far too long before a step is made of each of its entries."""
    if type(entries) is list and len(entries) > limits.steps * _ENTRIES_PER_STEP:
        raise BadRecord(
            f"The trace has {len(entries):,} steps or messages; the limit is"
            f" {limits.steps:,} steps."
        )


def is_conversation(turns: list[Json]) -> bool:
    return any(_ROLES.get(text(turn, "role").lower()) in ("user", "tool") for turn in turns)


def role_field(turns: list[Json]) -> str:
    """The field whose values are all roles, whatever it is called."""
    for key in turns[0] if turns else ():
        roles = {_ROLES.get(text(turn, key).lower()) for turn in turns}
        if "assistant" in roles and len(roles) > 1 and None not in roles:
            return key
    return ""


def lifted_text(record: Json, path: str) -> Json:
    """As `lifted`, and the texts that a path collects from a list become one."""
    found = lifted(record, path)
    parts = found.get(path)
    if found is not record and isinstance(parts, list) and all(type(p) is str for p in parts):
        found[path] = "\n\n".join(parts)
    return found


def steps_key(run: Json, names: Mapping) -> str:
    """The field that the names of steps' fields apply to."""
    keys = (names.steps_key, *usual.STEP_LISTS)
    return next((key for key in keys if key and run.get(key) is not None), "")


def with_steps(run: Json, names: Mapping, limits: Limits) -> Json:
    paths = [path for option in STEP_KEYS if (path := getattr(names, option))]
    if not (key := steps_key(run, names)) or not (paths or key == names.steps_key):
        return run
    steps = _as_list(unpacked(run[key]))
    if not isinstance(steps, list):
        return run
    check_length(steps, limits)
    for path in paths:
        steps = [_flat(step, path, names) if isinstance(step, dict) else step for step in steps]
        if path != key and not any(path in step for step in mappings(steps)):
            run, steps = _zipped(run, steps, path, names)
    if names.speaker_key and any(names.speaker_key in step for step in mappings(steps)):
        steps = [message for step in steps for message in _messages(step, names)]
    return run | {key: steps}


def _as_list(steps: Any) -> Any:
    """Steps as columns of one length, as `datasets` stores them, or under their numbers."""
    if not isinstance(steps, dict) or not steps:
        return steps
    columns = list(steps.values())
    if all(isinstance(column, list) and len(column) == len(columns[0]) for column in columns):
        return [dict(zip(steps, cells, strict=True)) for cells in zip(*columns, strict=True)]
    numbers = [usual.simple(key).rpartition("_")[2].removeprefix("step") for key in steps]
    if all(number.isdecimal() and len(number) < 10 for number in numbers):
        return [step for _, step in sorted(zip(numbers, columns, strict=True), key=_number)]
    return steps


def _number(pair: tuple[str, Any]) -> int:
    return int(pair[0])


def _flat(step: Json, path: str, names: Mapping) -> Json:
    """What is left of `action` when `action.text` is taken must not pass for the action."""
    found = lifted(step, path) if path == names.arguments_key else lifted_text(step, path)
    parent = path.partition(".")[0]
    if found is step or not isinstance(found.get(parent), dict):
        return found
    left = {k if k in VERDICT_KEYS else f"{parent}.{k}": v for k, v in found[parent].items()}
    return left | without(found, (parent,))


def _zipped(run: Json, steps: list[Any], path: str, names: Mapping) -> tuple[Json, list[Any]]:
    """A part of the steps can be a list of its own beside them."""
    beside = lifted(run, path)
    column = unpacked(beside.get(path))
    if not isinstance(column, list):
        return run, steps
    if len(column) != len(steps):
        raise BadRecord(f'"{path}" has {len(column)} entries, but there are {len(steps)} steps.')
    text_key = names.step_text_key or "action"
    objects = (step if isinstance(step, dict) else {text_key: step} for step in steps)
    zipped = [step | {path: cell} for step, cell in zip(objects, column, strict=True)]
    return without(beside, (path,)), zipped


def _messages(step: Any, names: Mapping) -> list[Any]:
    """A turn of a named speaker as a chat message, and its result as another."""
    if not isinstance(step, dict):
        return [step]
    speaker = text(step, names.speaker_key).strip()
    agents = [name.strip().lower() for name in names.agent_name.split(",")]
    role = "assistant" if speaker and speaker.lower() in agents else _ROLES.get(speaker.lower())
    if not role and not names.agent_name:
        raise BadRecord(
            f'It is not known whether the speaker "{speaker[:60]}" is the agent. Set agent_name'
            " to the speakers whose turns are to be labeled."
        )
    text_key = next((k for k in (names.step_text_key, *usual.STEP_TEXTS) if k in step), "")
    moved = (names.speaker_key, text_key, names.thought_key, names.tool_key, names.arguments_key)
    message = without(step, (*moved, names.observation_key))
    message |= {"role": role or "user", "content": step.get(text_key)}
    if speaker.lower() not in _ROLES:
        message["name"] = speaker
    if thought := first(step, names.thought_key, "thought"):
        message["reasoning_content"] = thought
    if (tool := text(step, names.tool_key)) and role == "assistant":
        message["tool_calls"] = [{"name": tool, "arguments": step.get(names.arguments_key)}]
    elif tool:
        message["name"] = tool
    result = as_text(first(step, names.observation_key, "observation"))
    if result and role == "tool" and not message["content"]:
        return [message | {"content": result}]
    return [message, *([{"role": "tool", "content": result}] if result else [])]
