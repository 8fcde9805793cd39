"""What every move needs: a real organization, its model, a clock, and a way to make a request."""

import json
import random
from collections import Counter
from datetime import timedelta
from unittest.mock import patch
from uuid import uuid4

from django.core.exceptions import PermissionDenied
from django.core.files.base import ContentFile
from django.http import Http404
from django.utils import timezone
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine

from annotations.quality_settings import change_settings
from annotations.rules import rules_of
from prmplatform.people.services.accounts import add_member
from prmplatform.projects.services import create_project
from tenants.admission import acting_as, after_rollback
from tenants.errors import Refused
from tests.work.machine.model import DAY, LABELERS, LEAD, REVIEWER, Answer, Claim, Project, Rules
from tests.work.machine.wording import Wording
from tests.world import PASSWORD

ROLES = {LEAD: "owner", REVIEWER: "reviewer"} | dict.fromkeys(LABELERS, "labeler")
SPENT, EXAGGERATED = 7, 10 * DAY

# Few, so that people often agree.
SAID = [
    Answer("good", "bad", "failure"),
    Answer("good", "bad", "success"),
    Answer("bad", "bad", "failure"),
    Answer("good", None, "failure"),
    Answer("good", "neutral", "success"),
]
ANSWERS = st.sampled_from(SAID)
SECONDS = st.sampled_from([SPENT, EXAGGERATED, 0])
PROJECTS = st.runner().flatmap(lambda machine: st.sampled_from(machine.projects))


def one_of(candidates):
    """A strategy for one of `candidates(machine)`."""
    return st.runner().flatmap(lambda machine: st.sampled_from(candidates(machine)))


def lines(records):
    return ContentFile("\n".join(map(json.dumps, records)).encode(), "lines.jsonl")


class Base(RuleBasedStateMachine):
    """Each run has an organization of its own, and really commits, so jobs run as they would."""

    reached = Counter()  # over all runs

    def __init__(self):
        super().__init__()
        self.now, start = 0, timezone.now()
        self.clock = patch.object(timezone, "now", lambda: start + timedelta(seconds=self.now))
        self.clock.start()
        # Hypothesis seeds `random`, so that a failure is likelier to come again.
        self.seeds = patch("secrets.randbits", random.getrandbits)
        self.seeds.start()
        self.org = f"org-{uuid4().hex[:12]}"
        self.members = {
            who: add_member(self.email(who), self.org, role, PASSWORD)
            for who, role in ROLES.items()
        }
        self.deactivated, self.rows = set(), {}
        self.projects = [self._project("p", "per_step"), self._project("q", "first_error")]
        self.claim, self.payments = None, {who: [] for who in ROLES}

    def teardown(self):
        self.clock.stop()
        self.seeds.stop()

    def _project(self, slug, mode):
        project = Project(slug, Rules(), [Wording(mode)], self.deactivated)
        lead, emails = self.members[LEAD], map(self.email, ROLES)
        with self.reading():
            self.rows[slug] = create_project(
                lead, slug, slug, config=project.wording.text, members=emails, **vars(project.rules)
            )
            change_settings(lead, self.rows[slug], gold_rate=0.5, review_rate=1)
        return project

    def email(self, who):
        return f"{who}@{self.org}.test"

    def reading(self):
        return acting_as(self.members[LEAD])

    def traces(self):
        return [trace for project in self.projects for trace in project.traces.values()]

    def present(self, people):
        return [who for who in people if who not in self.deactivated]

    def request(self, who, project, service, *args, allowed=True, **options):
        """Calls `service(rules, member, ...)`. Returns its result, or True; None if it refuses.

        `allowed` is what the model expects, or None where the manual leaves it open.
        """
        member = self.members[who]
        self.now += 1
        try:
            with acting_as(member):
                result = service(rules_of(self.rows[project.slug]), member, *args, **options)
        except (Refused, PermissionDenied, Http404) as refusal:
            after_rollback(member, refusal)
            assert not allowed, f"Refused: {refusal!r}"
            self.reached[f"refused as {type(refusal).__name__}"] += 1
            return None
        assert allowed is None or allowed, "This should have been refused."
        return True if result is None else result

    def as_lead(self, project, act, *, allowed=True):
        """For the services that take their arguments in another order: `act(lead, rules)`."""
        return self.request(LEAD, project, lambda rules, by: act(by, rules), allowed=allowed)

    def report(self, who, seconds, opened_at, *, is_paid):
        """Before a request that claims `seconds`. They pass, unless they are exaggerated."""
        if seconds == SPENT:
            self.now += seconds
        self.claim = Claim(who, seconds, opened_at, is_paid and seconds == SPENT)
        return seconds
