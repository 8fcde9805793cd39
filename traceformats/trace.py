"""A trace as the platform keeps it, whatever file it came from.

These structs are the stored format: a field may be added with a default, never renamed or removed.
"""

from datetime import datetime
from typing import Any, Literal

import msgspec


class Part(msgspec.Struct, omit_defaults=True, kw_only=True, gc=False):
    """Base of the stored structs: defaults take no space, and there are no cycles to collect."""


class Image(Part, kw_only=True):
    """A picture that came with the upload, named by the SHA-256 of its bytes."""

    sha256: str
    media_type: str


class Result(Part, kw_only=True):
    """What the environment answered."""

    content: str = ""
    is_error: bool = False
    images: list[Image] = []


class Call(Part, kw_only=True):
    """A tool call. `arguments` is text, so that digits, key order and broken JSON survive."""

    name: str
    arguments: str = ""
    id: str = ""
    result: Result | None = None


class Message(Part, kw_only=True):
    """Context that is shown and never labeled."""

    role: Literal["system", "user", "assistant", "tool"]
    content: str = ""
    name: str = ""
    images: list[Image] = []


class WebAction(Part, kw_only=True):
    """What a web agent saw before a step, and where it acted, in viewport pixels."""

    screenshot: Image | None = None
    action_type: str = ""
    element: str = ""
    bbox: tuple[float, float, float, float] | None = None  # left, top, right, bottom
    point: tuple[float, float] | None = None
    viewport: tuple[float, float] | None = None
    url: str = ""


class Step(Part, kw_only=True):
    """One agent turn with its results."""

    # Messages since the previous step. Those of step 0 hold the system prompt and the request.
    context: list[Message] = []
    reasoning: str = ""
    message: str = ""
    calls: list[Call] = []
    # Results that answer no call: a plain step's observation, or the reply to a command in prose.
    observations: list[Result] = []
    web: WebAction | None = None
    # Where the turn stood in the file's message list; label files are keyed by it.
    message_index: int | None = None
    # A plain-format step as it was written, under its own keys. None for every other step.
    fields: dict[str, Any] | None = None
    metadata: dict[str, Any] = {}
    speaker: str = ""  # which agent took the turn, in a trace of several

    @property
    def results(self) -> list[Result]:
        return [call.result for call in self.calls if call.result] + self.observations


class Trace(Part, kw_only=True):
    """One run of an agent on a task."""

    id: str
    task: str = ""
    task_id: str = ""
    agent_model: str = ""
    # On a "chat" trace the final answer is the last step's message, not a field of its own.
    style: Literal["chat", "plain"] = "chat"
    steps: list[Step] = []
    closing: list[Message] = []  # messages after the last step
    tools: list[dict[str, Any]] = []  # each {"type": "function", "function": {...}}
    final_answer: str | None = None
    patch: str | None = None
    instance_id: str = ""
    # What the agent never saw, such as the right answer. Labelers see it only if the lead allows.
    ground_truth: Any = None
    metadata: dict[str, Any] = {}


class Labels(Part, kw_only=True):
    """Labels that a file holds, before they are mapped to a project's scheme."""

    # By step index: 1, 0, -1 or a graded score. A step that is absent was not labeled.
    scores: dict[int, float] = {}
    outcome: float | None = None
    notes: dict[int, str] = {}


class Exported(Part, kw_only=True):
    """An annotation that an `annotations` export holds beside its trace."""

    line: int
    source: str
    kind: str
    annotations: Any  # by scheme name, still to be checked against the project's schemes
    counts: bool = True
    reason: str = ""
    suggestion_shown: bool = False
    scheme: str = ""  # the configuration that it was made under, as YAML
    labeled_at: datetime | None = None
    current_annotations: Any = None  # under the configuration at the time of the export


class Parsed(Part, kw_only=True):
    """A trace that a reader found, with what came along with it."""

    trace: Trace
    line: int
    reference: Labels | None = None
    images: dict[str, bytes] = {}  # by SHA-256
    warnings: list[str] = []
    file: str = ""  # its path, if it came in a zip
    size: int = 0  # about how many bytes it takes
    annotations: list[Exported] = []
    repeated: bool = False  # an export has the trace again for each further annotation
    purpose: str = ""  # as an export states them
    flagged: bool = False


class Problem(Part, kw_only=True):
    """A record that could not be read."""

    line: int
    message: str
    file: str = ""


def to_json(trace: Trace) -> dict[str, Any]:
    """The trace as plain JSON values, with nothing lost."""
    value: dict[str, Any] = msgspec.to_builtins(trace)
    return value


def from_json(value: Any) -> Trace:
    """The reverse of `to_json`. Raises `msgspec.ValidationError`."""
    return msgspec.convert(value, Trace)
