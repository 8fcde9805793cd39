"""A mapping: the names that a lead gives for a file's fields."""

import re
from typing import Any, Literal

import msgspec

from traceformats.limits import Refusal
from traceformats.source import Options

Names = dict[str, str]  # a mapping as it is given and stored: only the options that are set

ROW_KEYS = ("runs_key", "group_key", "order_key")
RUN_KEYS = ("id_key", "task_key", "task_id_key", "model_key", "final_answer_key", "first_error_key")
STEP_KEYS = (
    *("step_text_key", "thought_key", "observation_key", "tool_key", "arguments_key"),
    *("speaker_key", "label_key"),
)
LAYOUT_KEYS = ("runs_key", "group_key", "steps_key")
_INSIDE = {"runs_key": (*RUN_KEYS, "steps_key", *STEP_KEYS), "steps_key": STEP_KEYS}
_BRACKETS = re.compile(r"\[(-?[0-9]+|\*|)\]")
_LONGEST = 200


class Mapping(Options, frozen=True, forbid_unknown_fields=True):
    """What readers take, and what is done to a file's records before and after they read them."""

    runs_key: str = ""
    group_key: str = ""  # several columns are joined by commas; "*" is the whole file
    order_key: str = ""
    task_id_key: str = ""
    tool_key: str = ""
    arguments_key: str = ""
    speaker_key: str = ""
    agent_name: str = ""  # the speakers who are the agent, joined by commas
    label_key: str = ""
    zero_means: Literal["", "wrong", "neutral"] = ""
    count_from: Literal["", "0", "1"] = ""  # the number that `first_error_key` gives the first step


def parse_names(given: Any) -> Names:
    """Raises `Refusal` for anything that is not a mapping."""
    if not given:
        return {}
    try:
        mapping = msgspec.convert(given, Mapping)
    except msgspec.ValidationError as error:
        known = ", ".join(Mapping.__struct_fields__)
        raise Refusal(f"The options are not right: {error}. Known options: {known}.") from None
    names = {key: name for key, name in msgspec.structs.asdict(mapping).items() if name}
    for key, name in names.items():
        if len(name) > _LONGEST or re.search("[\0\ud800-\udfff]", name):
            raise Refusal(f"The option {key} must be a text of at most {_LONGEST} characters.")
    return names


def relative(names: Names) -> Names:
    """A run's paths start at the run and a step's at the step, even if given from the top."""
    if not names:
        return {}
    names = {
        key: _BRACKETS.sub(lambda index: index[1] and f".{index[1]}", name).removeprefix("$.")
        if key.endswith("_key")
        else name
        for key, name in names.items()
    }
    for outer, inner in _INSIDE.items():
        if start := names.get(outer):
            names |= {key: names[key].removeprefix(f"{start}.") for key in inner if key in names}
    return names


def as_mapping(options: Options) -> Mapping:
    return options if isinstance(options, Mapping) else Mapping(**msgspec.structs.asdict(options))
