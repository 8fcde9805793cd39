"""A lead's moves on an accuracy target, and what must hold while there is one.

The model does not choose its traces. It reads which are at the front, and checks the rest.
"""

from unittest.mock import patch

from hypothesis import strategies as st
from hypothesis.stateful import rule

from annotations.models import Trace
from annotations.models.traces import MAX_PRIORITY
from annotations.revisions import NewRevision, get_source, record_many
from annotations.work import gate
from judges.replies import Judgement, ReplyStatus, stored_content
from judges.target import services
from judges.target.stats import situation
from judges.target.update import update
from tests.work.machine.base import PROJECTS, Base

MOST_UPDATES = 10


class Targets(Base):
    def __init__(self):
        super().__init__()
        # So that a project of a few traces gets past its start.
        self.short_start = patch.object(situation, "START_TRACES", (2, 2))
        self.short_start.start()

    def teardown(self):
        self.short_start.stop()
        super().teardown()

    @rule(project=PROJECTS, accuracy=st.sampled_from([0.5, 0.9]))
    def set_target(self, project, accuracy):
        def judge_and_set(by, rules):
            if scheme := rules.config.step_scheme:
                said = Judgement(
                    ReplyStatus.ANSWERED, labels=dict.fromkeys((0, 1), scheme.labels[0].value)
                )
                content = stored_content(rules.config, scheme, 2, said)
                answers = [NewRevision(trace.pk, content) for trace in project.traces.values()]
                record_many(get_source(rules.project, "model", "judge"), rules.version, answers)
            services.set_target(by, rules.project, accuracy, 0.95, [])

        if self.as_lead(project, judge_and_set, allowed=project.wording.removed != "steps"):
            project.target = accuracy

    @rule(project=PROJECTS)
    def remove_target(self, project):
        def remove(by, rules):
            services.remove_target(by, rules.project)

        self.as_lead(project, remove, allowed=bool(project.target))
        project.target = None


def a_target_claims_only_what_is_proven_and_is_never_idle(machine):
    for project in machine.projects:
        row, traces = machine.rows[project.slug], project.traces.values()
        # As the scheduler would. Among a few traces, draw after draw can come up empty.
        for _ in range(MOST_UPDATES):
            if project.target and gate.has_changes(row.pk):
                update(row)
        priorities = dict(Trace.objects.filter(project=row).values_list("pk", "priority"))
        for trace in traces:
            if max(trace.priority, priorities[trace.pk]) > MAX_PRIORITY:
                trace.priority = priorities[trace.pk]
        front = [trace for trace in traces if trace.priority > MAX_PRIORITY]
        if not project.target:
            assert not front, project
            continue
        status = services.status_of(services.target_of(row))
        counted = [t for t in traces if t.purpose == "work" and t.status != "flagged"]
        assert status["up_to_date"], status
        assert status["total_steps"] <= 2 * len(counted), (status, counted)
        assert status["human_steps"] <= 2 * sum(t.final is not None for t in counted)
        assert (status["state"] == "reached") == (status["lower_bound"] >= project.target)
        if status["state"] == "reached":
            assert not front, project
        elif any(t.status != "final" for t in counted):
            assert front, project
        machine.reached[f"target {status['state']}"] += 1
