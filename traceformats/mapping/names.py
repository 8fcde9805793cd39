"""The names that files usually give to a trace's parts, the likeliest first."""

import re
from functools import lru_cache

RUN_IDS = (
    *("run_id", "trace_id", "trajectory_id", "traj_id", "episode_id", "rollout_id"),
    *("conversation_id", "conv_id", "chat_id", "dialogue_id", "dialog_id", "session_id"),
    *("thread_id", "run", "episode", "session"),
)
# These name a task or a row as often as a run.
OTHER_IDS = ("id", "uuid", "uid", "instance_id", "sample_id", "example_id", "task_id")
STEP_NUMBERS = (
    *("step_index", "step_idx", "step_number", "step_num", "step_no", "step", "step_id"),
    *("turn_index", "turn_idx", "turn_number", "turn", "turn_id", "message_index", "seq"),
)
STEP_LISTS = (
    *("steps", "messages", "turns", "trajectory", "trace", "history", "conversation"),
    *("conversations", "moves", "actions", "events", "dialogue", "chat", "transcript", "log"),
)
TASKS = (
    *("task_description", "question", "task", "problem", "instruction", "prompt", "input"),
    *("query", "goal"),
)
MORE_TASKS = ("objective", "request", "user_query", "user_request", "intent", "problem_statement")
MODELS = ("agent_model", "model", "model_name_or_path", "model_name")
STEP_TEXTS = ("action", "text", "content", "step", "message")
MORE_STEP_TEXTS = (
    *("step_text", "command", "cmd", "code", "move", "act", "response", "reply", "utterance"),
    *("say", "body", "value", "description"),
)
LONG_TEXTS = ("reasoning", "chain_of_thought", "cot", "solution")
THOUGHTS = ("thought", "reasoning", "thinking", "think", "thoughts", "rationale", "plan", "why")
RESULTS = (
    *("observation", "obs", "tool_output", "tool_result", "result", "output", "stdout"),
    *("observations", "tool_response", "env_response", "env_feedback"),
)
TOOLS = ("tool", "tool_name", "function_name", "function")
ARGUMENTS = ("arguments", "args", "tool_input", "tool_args", "parameters", "params", "input")
SPEAKERS = ("role", "speaker", "sender", "author", "from", "who", "actor")
STEP_LABELS = ("label", "step_label", "rating")

# What belongs to a whole run, wherever in the file it stands.
RUN_FIELDS = frozenset({
    *TASKS, *MODELS, "task_id", "instance_id", "final_answer", "system", "tools", "functions",
    "model_patch", "patch", "git_patch",
})  # fmt: skip
_USUAL = frozenset({
    *RUN_IDS, *OTHER_IDS, *STEP_NUMBERS, *STEP_LISTS, *RUN_FIELDS, *STEP_TEXTS, *LONG_TEXTS,
    *THOUGHTS, *RESULTS, *TOOLS, *ARGUMENTS, *SPEAKERS, *STEP_LABELS,
    "completions", "labels", "answer", "ground_truth", "reward", "score", "success", "correct",
})  # fmt: skip
_GAP = re.compile(r"[\s_-]+|(?<=[a-z])(?=[A-Z])")


@lru_cache(maxsize=2048)
def simple(name: str) -> str:
    """One spelling for names such as "Run ID", "runId" and "run_id"."""
    return _GAP.sub("_", name.strip(" \t#.:")).lower()


def last_word(name: str) -> str:
    """What a name such as "Agent Thought" is a kind of."""
    return simple(name).rpartition("_")[2]


def column_name(header: str) -> str:
    """A table's header. People spell the usual names freely there."""
    return simple(header) if simple(header) in _USUAL else header.strip()
