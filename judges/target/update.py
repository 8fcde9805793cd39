"""The job that looks at a target again: the bound, the next traces, and whether to stop."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
from django.db.models import F
from django.utils import timezone

from analytics.stats.bootstrap import Array
from annotations.models import Gate, Kind, Rules, Sample, SamplePurpose, Trace, TraceChange, Unit
from annotations.models.labels import TARGET_PANEL
from annotations.models.traces import MAX_PRIORITY
from annotations.revisions import NewRevision, get_source, record_many
from annotations.rules import rules_in, rules_of
from annotations.samples import services as samples
from annotations.work import front, gate
from annotations.work.settle import lock_traces
from jobs.models import Job
from jobs.runner import Run
from judges.models import Target
from judges.reading import BATCH, content_of, with_signals
from judges.target.figures import certify, figures_of
from judges.target.stats.bound import NEVER
from judges.target.stats.rounds import Round
from judges.target.stored import Loaded, load
from tenants.models import Project
from tenants.rls import tenant

MOST_PASSES = 5  # the scheduler or the queue starts another job for what is left
REST = 5  # between two updates by the scheduler: this many times what the last one took


class Overtaken(Exception):
    """The target or the configuration changed meanwhile, or a later update began."""


def run(attempt: Run) -> dict[str, Any]:
    assert attempt.job.project
    update(attempt.job.project, attempt.progress)
    return {}


def update(project: Project, progress: Callable[[float], None] = lambda share: None) -> None:
    for _ in range(MOST_PASSES):
        with tenant(project.org_id):
            targets = Target.objects.filter(project=project)
            if not gate.has_changes(project.pk) or not targets.update(turn=F("turn") + 1):
                return
            changes = list(TraceChange.objects.filter(project=project).values_list("pk", flat=True))
            one = Pass(targets.get(), rules_of(project), changes, progress)
        with suppress(Overtaken):
            if one.run():
                return


def update_targets() -> None:
    """For the scheduler: the current tenant's targets that have changes to look at."""
    for rules in (
        rules_in().filter(project__in=TraceChange.objects.values("project")).exclude(gate="")
    ):
        last = Job.objects.filter(project=rules.project, kind=gate.JOB_KIND).order_by("pk").last()
        began, ended = (last.started_at, last.finished_at) if last else (None, None)
        if not (began and ended) or timezone.now() >= ended + REST * (ended - began):
            gate.start_update(rules)


