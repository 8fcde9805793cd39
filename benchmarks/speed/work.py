"""The traces that every tool gets: AgentProcessBench's HotpotQA part, repeated with fresh ids."""

import json
import random
from collections.abc import Iterable, Iterator
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from traceformats.reading import read_record
from traceformats.steptext import content_text, observation_text

Record = dict[str, Any]
SOURCE = Path(__file__).resolve().parents[3] / "shared/data/agentprocessbench/hotpotqa.jsonl"
_RESULT = 7500  # characters


def _originals() -> list[Record]:
    with SOURCE.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def chat_records(count: int) -> Iterator[Record]:
    """As the benchmark publishes them, labels included."""
    originals = _originals()
    for index, record in enumerate(islice(cycle(originals), count)):
        round_ = index // len(originals)
        yield record | {"query_index": record["query_index"] + round_ * len(originals)}


def step_records(count: int) -> Iterator[Record]:
    """The same text as lists of steps, since the peers do not read chats."""
    traces = [read_record(record).trace for record in _originals()]
    for index, trace in enumerate(islice(cycle(traces), count)):
        steps = [
            {"action": content_text(s), "observation": observation_text(s)} for s in trace.steps
        ]
        yield {"id": f"t{index}", "task_description": trace.task, "steps": steps}


def small_records(count: int) -> Iterator[Record]:
    for index in range(count):
        steps = [f"Step {step} of sum {index}." for step in range(3)]
        yield {"id": f"s{index}", "task_description": f"Add up list {index}.", "steps": steps}


def long_records(numbers: Iterable[int], steps: int) -> Iterator[Record]:
    """Chats of as many tool calls. Each result is 8 KB of the real ones, from a random place."""
    originals = _originals()
    messages = [message for record in originals for message in record["messages"]]
    text = "\n".join(message["content"] for message in messages if message["role"] == "tool")
    for number in numbers:
        draw = random.Random(number)
        chat: list[Record] = [{"role": "user", "content": originals[number // 5 % 250]["question"]}]
        for step in range(steps):
            start, call = draw.randrange(len(text) - _RESULT), f"call_{step}"
            result = text[start : start + _RESULT]
            search = {"name": "search", "arguments": json.dumps({"query": result[100:160]})}
            calls = [{"id": call, "type": "function", "function": search}]
            chat.append({"role": "assistant", "content": result[-200:], "tool_calls": calls})
            chat.append({"role": "tool", "tool_call_id": call, "content": result})
        yield {"id": f"long{number}", "messages": chat}


def long_labels(numbers: Iterable[int], steps: int, *, dissent: bool) -> Iterator[Record]:
    """Simulated. With `dissent`, every tenth trace, from the second on, gets other labels."""
    for number in numbers:
        wrong = steps // 2 + (dissent and number % 10 == 1)
        labels = {2 * step + 1: -1 if step == wrong else 1 for step in range(steps)}
        yield {"record_id": f"long{number}", "step_labels": labels, "final_label": 1}


def write_lines(path: Path, records: Iterable[Record]) -> Path:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
    return path
