"""Simulated answers: the right one, or the right one with a slip."""

import random
from typing import Any

from annotations.schemes import Config
from prmplatform.demo.runs import DemoRun
from traceformats.trace import Labels

REASONS: dict[float, str] = {
    1: "It moves the task on.",
    0: "It gains nothing.",
    -1: "It leads to a wrong answer.",
}


def answer(config: Config, run: DemoRun, chance: random.Random, slips: float) -> dict[str, Any]:
    """With probability `slips`, one step is misjudged."""
    if config.edit_scheme:
        edits = [
            {
                "step_index": index,
                "field": "action",
                "edited_text": text,
                "reason": run.truth.notes[index],
            }
            for index, text in run.rewrites.items()
        ]
        return {config.edit_scheme.name: {"edits": edits}}
    scores, notes = dict(run.truth.scores), dict(run.truth.notes)
    if chance.random() < slips:
        step = min(notes) if notes and chance.random() < 0.7 else chance.choice(list(scores))
        scores[step] = 1 if scores[step] < 1 else -1
        notes.pop(step, None)
    labels = Labels(scores=scores, notes=notes, outcome=run.truth.outcome)
    return config.from_labels(labels, run.parsed.trace)


def judgement(config: Config, run: DemoRun, chance: random.Random, slips: float) -> dict[str, Any]:
    """A judge misjudges each step with probability `slips`, and gives a reason for each."""
    scores, notes = dict(run.truth.scores), {}
    for step, score in run.truth.scores.items():
        if chance.random() < slips:
            scores[step] = chance.choice([other for other in REASONS if other != score])
        why = run.truth.notes.get(step) if scores[step] == score else None
        notes[step] = f"Simulated: {why or REASONS[scores[step]]}"
    labels = Labels(scores=scores, notes=notes, outcome=scores[len(scores) - 1])
    return config.from_labels(labels, run.parsed.trace)
