"""What a reader of a long trace looks for: user turns, failed calls and repeated calls."""

from collections.abc import Iterator
from dataclasses import dataclass

from traceformats.trace import Step, Trace


@dataclass
class Landmarks:
    user: bool  # the user spoke just before this step
    failed: bool
    repeats: int | None  # the latest earlier step that made one of this step's calls

    @property
    def kinds(self) -> list[str]:
        found = {"user": self.user, "failed": self.failed, "repeat": self.repeats is not None}
        return [kind for kind, present in found.items() if present]


def _calls(step: Step) -> list[tuple[str, str]]:
    """A step with a result but no call acted through its message."""
    if step.calls:
        return [(call.name, call.arguments.strip()) for call in step.calls]
    return [("", step.message.strip())] if step.observations and step.message.strip() else []


def landmarks(trace: Trace) -> Iterator[Landmarks]:
    made_at: dict[tuple[str, str], int] = {}
    for index, step in enumerate(trace.steps):
        calls = _calls(step)
        yield Landmarks(
            # What the user said before the first step is the task.
            user=index > 0 and any(message.role == "user" for message in step.context),
            failed=any(result.is_error for result in step.results),
            repeats=max((made_at[call] for call in calls if call in made_at), default=None),
        )
        made_at |= dict.fromkeys(calls, index)
