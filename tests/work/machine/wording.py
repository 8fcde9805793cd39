"""One version of a configuration: its text, and answers written in its names."""

from dataclasses import dataclass

import yaml

from tests.work.machine.model import Answer

MEANINGS = ("good", "neutral", "bad")


@dataclass(frozen=True)
class Wording:
    mode: str
    steps: str = "steps"
    outcome: str = "outcome"
    values: tuple = ("correct", "neutral", "incorrect")
    scores: tuple = (1, 0, -1)
    removed: str = ""  # "steps" or "outcome"

    @property
    def text(self):
        steps = {"annotation_type": "process_reward", "name": self.steps, "mode": self.mode}
        if self.mode == "per_step":
            labels = zip(self.values, MEANINGS, self.scores, strict=True)
            steps["per_step"] = {
                "labels": [{"value": v, "display": shown, "score": s} for v, shown, s in labels],
                "require_all_steps": False,
            }
        schemes = {"steps": steps, "outcome": {"annotation_type": "outcome", "name": self.outcome}}
        schemes.pop(self.removed, None)
        return yaml.safe_dump({"annotation_schemes": list(schemes.values())})

    def asked(self, answer):
        """An answer without what it says to a removed scheme."""
        first, second, outcome = answer
        if self.removed == "steps":
            first = second = None
        return Answer(first, second, None if self.removed == "outcome" else outcome)

    def fit(self, answer):
        """As much of an answer as this version lets someone say."""
        first, second, outcome = answer
        if self.mode == "first_error":
            second = "bad" if "bad" in (first, second) else "good"
            first = "bad" if first == "bad" else "good"
        return self.asked((first, second, outcome))

    def write(self, answer):
        steps = answer[:2]
        sent = {self.outcome: {"label": answer.outcome}} if answer.outcome else {}
        if any(steps) and self.mode == "first_error":
            sent[self.steps] = {"first_error_step": steps.index("bad") if "bad" in steps else None}
        elif any(steps):
            values = dict(zip(MEANINGS, self.values, strict=True))
            details = {str(i): {"label": values[label]} for i, label in enumerate(steps) if label}
            sent[self.steps] = {"step_details": details}
        return sent

    def read(self, stored):
        """It fails on any name or score that is not this version's."""
        assert stored.keys() <= {self.steps, self.outcome}, (stored, self)
        steps = [None, None]
        if (part := stored.get(self.steps)) and self.mode == "first_error":
            steps = ["good" if score > 0 else "bad" for score in part["labels"]]
        elif part:
            for step, detail in part["step_details"].items():
                place = self.values.index(detail["label"])
                assert part["labels"][int(step)] == self.scores[place], (stored, self)
                steps[int(step)] = MEANINGS[place]
        return Answer(*steps, stored.get(self.outcome, {}).get("label"))

    def grade(self, given, known):
        """The share of the known answer's judgements that were matched, among those asked."""
        marks = [own == right for own, right in zip(given, known, strict=True) if own and right]
        if self.mode == "first_error" and given.first and known.first:
            marks[:2] = [all(marks[:2])]
        elif given.first and known.second and not given.second:
            marks.append(False)
        return sum(marks) / len(marks) if marks else None
