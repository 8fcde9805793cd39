"""A trace's tokens as inputs that fit a model's context.

Whatever the trace's length, the input of a step holds nothing that came after it, and does not
depend on what came after it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

Tokens = list[int]
SMALLEST_CONTEXT = 32


@dataclass
class Window:
    tokens: Tokens
    ends: dict[int, int] = field(default_factory=dict)  # by step, the place of its separator


@dataclass(frozen=True)
class Layout:
    size: int  # the most tokens in a window
    separator: int  # ends each step, and carries its label
    opening: tuple[int, ...] = ()  # what the model expects at the start of any input
    causal: bool = True  # whether the model looks only back

    def windows(self, prompt: Tokens, steps: Sequence[Tokens]) -> Iterator[Window]:
        """Each has the task, the latest history, and steps of its own.

        A model that looks both ways gets a window for each step, which ends with that step.
        """
        task = [*self.opening, *_shorten(prompt, self.size // 4)]
        room = self.size - len(task)
        window = Window([*self.opening, *prompt])
        history: list[int] = []
        for number, tokens in enumerate(steps):
            own = [*_shorten(tokens, room - 1), self.separator]
            if len(window.tokens) + len(own) > self.size:
                if window.ends:
                    yield window
                # A causal window keeps room for later steps, or each step would need its own.
                keep = min(room - len(own), room // 2 if self.causal else room)
                start = task if number else [*self.opening, *_shorten(prompt, self._left(own))]
                window = Window(start + history[len(history) - min(keep, len(history)) :])
            window.tokens = window.tokens + own
            window.ends[number] = len(window.tokens) - 1
            history = (history + own)[-room:]
            if not self.causal:
                yield window
                window = Window(window.tokens)
        if window.ends:
            yield window

    def _left(self, own: Tokens) -> int:
        return self.size - len(self.opening) - len(own)


def _shorten(tokens: Tokens, most: int) -> Tokens:
    """Most of what stays is the end: a prompt ends with the task, a step with the agent's move."""
    if len(tokens) <= most:
        return tokens
    return tokens[: most // 4] + tokens[len(tokens) - (most - most // 4) :]
