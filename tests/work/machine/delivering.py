"""Releasing a batch, and what its client does with it. Each project has one batch."""

from hypothesis import strategies as st
from hypothesis.stateful import rule

from annotations.models import Batch
from annotations.visibility import traces_of
from delivery import services
from prmplatform.people.services.accounts import add_member
from prmplatform.projects.services import change_rules
from tenants.models import ProjectAccess
from tests.work.machine.base import PROJECTS, Base
from tests.work.machine.model import LEAD
from tests.work.machine.ruling import on_a_trace
from tests.world import PASSWORD

CLIENT = "cleo"


class Delivering(Base):
    def __init__(self):
        super().__init__()
        client = self.members[CLIENT] = add_member(self.email(CLIENT), self.org, "client", PASSWORD)
        self.batches = {}
        with self.reading():
            for slug, row in self.rows.items():
                ProjectAccess.objects.create(project=row, member=client)
                change_rules(self.members[LEAD], row, clients_see="released")
                self.batches[slug] = Batch.objects.create(project=row, name="Order")

    def _deliver(self, who, project, service, *args, allowed, then):
        def act(rules, by):
            service(by, self.batches[project.slug], *args)

        if done := self.request(who, project, act, allowed=allowed):
            project.delivery = then
            self.reached[f"batch {then}"] += 1
        return done

    @on_a_trace(lambda trace: trace.status == "final" or trace.in_batch)
    def move_in_or_out_of_batch(self, trace):
        batch = None if trace.in_batch else self.batches[trace.project.slug].pk
        if self._bulk(trace, "batch", not trace.project.is_released, batch=batch):
            trace.in_batch = not trace.in_batch

    @rule(project=PROJECTS)
    def release(self, project):
        is_ready = bool(project.batch) and project.batch_is_final and not project.is_released
        allowed = is_ready or project.delivery == "released"
        self._deliver(LEAD, project, services.release, allowed=allowed, then="released")

    @rule(project=PROJECTS)
    def withdraw_release(self, project):
        allowed = project.delivery in ("released", "withdrawn")
        self._deliver(LEAD, project, services.withdraw, allowed=allowed, then="withdrawn")

    @rule(project=PROJECTS)
    def accept_batch(self, project):
        is_ready = project.delivery == "released" and project.batch_is_final
        allowed = is_ready or project.delivery == "accepted"
        self._deliver(CLIENT, project, services.accept, allowed=allowed, then="accepted")

    @rule(project=PROJECTS, count=st.integers(0, 2))
    def reject_batch(self, project, count):
        wrong = project.batch[:count]
        args = (services.reject, "No", [{"pk": trace.pk, "comment": "Wrong"} for trace in wrong])
        allowed = project.delivery == "released"
        if not self._deliver(CLIENT, project, *args, allowed=allowed, then="rejected"):
            return
        for trace in wrong:
            for who in trace.voters & trace.work.keys():
                own = trace.work[who]
                if (own.purpose, own.stage) == ("work", "submitted"):
                    own.stage = "returned" if project.may_work(who) else "expired"
                    own.review, own.changes = "send_back", own.changes + 1
            trace.voters, trace.decision = set(), None
            trace.voided = {who: (voiding, False) for who, (voiding, _) in trace.voided.items()}


def clients_see_only_released_work(machine):
    for project in machine.projects:
        seen = traces_of(machine.members[CLIENT], machine.rows[project.slug])
        released = project.batch if project.is_released else []
        assert {row.pk for row in seen.only("pk")} == {trace.pk for trace in released}, project
