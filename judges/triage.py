"""The job that fits the panel, writes its labels and orders the queue."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np
from django.db import connection
from django.utils.translation import gettext as _

from analytics.stats.bootstrap import Array, Ratios, Result, merged
from annotations.models import Kind, Purpose, RewardModel, Rules, Source, Status
from annotations.models.traces import MAX_PRIORITY
from annotations.revisions import NewRevision, get_source, record_many
from annotations.rules import rules_of
from annotations.suggestions import lot
from annotations.work.cursor import rewind_to
from annotations.work.settle import lock_traces
from jobs.runner import Run
from judges.models import PANEL, PanelScore
from judges.panel import plan
from judges.panel.votes import UNKNOWN, Votes
from judges.reading import content_of, read_traces, votes_of, with_signals
from judges.selectors import names_of, step_scheme
from tenants.errors import Refused
from tenants.rls import tenant

BATCH = 500


@dataclass
class Judged:
    """The traces of which a judge labeled a step. The arrays go by trace."""

    votes: Votes
    pks: Array
    finals: Array  # the final revision, or 0
    is_work: Array
    lots: Array
    unjudged: int


def run(attempt: Run) -> Result:
    job, options = attempt.job, attempt.job.params
    with tenant(job.org_id):
        rules = rules_of(job.project)  # type: ignore[arg-type]
        sources = list(Source.objects.filter(pk__in=options["sources"]).order_by("name"))
        scorers = list(RewardModel.objects.filter(pk__in=options.get("reward_models", ())))
    scheme = step_scheme(rules.config)
    judged = _read(attempt, rules, sources, scorers)
    tasks, steps = _enough_labels(judged.votes)
    votes = with_signals(job.org_id, judged.votes, judged.pks)
    panel = plan.convene(votes, first_error=scheme.mode == "first_error")
    waiting = judged.is_work & (judged.finals == 0)
    queue, audits = plan.order(panel, waiting, judged.lots, options["audit_share"])
    doubts = (votes.truth != UNKNOWN) & (panel.labels != votes.truth)
    doubts &= panel.confidences >= options["doubt_confidence"]
    Writer(attempt, rules, judged, panel, doubts).write(queue, audits)
    forecast = plan.forecast(panel, queue, int(votes.lengths[judged.is_work].sum()))
    forecast["n"] = {"accuracy": steps}
    return merged(forecast, _held_out(panel, [source.name for source in sources])) | {
        "source": PANEL,
        "sources": names_of(sources, scorers),
        "traces": len(judged.pks),
        "unjudged_traces": judged.unjudged,
        "labeled_tasks": tasks,
        "labeled_steps": steps,
        "waiting_traces": len(queue),
        "prioritized": options["prioritize"],
        "audit_share": options["audit_share"],
        "doubted_traces": int(np.count_nonzero(votes.by_trace(doubts))),
    }


def _read(attempt: Run, rules: Rules, judges: list[Source], scorers: list[RewardModel]) -> Judged:
    kept, unjudged = [], 0
    for trace in read_traces(rules, judges, scorers, lambda share: attempt.progress(0.3 * share)):
        if trace.row.status == Status.FLAGGED:
            continue
        if trace.is_judged:
            kept.append(trace)
        else:
            unjudged += trace.row.purpose == Purpose.WORK and trace.row.final_id is None
    if not kept:
        raise _too_few(0, 0)
    rows = [trace.row for trace in kept]
    pks, finals = np.array([(row.pk, row.final_id or 0) for row in rows]).T
    is_work = np.array([row.purpose == Purpose.WORK for row in rows])
    lots = np.array([lot(row.digest) for row in rows])
    return Judged(votes_of(rules, kept), pks, finals, is_work, lots, unjudged)


def _too_few(tasks: int, steps: int) -> Refused:
    text = _(
        "Too few labels to fit a panel: judged traces have final labels on %(tasks)s tasks and "
        "%(steps)s steps. Label at least %(min_tasks)s tasks and %(min_steps)s steps first."
    )
    least = {"min_tasks": plan.MIN_TASKS, "min_steps": plan.MIN_STEPS}
    return Refused(text % ({"tasks": tasks, "steps": steps} | least))


def _enough_labels(votes: Votes) -> tuple[int, int]:
    tasks, steps = plan.labeled_so_far(votes)
    if tasks < plan.MIN_TASKS or steps < plan.MIN_STEPS:
        raise _too_few(tasks, steps)
    if len(np.unique(votes.truth[votes.truth != UNKNOWN])) < 2:
        raise Refused(_("Too few labels to fit a panel: every labeled step has the same one."))
    return tasks, steps


def _held_out(panel: plan.Panel, names: list[str]) -> Result:
    """The panel and its best member on the labeled steps, with tasks as what is resampled."""
    votes = panel.votes
    known = votes.truth != UNKNOWN
    right = (votes.said == votes.truth[:, None])[known]
    best = int(right.sum(axis=0).argmax())
    task = np.unique(votes.tasks[votes.trace_of[known]], return_inverse=True)[1]
    ratios = Ratios(dict.fromkeys(("held_out_accuracy", "best_judge_accuracy"), ""))
    hits = ((panel.labels == votes.truth)[known], right[:, best], None)
    for ours, theirs, steps in zip(*(np.bincount(task, hit) for hit in hits), strict=True):
        ratios.add(held_out_accuracy=(ours, steps), best_judge_accuracy=(theirs, steps))
    return ratios.result() | {"best_judge": names[best] if names else None}


@dataclass
class Writer:
    attempt: Run
    rules: Rules
    judged: Judged
    panel: plan.Panel
    doubts: Array  # by step

    def write(self, queue: Array, audits: Array) -> None:
        pks, rules = self.judged.pks, self.rules
        priorities, audited = np.zeros(len(pks), int), np.zeros(len(pks), bool)
        priorities[queue], audited[queue] = np.arange(len(queue), 0, -1), audits
        with tenant(rules.org_id):
            source = get_source(rules.project, Kind.MODEL, PANEL)
        for start in range(0, len(pks), BATCH):
            with tenant(rules.org_id):
                self.attempt.progress(0.4 + 0.6 * start / len(pks))
                locked = lock_traces(rules.project_id, pks[start : start + BATCH].tolist())
                numbers = np.searchsorted(pks, [trace.pk for trace in locked]).tolist()
                self._store(source, numbers, audited)
                if numbers and self.attempt.job.params["prioritize"]:
                    self._prioritize({int(pks[n]): int(priorities[n]) for n in numbers})
        # Scores of an earlier triage would fill exports with a panel that is no longer this one.
        with tenant(rules.org_id):
            scores = PanelScore.objects.filter(project_id=rules.project_id)
            scored = np.fromiter(scores.values_list("trace_id", flat=True), np.int64)
            scores.filter(trace_id__in=np.setdiff1d(scored, pks).tolist()).delete()

    def _steps(self, number: int) -> slice:
        votes = self.panel.votes
        return slice(votes.starts[number], votes.starts[number] + votes.lengths[number])

    def _content(self, number: int) -> dict[str, Any]:
        steps = self._steps(number)
        return content_of(self.rules, self.panel.labels[steps], self.panel.votes.said[steps])

    def _store(self, source: Source, numbers: list[int], audited: Array) -> None:
        answers = [NewRevision(int(self.judged.pks[n]), self._content(n)) for n in numbers]
        recorded = record_many(source, self.rules.version, answers)
        scores = []
        for number, answer, written in zip(numbers, answers, recorded, strict=True):
            confidences = self.panel.confidences[self._steps(number)].round(4).tolist()
            doubted = np.flatnonzero(self.doubts[self._steps(number)]).tolist()
            scores.append(
                PanelScore(
                    project_id=self.rules.project_id,
                    trace_id=answer.trace_pk,
                    revision_id=written.revision_pk,
                    confidences=confidences,
                    confidence=min(confidences),
                    audit=bool(audited[number]),
                    doubted_id=int(self.judged.finals[number]) if doubted else None,
                    doubted_steps=doubted,
                )
            )
        renewed = ["revision", "confidences", "confidence", "audit", "doubted", "doubted_steps"]
        PanelScore.objects.bulk_create(
            scores, update_conflicts=True, unique_fields=["trace"], update_fields=renewed
        )

    def _prioritize(self, priorities: dict[int, int]) -> None:
        rows = [{"id": pk, "priority": priority} for pk, priority in priorities.items()]
        with connection.cursor() as cursor:
            cursor.execute(
                "UPDATE annotations_trace t SET priority = v.priority"
                " FROM json_to_recordset(%s) v (id bigint, priority int)"
                " WHERE t.id = v.id AND t.id = ANY(%s) AND t.priority <> v.priority"
                " AND t.priority <= %s",  # samples and a target keep their places
                [json.dumps(rows), list(priorities), MAX_PRIORITY],
            )
        rewind_to(self.rules.project_id, max(priorities.values()), 0)
