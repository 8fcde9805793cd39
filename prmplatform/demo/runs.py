"""The demo's traces: each file in `traces/` lists steps, and the runs that are made of them."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

import yaml

from traceformats.reading import read_record
from traceformats.steptext import as_text
from traceformats.trace import Labels, Parsed

AGENTS = ("demo-large", "demo-medium", "demo-small")


@dataclass
class DemoRun:
    parsed: Parsed
    truth: Labels
    rewrites: dict[int, str]  # what a wrong step should have been


def written(name: str) -> Any:
    source = files("prmplatform.demo") / "traces" / f"{name}.yaml"
    return yaml.safe_load(source.read_text(encoding="utf-8"))


def read_runs(script: Any) -> Iterator[DemoRun]:
    for task in script["tasks"]:
        for agent, names in zip(AGENTS, task["runs"], strict=True):
            steps = [task["steps"][name] for name in names]
            parsed = read_record(_record(script, task, agent, steps))
            if patches := [step["patch"] for step in steps if "patch" in step]:
                parsed.trace.patch, parsed.trace.instance_id = patches[-1], f"demo__{task['id']}"
            scores = {i: step.get("score", 1) for i, step in enumerate(steps)}
            notes = {i: step["why"] for i, step in enumerate(steps) if "why" in step}
            better = {i: task["steps"][s["better"]] for i, s in enumerate(steps) if "better" in s}
            truth = Labels(scores=scores, notes=notes, outcome=scores[len(steps) - 1])
            yield DemoRun(parsed, truth, {i: _action(step) for i, step in better.items()})


def _call(step: dict[str, Any]) -> tuple[str, str]:
    [(name, arguments)] = step["call"].items()
    return name, json.dumps(arguments, ensure_ascii=False)


def _action(step: dict[str, Any]) -> str:
    return "{}({})".format(*_call(step)) if "call" in step else step["say"]


def _record(script: Any, task: Any, agent: str, steps: list[Any]) -> dict[str, Any]:
    """The run as an OpenAI-style chat."""
    messages = [{"role": "system", "content": script["system"]}] if "system" in script else []
    messages.append({"role": "user", "content": task["task"]})
    for index, step in enumerate(steps):
        turn = {"content": step.get("say", ""), "reasoning_content": step.get("think", "")}
        messages.append({"role": "assistant", **turn})
        if "call" in step:
            function = dict(zip(("name", "arguments"), _call(step), strict=True))
            call_id = f"call_{index}"
            messages[-1]["tool_calls"] = [{"id": call_id, "type": "function", "function": function}]
            content = as_text(step["result"])
            messages.append({"role": "tool", "tool_call_id": call_id, "content": content})
    return {
        "id": f"{task['id']}/{agent}",
        "task_id": task["id"],
        "agent_model": agent,
        "messages": messages,
        "tools": [_tool(name, dict(spec)) for name, spec in script.get("tools", {}).items()],
    }


def _tool(name: str, spec: dict[str, str]) -> dict[str, Any]:
    description = spec.pop("description")
    properties = {argument: {"type": kind} for argument, kind in spec.items()}
    parameters = {"type": "object", "properties": properties, "required": list(spec)}
    function = {"name": name, "description": description, "parameters": parameters}
    return {"type": "function", "function": function}