class Pass:
    """Reads everything, plans at most one round, and stores the outcome in one transaction."""

    def __init__(
        self, target: Target, rules: Rules, changes: list[int], progress: Callable[[float], None]
    ) -> None:
        self.target, self.rules, self.changes, self.progress = target, rules, changes, progress
        self.traces = Trace.objects.filter(project_id=rules.project_id)

    def run(self) -> bool:
        """Whether labelers now have work, so that later changes can wait."""
        target, round, start = self.target, None, 0
        loaded = load(target, self.rules, lambda share: self.progress(0.4 * share))
        if loaded and loaded.now.lower_bound() < target.accuracy:
            start = loaded.now.missing_for_start()
            if not start and loaded.now.can_advance() and not self._has_work(loaded):
                round = self._advance(loaded)
        with self._writing():
            TraceChange.objects.filter(pk__in=self.changes).delete()
            if loaded:
                self._store(loaded, round, start)
            else:
                empty = {"state": "labeling", "lower_bound": 0, "human_steps": 0, "total_steps": 0}
                self._conclude(empty)
        return bool(start or (round and len(round.traces)))

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with tenant(self.rules.org_id):
            rules = Rules.objects.filter(pk=self.rules.pk, version=self.rules.version_id)
            ours = Target.objects.filter(pk=self.target.pk, turn=self.target.turn)
            if not all(rows.select_for_update(no_key=True).exists() for rows in (rules, ours)):
                raise Overtaken
            yield

    def _has_work(self, loaded: Loaded) -> bool:
        """The later a round is planned, the more labels it can learn from."""
        given = loaded.pks[loaded.now.given_out & ~loaded.now.stalled].tolist()
        with tenant(self.rules.org_id):
            return self.traces.filter(pk__in=given, seats__gt=0).exists()

    def _advance(self, loaded: Loaded) -> Round:
        now = loaded.now
        now.votes = with_signals(self.rules.org_id, now.votes, loaded.pks)
        outside = now.ledger.joined == NEVER
        # An attempt that is repeated draws the same lots.
        round = now.advance(np.random.default_rng([self.target.seed, now.ledger.next_round]))
        joining = np.flatnonzero(outside & (now.ledger.joined != NEVER))
        for start in range(0, len(joining), BATCH):
            self.progress(0.6 + 0.4 * start / len(joining))
            with self._writing():
                self._freeze(loaded, joining[start : start + BATCH])
        return round

    def _freeze(self, loaded: Loaded, places: Array) -> None:
        """Store the panel's labels for traces that join the audit. They stay as they are."""
        rules, votes, answers = self.rules, loaded.now.votes, {}
        for trace in lock_traces(rules.project_id, loaded.pks[places].tolist()):
            at = int(np.searchsorted(loaded.pks, trace.pk))
            steps = slice(votes.starts[at], votes.starts[at] + votes.lengths[at])
            content = content_of(rules, loaded.now.frozen[steps], votes.said[steps])
            answers[at] = NewRevision(trace.pk, content)
        source = get_source(rules.project, Kind.MODEL, TARGET_PANEL)
        recorded = record_many(source, rules.version, list(answers.values()))
        loaded.revisions[list(answers)] = [one.revision_pk for one in recorded]

    def _store(self, loaded: Loaded, round: Round | None, start: int) -> None:
        target, now, project_pk = self.target, loaded.now, self.rules.project_id
        first = self._draw_start(loaded, start) if start else []
        if round:
            first = loaded.pks[round.traces].tolist()
        figures = figures_of(target, self.rules, loaded, round)
        wanted = loaded.pks[now.given_out].tolist()
        if round and round.stake is not None:
            figures["audited_traces"] += len(first)
        ahead = self.traces.filter(rank__lt=-MAX_PRIORITY, rank__gte=-front.TARGET)
        in_lane = set(ahead.values_list("pk", flat=True))
        alive = {trace.pk for trace in lock_traces(project_pk, {*wanted, *in_lane})}
        if round and round.stake is not None:
            self._record_draw(loaded, round, alive)
        is_reached = figures["state"] == "reached"
        if is_reached and round:
            # A certificate is issued only for labels as they are read from the database.
            figures["state"], is_reached = "auditing", False
        if (
            round
            and round.stake is not None
            and (not first or now.lower_bound() >= target.accuracy)
        ):
            TraceChange.objects.create(project_id=project_pk)
        front.send_back(project_pk, front.TARGET, list(in_lane - set(() if is_reached else wanted)))
        if not is_reached:
            order = [pk for pk in dict.fromkeys([*first, *wanted]) if pk not in in_lane]
            front.bring_forward(project_pk, front.TARGET, {pk: at for at, pk in enumerate(order)})
        target.ledger = loaded.packed()
        self._conclude(figures)
        if is_reached:
            certify(target, self.rules, loaded)

    def _conclude(self, figures: dict[str, Any]) -> None:
        self.target.figures, self.target.updated_at = figures, timezone.now()
        self.target.save()
        state = Gate.REACHED if figures["state"] == "reached" else Gate.WAITING
        Rules.objects.filter(pk=self.rules.pk).exclude(gate=state).update(gate=state)

    def _draw_start(self, loaded: Loaded, count: int) -> list[int]:
        now = loaded.now
        sample = samples.draw(
            self.rules.project,
            None,
            self.traces.filter(pk__in=loaded.pks[now.judged & now.unclaimed].tolist()),
            count,
            purpose=SamplePurpose.TARGET_START,
            unit=Unit.TRACE,
            queued=False,
        )
        pks = list(sample.drawn.order_by("position").values_list("trace_id", flat=True))
        now.ledger.left[np.searchsorted(loaded.pks, pks)] = now.ledger.next_round
        return pks

    def _record_draw(self, loaded: Loaded, round: Round, alive: set[int]) -> None:
        target = self.target
        target.audit = sample = target.audit or Sample(
            project_id=target.project_id,
            purpose=SamplePurpose.TARGET_AUDIT,
            unit=Unit.TRACE,
            seed=target.seed,
            queued=False,
        )
        sample.population = loaded.pks[loaded.now.ledger.joined != NEVER].tolist()
        sample.population_size = len(sample.population)
        sample.save()
        pks = loaded.pks[round.traces]
        kept = np.isin(pks, list(alive))
        samples.add(sample, pks[kept, None].tolist(), round.chances[kept].tolist())
