"""Reading what a panel learns from: judges' labels, reward models' scores and final labels."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from django.db.models import F

from analytics.stats.bootstrap import Array
from annotations.models import Annotation, RewardModel, Rules, Source, StepScores, Trace
from annotations.traces.sizes import body_sizes, within_budget
from judges import replies
from judges.panel.signals import COLUMNS, signals_of
from judges.panel.votes import UNKNOWN, Votes
from judges.selectors import step_scheme
from tenants.bulk import key_batches
from tenants.rls import tenant

BATCH, BATCH_STEPS = 500, 50_000
_COLUMNS = (
    *("pk", "total_steps", "task_key", "final_id", "final__version_id", "final__labels"),
    *("purpose", "status", "origin", "votes", "digest"),
)


class Coder:
    """Turns stored labels of any version into the panel's numbers. Made inside the tenant."""

    def __init__(self, rules: Rules) -> None:
        self.history, scheme = rules.version.history, step_scheme(rules.config)
        self.codes = {value: code for code, value in enumerate(scheme.by_value)}
        self.newest = rules.version_id

    def __call__(self, version_pk: int, labels: list[str | None] | None, steps: int) -> Array:
        # An answer under a version that came while the job ran is read the next time.
        if not labels or version_pk > self.newest:
            return np.full(steps, UNKNOWN, np.int8)
        values = self.history.carrier(version_pk).values(labels)
        return np.array([self.codes.get(value or "", UNKNOWN) for value in values], np.int8)


@dataclass
class Read:
    row: Any  # the trace's `_COLUMNS`
    truth: Array
    said: Array  # step × judge
    scores: Array  # step × reward model

    @property
    def is_judged(self) -> bool:
        return bool((self.said != UNKNOWN).any() or np.isfinite(self.scores).any())


def read_traces(
    rules: Rules,
    judges: Sequence[Source],
    scorers: Sequence[RewardModel],
    progress: Callable[[float], None],
) -> Iterator[Read]:
    """Every trace of the project, by `pk`. It opens a transaction for each batch."""
    traces = Trace.objects.filter(project_id=rules.project_id)
    judge_at, scorer_at = ({one.pk: at for at, one in enumerate(all)} for all in (judges, scorers))
    with tenant(rules.org_id):
        coded = Coder(rules)
    batches = key_batches(rules.org_id, traces, F("total_steps") * 1, BATCH, BATCH_STEPS)
    for number, pks in enumerate(batches, 1):
        with tenant(rules.org_id):
            found = {
                row.pk: Read(
                    row,
                    coded(row.final__version_id, row.final__labels, row.total_steps),
                    np.full((row.total_steps, max(len(judges), 1)), UNKNOWN, np.int8),
                    np.full((row.total_steps, len(scorers)), np.nan, np.float32),
                )
                for row in traces.filter(pk__in=pks)
                .order_by("pk")
                .values_list(*_COLUMNS, named=True)
            }
            for pk, source, version, labels in Annotation.objects.filter(
                trace_id__in=found, source_id__in=judge_at
            ).values_list("trace_id", "source_id", "current__version_id", "current__labels"):
                found[pk].said[:, judge_at[source]] = coded(version, labels, len(found[pk].said))
            for pk, scorer, values in StepScores.objects.filter(
                trace_id__in=found, reward_model_id__in=scorer_at
            ).values_list("trace_id", "reward_model_id", "values"):
                found[pk].scores[:, scorer_at[scorer]] = np.array(values, float)
        progress(number / (number + 5))
        yield from found.values()


def votes_of(rules: Rules, traces: Sequence[Read]) -> Votes:
    """Of at least one trace. Its signals are the reward models' scores."""
    said, truth, scores = (
        np.concatenate([getattr(trace, name) for trace in traces])
        for name in ("said", "truth", "scores")
    )
    lengths, tasks = np.array([(len(one.truth), one.row.task_key) for one in traces]).T
    return Votes(said, truth, lengths, tasks, len(step_scheme(rules.config).labels), scores)


def with_signals(org_pk: int, votes: Votes, pks: Array) -> Votes:
    """Adds what the traces' own content tells, which takes longer to read than all labels."""
    signals = np.full((len(votes.truth), COLUMNS), np.nan, np.float32)
    for first in range(0, len(pks), BATCH):
        part = slice(first, first + BATCH)
        starts = dict(zip(pks[part].tolist(), votes.starts[part].tolist(), strict=True))
        with tenant(org_pk):
            sizes = body_sizes(starts)
        for group in within_budget(list(sizes), sizes.__getitem__):
            with tenant(org_pk):
                rows = Trace.objects.filter(pk__in=group).select_related("body")
                traces = list(rows.only("updates", "total_steps", "body__data"))
            for trace in traces:
                start = starts[trace.pk]
                signals[start : start + trace.total_steps] = signals_of(trace.content)
    given = [] if votes.signals is None else [votes.signals]
    return replace(votes, signals=np.hstack([*given, signals]))


def content_of(rules: Rules, labels: Array, said: Array) -> dict[str, Any]:
    """The other way: a panel's labels for one trace, as an answer to store."""
    scheme = step_scheme(rules.config)
    values, found = list(scheme.by_value), replies.Judgement(replies.ReplyStatus.ANSWERED)
    backing, answers = (said == labels[:, None]).sum(axis=1), (said != UNKNOWN).sum(axis=1)
    for step, label in enumerate(labels):
        found.labels[step] = values[label]
        if answers[step]:
            found.reasons[step] = f"{backing[step]} of {answers[step]} judges gave this label."
    return replies.stored_content(rules.config, scheme, len(labels), found)
