"""The annotation that a trace's votes agree on."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import Literal, TypeVar

from annotations.schemes import first_error, per_step
from annotations.schemes.base import Scheme
from annotations.schemes.config import Config
from annotations.schemes.steps import Label, StepScheme
from annotations.schemes.stored import (
    StepDetail,
    Stored,
    StoredAnswer,
    StoredFirstError,
    StoredPerStep,
    edits_in,
)
from annotations.schemes.trajectory_edit import TrajectoryEdit

Vote = StoredAnswer
T = TypeVar("T", bound=Hashable)


class _Dispute(Exception):
    pass


def consensus(
    config: Config,
    votes: list[Vote],
    *,
    rule: Literal["unanimous", "majority", "agree"],
    agree: int = 2,
    adjudicate_edits: bool = False,
) -> Vote | None:
    """The agreed stored annotations, or None for a dispute.

    Only step labels and the outcome have to agree. Differing edits are left out of the result, and
    so is any other question without a most common answer. Votes of several versions have to be
    carried to one first, and `config` is then their `History.config`.
    """

    def merge(group: list[Vote]) -> Vote | None:
        try:
            return _merge(config, group, rule == "majority", adjudicate_edits)
        except _Dispute:
            return None

    if not votes:
        return None
    if rule != "agree":
        return merge(votes)
    groups = set()
    for seed in range(len(votes)):
        members = [seed]
        for other in range(len(votes)):
            if other != seed and merge([votes[i] for i in (*members, other)]) is not None:
                members.append(other)
        groups.add(tuple(sorted(members)))
    largest = max(groups, key=len)
    rivals = sum(len(group) == len(largest) for group in groups) > 1
    return None if rivals or len(largest) < agree else merge([votes[i] for i in largest])


def _merge(config: Config, votes: list[Vote], majority: bool, adjudicate_edits: bool) -> Vote:
    if len(votes) == 1:
        return votes[0]
    agreed = {}
    for scheme in config.schemes:
        answers = [answer for vote in votes if (answer := config.answer_to(scheme, vote))]
        if answers and (shape := _merge_one(config, scheme, answers, majority, adjudicate_edits)):
            agreed[scheme.name] = shape
    return agreed


def _merge_one(
    config: Config, scheme: Scheme, answers: list[Stored], majority: bool, adjudicate_edits: bool
) -> Stored | None:
    if isinstance(scheme, StepScheme):
        picks = [answer for answer in answers if "first_error_step" in answer]
        ratings = [answer for answer in answers if "cumulative_score" in answer]
        if picks and ratings:
            raise _Dispute  # Labels of the two modes mean different things.
        if picks:
            return _merge_first_errors(picks, majority)
        return _merge_steps(config.labels_for(scheme, ratings[0]), ratings, majority)
    if isinstance(scheme, TrajectoryEdit):
        rewrites = [
            frozenset((e["step_index"], e["field"], e["edited_text"]) for e in edits_in(answer))
            for answer in answers
        ]
        if adjudicate_edits:
            return answers[rewrites.index(_decide(rewrites, majority))]
        return answers[0] if len(set(rewrites)) == 1 else None
    texts = [repr(answer) for answer in answers]
    chosen = _decide(texts, majority) if scheme.annotation_type == "outcome" else _commonest(texts)
    return None if chosen is None else answers[texts.index(chosen)]


def _decide(choices: Sequence[T], majority: bool) -> T:
    choice, count = Counter(choices).most_common(1)[0]
    if count == len(choices) or (majority and count * 2 > len(choices)):
        return choice
    raise _Dispute


def _commonest(choices: Iterable[T]) -> T | None:
    top = Counter(choices).most_common(2)
    return top[0][0] if len(top) == 1 or (top and top[0][1] > top[1][1]) else None


def _merge_first_errors(answers: list[StoredFirstError], majority: bool) -> StoredFirstError:
    columns = zip(*(answer["labels"] for answer in answers), strict=True)
    labels = [_decide(column, majority) for column in columns]
    return first_error.stored_shape(labels.index(-1) if -1 in labels else None, len(labels), {})


def _current_value(labels: dict[str, Label], value: str, score: float | None) -> str:
    """A value that no version of the project knows, as a file may bring, goes by its score."""
    heirs = [label.value for label in labels.values() if label.score == score]
    return heirs[0] if value not in labels and len(heirs) == 1 else value


def _merge_steps(
    labels: dict[str, Label], answers: list[StoredPerStep], majority: bool
) -> StoredPerStep:
    details: per_step.Details = {}
    scores: list[float | None] = []
    run_start = 0  # of the unbroken run of one label that ends at the last rated step
    last = -1
    for index in range(answers[0]["total_steps"]):
        rated = [
            (answer["step_details"][str(index)], answer["labels"][index])
            for answer in answers
            if answer["labels"][index] is not None
        ]
        if not rated:
            scores.append(None)
            continue
        values = [_current_value(labels, detail["label"] or "", score) for detail, score in rated]
        value = _decide(values, majority)
        backers = [pair for pair, own in zip(rated, values, strict=True) if own == value]
        scores.append(backers[-1][1])
        goes_on = last >= 0 and details[last]["label"] == value
        standing = range(run_start, last + 1) if goes_on else range(0)
        details[index] = _merge_details(value, [detail for detail, _ in backers], standing)
        run_start, last = run_start if goes_on and last == index - 1 else index, index
    return per_step.stored_shape(details, scores)


def _merge_details(value: str, backers: list[StepDetail], standing: range) -> StepDetail:
    detail: StepDetail = {"label": value}
    if category := _commonest(d["error_category"] for d in backers if "error_category" in d):
        detail["error_category"] = category
    if notes := dict.fromkeys(d["notes"] for d in backers if "notes" in d):
        detail["notes"] = "\n\n".join(notes)
    # A step counts as filled only if nobody judged it, and its cause still stands.
    causes = {d.get("caused_by") for d in backers}
    cause = causes.pop() if len(causes) == 1 else None
    if cause is not None and cause in standing:
        detail["caused_by"] = cause
    return detail
