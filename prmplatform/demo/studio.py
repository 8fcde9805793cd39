"""One demo project, worked on through the same services that people use."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import timedelta
from string import ascii_lowercase
from typing import Any

from django.utils import timezone

from annotations.assigning.batches import save_batch
from annotations.assigning.bulk import apply_to_chosen
from annotations.models import (
    Assignment,
    Batch,
    GoldResult,
    Kind,
    Purpose,
    Stage,
    Status,
    Trace,
    WorkTime,
)
from annotations.revisions import NewRevision, get_source, record_many
from annotations.rules import rules_of
from annotations.suggestions import show_suggestion
from annotations.traces.store import store_traces
from annotations.work.decisions import adjudicate, set_reference
from annotations.work.purposes import explain, set_purpose
from annotations.work.queue import next_assignment
from annotations.work.submit import skip_or_flag, submit
from prmplatform.demo.answers import answer, judgement
from prmplatform.demo.crew import Crew
from prmplatform.demo.runs import read_runs, written
from prmplatform.projects.services import create_project
from tenants.models import Membership, ProjectAccess
from traceformats.trace import Labels

DAYS_OF_WORK = 6


class Studio:
    def __init__(
        self, crew: Crew, slug: str, name: str, client: int, script: Any = None, **settings: Any
    ) -> None:
        self.crew, self.chance = crew, random.Random(slug)
        members = [member.user.email for member in (crew.reviewer, crew.clients[client])]
        self.project = create_project(crew.lead, slug, name, members=members, **settings)
        for team in crew.teams:
            ProjectAccess.objects.create(project=self.project, team=team)
        self.rules = rules_of(self.project)
        self.runs = {run.parsed.trace.id: run for run in read_runs(script or written(slug))}
        store_traces(self.rules, [run.parsed for run in self.runs.values()])
        self.traces = Trace.objects.filter(project=self.project).order_by("pk")

    def answer(self, trace: Trace, slips: float = 0) -> dict[str, Any]:
        return answer(self.rules.config, self.runs[trace.external_id], self.chance, slips)

    def set_aside(self, purpose: str, *ids: str) -> None:
        lead = self.crew.lead
        for trace in self.traces.filter(external_id__in=ids):
            set_reference(self.rules, lead, trace.pk, self.answer(trace), "Model-labelled.")
            set_purpose(lead, self.rules, [trace.pk], purpose)
            notes = self.runs[trace.external_id].truth.notes
            if purpose == Purpose.PRACTICE:
                text = "\n".join(f"- **Step {step + 1}:** {why}" for step, why in notes.items())
                explain(lead, self.rules, trace, text)

    def batch(self, name: str, due_in_days: int, part: slice) -> None:
        due = timezone.localdate() + timedelta(days=due_in_days)
        batch = save_batch(self.crew.lead, Batch(project=self.project), name, due)
        pks = list(self.traces.filter(purpose=Purpose.WORK).values_list("pk", flat=True))[part]
        apply_to_chosen(self.rules, self.crew.lead, "batch", pks, {"batch": batch.pk})

    def work(self, member: Membership, traces: int, slips: float) -> None:
        for _ in range(traces):
            taken = next_assignment(self.rules, member)
            if isinstance(taken, Assignment):
                show_suggestion(self.rules, taken)
                submit(self.rules, member, taken.pk, self.answer(taken.trace, slips))

    def click_through(self, member: Membership, traces: int) -> None:
        """A careless labeler, who calls every step correct."""
        ProjectAccess.objects.create(project=self.project, member=member)
        for _ in range(traces):
            taken = next_assignment(self.rules, member)
            if isinstance(taken, Assignment):
                labels = Labels(scores=dict.fromkeys(range(taken.trace.total_steps), 1), outcome=1)
                said = self.rules.config.from_labels(labels, taken.trace.content)
                submit(self.rules, member, taken.pk, said)

    def skip(self, member: Membership, reason: str, *, flag: bool = False) -> None:
        taken = next_assignment(self.rules, member)
        if isinstance(taken, Assignment):
            skip_or_flag(self.rules, member, taken.pk, reason, flag=flag)

    def adjudicate(self, count: int) -> None:
        for trace in self.traces.filter(status=Status.DISPUTED)[:count]:
            notes = self.runs[trace.external_id].truth.notes
            reason = " ".join(notes.values()) or "Every step is sound."
            adjudicate(self.rules, self.crew.reviewer, trace.pk, self.answer(trace), reason)

    def judge(self, slips: Iterable[float]) -> None:
        """As with real judges, their mistakes gather on the same hard traces."""
        hardness = {trace: self.chance.choice((0.2, 0.2, 2.6)) for trace in self.traces}
        for letter, share in zip(ascii_lowercase, slips, strict=False):
            source = get_source(self.project, Kind.MODEL, f"simulated-judge-{letter}")
            answers = []
            for trace, hard in hardness.items():
                run = self.runs[trace.external_id]
                said = judgement(self.rules.config, run, self.chance, share * hard)
                answers.append(NewRevision(trace.pk, said))
            record_many(source, self.rules.version, answers)

    def spread_over_days(self) -> None:
        """The simulation took a second; dashboards and timesheets need days."""
        done = Assignment.objects.filter(project=self.project, stage=Stage.SUBMITTED)
        hour = timezone.now().replace(minute=0, second=0, microsecond=0)
        earlier: Counter[int] = Counter()
        days: dict[tuple[int, int], list[Assignment]] = defaultdict(list)
        for assignment in done.select_related("trace").order_by("pk"):
            earlier[assignment.member_id] += 1
            ago = max(DAYS_OF_WORK - 1 - earlier[assignment.member_id] // 2, 0)
            days[assignment.member_id, ago].append(assignment)
        WorkTime.objects.filter(project=self.project).delete()
        GoldResult.objects.filter(project=self.project).update(created_at=hour - timedelta(days=1))
        for (member_pk, ago), assignments in days.items():
            start = hour - timedelta(days=ago)
            for assignment in assignments:
                assignment.active_seconds = assignment.trace.total_steps * self.chance.uniform(
                    15, 40
                )
                assignment.finished_at = start
            Assignment.objects.bulk_update(assignments, ["active_seconds", "finished_at"])
            WorkTime.objects.create(
                project=self.project,
                member_id=member_pk,
                start=start,
                seconds=sum(assignment.active_seconds for assignment in assignments),
                traces=len(assignments),
                steps=sum(assignment.trace.total_steps for assignment in assignments),
                votes=sum(assignment.purpose == Purpose.WORK for assignment in assignments),
            )
