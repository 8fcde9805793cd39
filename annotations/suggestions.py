"""A model's labels, offered to people. They bias whoever sees them, so that is recorded."""

from typing import TypedDict

from annotations.models import Annotation, Assignment, Purpose, Rules, SchemeVersion, Trace
from annotations.schemes import Config
from annotations.schemes.stored import details_in


class StepSuggestion(TypedDict):
    label: str
    reason: str


class Suggestion(TypedDict):
    source: str
    steps: list[StepSuggestion | None]  # None where the model gave no answer
    first_error: int | None  # "no error" only if every step has an answer
    outcome: str | None


def lot(digest: str) -> float:
    """A trace's place in [0, 1) for the blind share, independent of the overlap share's draw.

    Triage draws its audit share from the same number, so audits are labeled blind.
    """
    return int(digest[12:24], 16) / 16**12


def suggestion_on(
    rules: Rules,
    trace: Trace,
    config: Config | None = None,
    *,
    version: SchemeVersion | None = None,
) -> Suggestion | None:
    """What the project's suggesting source said about a trace that is not in the blind share.

    It is given in the labels of `version`, by default the one in use.
    """
    if rules.suggestion_source_id is None or lot(trace.digest) < rules.blind_share:
        return None
    annotation = (
        Annotation.objects.filter(trace=trace, source_id=rules.suggestion_source_id)
        .select_related("source", "current")
        .first()
    )
    version = version or rules.version
    config = config or version.config
    if annotation is None or config.step_scheme is None:
        return None
    said = version.read(annotation.current)
    details = details_in(config.steps(said.content))
    steps: list[StepSuggestion | None] = [
        {"label": label, "reason": details.get(str(index), {}).get("notes", "")}
        if label and label in config.step_scheme.by_value
        else None
        for index, label in enumerate(said.labels)
    ]
    if not any(steps):
        return None
    return {
        "source": annotation.source.name,
        "steps": steps,
        "first_error": said.first_error,
        "outcome": said.outcome or None,
    }


def show_suggestion(rules: Rules, assignment: Assignment) -> Suggestion | None:
    """The suggestion for an assignment, which from now on counts as having shown one."""
    # Gold gets them as work does, or it would stand out.
    if rules.suggestion_source_id is None or assignment.purpose not in (Purpose.WORK, Purpose.GOLD):
        return None
    suggestion = suggestion_on(rules, assignment.trace, version=assignment.version)
    if suggestion and not assignment.suggestion_shown:
        assignment.suggestion_shown = True
        assignment.save(update_fields=["suggestion_shown"])
    return suggestion
