"""Two organizations and everyone in them, for every test that needs a database."""

import json

from django.contrib.auth.hashers import make_password
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client, TestCase

from annotations.models import Trace
from annotations.rules import rules_of
from annotations.traces.store import store_traces
from annotations.work.queue import next_assignment
from annotations.work.submit import submit
from prmplatform.people.services.accounts import add_member
from prmplatform.projects.services import create_project
from tenants.models import Membership, Organization, ProjectAccess, User
from tenants.rls import tenant
from tenants.tokens import create_token
from traceformats.reading import read_record

PASSWORD = "a long test password"
ROLES = ("owner", "lead", "reviewer", "labeler", "client")


def plain(id, steps=3, **fields):
    """A record in the plain format."""
    made = [
        {"thought": f"Think {i}.", "action": f"look(page={i})", "observation": f"Page {i}."}
        for i in range(steps)
    ]
    return {"id": id, "task_description": f"Task {id}", "steps": made, **fields}


def first_error(step):
    return {"process_reward": {"first_error_step": step}}


def rated(*labels, outcome=None):
    """An answer for the `per_step` preset or, with an outcome, for `ternary`."""
    details = {str(i): {"label": label} for i, label in enumerate(labels) if label}
    answer = {"process_reward": {"step_details": details}}
    return answer | ({"outcome": {"label": outcome}} if outcome else {})


class Browser(Client):
    """Django's test client, which also runs the jobs that a request starts."""

    def request(self, **request):
        with TestCase.captureOnCommitCallbacks(execute=True):
            return super().request(**request)


class Api:
    """A token's calls. Paths are relative to the organization, such as "projects/p/traces/"."""

    def __init__(self, member, **limits):
        self.token = create_token(member, "test", **limits)[1]
        self.base = f"/api/v1/orgs/{member.org.slug}/"
        self.client = Browser(headers={"Authorization": f"Bearer {self.token}"})

    def url(self, path):
        return path if path.startswith(("/", "http")) else self.base + path

    def get(self, path, query=None, **options):
        return self.client.get(self.url(path), query, **options)

    def send(self, method, path, body=None, **options):
        data = json.dumps({} if body is None else body)
        return self.client.generic(method, self.url(path), data, "application/json", **options)

    def post(self, path, body=None, **options):
        return self.send("POST", path, body, **options)

    def upload(self, path, content, name="file.jsonl", **fields):
        return self.client.post(
            self.url(path), {"file": SimpleUploadedFile(name, content), **fields}
        )

    def result(self, accepted):
        """The result of the job that a 202 announced."""
        assert accepted.status_code == 202, accepted.content
        job = self.get(accepted.json()["url"]).json()
        assert job["state"] == "succeeded", job
        return job["result"]


class World:
    """`acme` has one member per role, `labeler2`, and `outsider`: a lead who is in no project.

    `stranger` owns another organization.
    """

    def __init__(self):
        # Not through `add_member`, whose hundred queries would be a tenth of the tests' time.
        self.org, other = Organization.objects.bulk_create(
            Organization(slug=slug, name=slug) for slug in ("acme", "other")
        )
        roles = {role: role for role in ROLES} | {"labeler2": "labeler", "outsider": "lead"}
        people = {name: (f"{name}@acme.test", self.org, role) for name, role in roles.items()}
        people["stranger"] = ("owner@other.test", other, "owner")
        members = [
            Membership(user=User(email=email, password=make_password(PASSWORD)), org=org, role=role)
            for email, org, role in people.values()
        ]
        User.objects.bulk_create(member.user for member in members)
        vars(self).update(zip(people, Membership.objects.bulk_create(members), strict=True))
        self.team = members[:-2]

    def tenant(self):
        return tenant(self.org.pk)

    def person(self, name, role="labeler", project=None):
        """A member who is in `project`, and in every project made from now on."""
        member = add_member(f"{name}@acme.test", "acme", role, PASSWORD)
        self.team.append(member)
        if project:
            with self.tenant():
                ProjectAccess.objects.create(project=project, member=member)
        return member

    def project(self, preset="first_error", slug="p", *, config=None, traces=0, **rules):
        """`traces` is a list of records, or a number of plain ones named t0, t1 and so on."""
        emails = [member.user.email for member in self.team]
        schemes = {"config": config} if config else {"preset": preset}
        with self.tenant():
            project = create_project(
                self.lead, slug, slug.title(), members=emails, **schemes, **rules
            )
        self.add(
            project, [plain(f"t{i}") for i in range(traces)] if type(traces) is int else traces
        )
        return project

    def add(self, project, records):
        with self.tenant():
            stored = store_traces(rules_of(project), [read_record(r) for r in records])
        assert not stored.problems, stored.problems

    def trace(self, project, id="t0"):
        with self.tenant():
            return Trace.objects.select_related("body").get(project=project, external_id=id)

    def take(self, project, member):
        with self.tenant():
            return next_assignment(rules_of(project), member)

    def label(self, project, member, answers):
        """Take the next trace and submit `answers`; returns the assignment."""
        with self.tenant():
            rules = rules_of(project)
            return submit(rules, member, next_assignment(rules, member).pk, answers).assignment

    def api(self, member, **limits):
        return Api(member, **limits)

    def browser(self, member):
        client = Browser()
        client.force_login(member.user)
        return client
