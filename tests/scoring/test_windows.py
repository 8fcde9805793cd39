"""A step is scored from what came before it, however long its trace is."""

from hypothesis import given, settings
from hypothesis import strategies as st
from prm_client.training.windows import Layout

from scoring.pooling import parts

LENGTHS = st.lists(st.integers(0, 90), min_size=1, max_size=12)


def seen(layout, prompt, steps):
    """For each step, the tokens that its score can depend on."""
    windows = list(layout.windows(prompt, steps))
    assert all(len(window.tokens) <= layout.size for window in windows)
    assert [step for window in windows for step in window.ends] == list(range(len(steps)))
    return [
        window.tokens[: place + 1] if layout.causal else window.tokens
        for window in windows
        for place in window.ends.values()
    ]


@settings(max_examples=settings().max_examples // 3)
@given(st.integers(1, 90), LENGTHS, st.integers(32, 70), st.booleans())
def test_later_steps_never_change_a_steps_input(prompt_length, lengths, size, causal):
    layout, prompt = Layout(size, -1, (-2,), causal), [0] * prompt_length
    steps = [[number] * length for number, length in enumerate(lengths, 1)]
    inputs = seen(layout, prompt, steps)
    for number, tokens in enumerate(inputs, 1):
        assert tokens == seen(layout, prompt, steps[:number])[-1]
        assert (tokens[:2], tokens[-1], max(tokens) <= number) == ([-2, 0], -1, True)
        assert tokens.count(number) >= min(lengths[number - 1], size // 2)


@given(LENGTHS, st.none() | st.integers(200, 900))
def test_an_endpoint_is_asked_about_each_step_once(lengths, size):
    steps = ["é<x>" * length for length in lengths]
    inputs = list(parts("The task <<x>x>\n", steps, "<x>", size))
    assert sum(count for _text, count in inputs) == len(steps)
    for text, count in inputs:
        assert text.startswith("The task") and text.count("<x>") == count
        assert len(text.encode()) <= (size or 10**6)
