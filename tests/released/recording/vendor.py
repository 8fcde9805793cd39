"""A vendor's first days on the release. Apart from `adduser`, all of it goes through REST."""

import base64
import hashlib
import json
import os
import threading
from contextlib import contextmanager
from unittest.mock import patch

from django.core.files.uploadedfile import SimpleUploadedFile
from django.http import HttpResponse
from django.test import Client
from tenants.services.accounts import add_user

from prmplatform.tasks import sweep
from tests.formats.files import PNG, lines
from tests.judges.conftest import Model
from tests.loopback import serving
from tests.released.fixture import PASSWORD
from tests.world import first_error, plain, rated

ROLES = {name: name for name in ("owner", "lead", "reviewer", "client")}
ROLES |= {f"labeler{number}": "labeler" for number in (1, 2, 3)}
GOOD = rated("correct", "correct", "correct", outcome="success")
BAD = rated("correct", "incorrect", "incorrect", outcome="failure")
ODD_TEXT = 'Größe, 寸法, 🚢, "quotes", <b>tags</b> and a NUL: \0'
QUESTIONS = """
  - {name: tone, annotation_type: radio, labels: [polite, rude]}
  - {name: flaws, annotation_type: multiselect, labels: [slow, wordy]}
  - {name: ease, annotation_type: likert}
  - {name: remark, annotation_type: text}
"""


class Person:
    def __init__(self, email, role, clock):
        self.email, self.clock = email, clock
        org = email.split("@")[1].removesuffix(".test")
        self.token = add_user(email, org, role, PASSWORD)
        self.client = Client(headers={"Authorization": f"Bearer {self.token}"})
        self.base = f"/api/v1/orgs/{org}/"

    def call(self, method, path, **body):
        self.clock.wait(4)
        if "file" in body:
            body["file"] = SimpleUploadedFile("file.jsonl", body["file"])
            response = self.client.post(self.base + path, body)
        else:
            data = json.dumps(body)
            response = self.client.generic(method, self.base + path, data, "application/json")
        assert response.status_code < 300, (path, response.content)
        return response.json() if response.content else None

    def get(self, path):
        return self.call("GET", path)

    def post(self, path, **body):
        return self.call("POST", path, **body)

    def job(self, path, **body):
        job = self.get(f"jobs/{self.post(path, **body)['id']}/")
        assert job["state"] == "succeeded", job
        return job["result"]

    def take(self, project, id=None):
        taken = self.post(f"{project}queue/next/")
        assert id in (None, taken["trace"]["id"]), taken
        return f"{project}assignments/{taken['id']}/"

    def label(self, project, *answers):
        for answer in answers:
            assignment = self.take(project)
            self.post(f"{assignment}submit/", annotations=answer, active_seconds=3)
        return assignment


@contextmanager
def model_server():
    with Model() as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


class Vendor:
    def __init__(self, clock):
        self.clock = clock
        self.people = {n: Person(f"{n}@acme.test", role, clock) for n, role in ROLES.items()}
        self.owner, self.lead, self.reviewer, self.client, *self.labelers = self.people.values()
        self.members = {row["email"]: row["id"] for row in self.owner.get("members/")["results"]}
        self.known = {}

    def work(self):
        """Returns what the tests need to go on with this work."""
        with serving(lambda request: HttpResponse(status=204)) as receiver:
            events = ["export.ready", "batch.finished"]
            self.known["webhook"] = self.owner.post("webhooks/", url=receiver, events=events)
            for story in (self.rewriting, self.renaming, self.rating, self.qualifying):
                story()
                self.clock.wait(8 * 3600)
            self.supporting()
            self.organizing()
            sweep()
        everyone = [*self.people.values(), self.neighbour()]
        with patch("jobs.services._wake"):  # The server stops before a worker gets to it.
            self.known["queued_job"] = self.lead.post("projects/support/exports/", format="prm")
        return self.known | {"tokens": {person.email: person.token for person in everyone}}

    def project(self, slug, records, **settings):
        emails = [person.email for person in self.people.values()]
        self.lead.post("projects/", slug=slug, name=slug.title(), members=emails, **settings)
        records = [plain(record) if type(record) is str else record for record in records]
        result = self.lead.job(f"projects/{slug}/imports/", file=lines(*records))
        assert result["created"] == len(records), result
        return f"projects/{slug}/"

    def pk(self, project, id):
        return self.lead.get(f"{project}traces/?id={id}")["results"][0]["pk"]

    def set_aside(self, project, id, purpose, answer):
        pk = self.pk(project, id)
        self.lead.post(f"{project}traces/{pk}/reference/", annotations=answer, reason="Checked.")
        self.lead.post(f"{project}quality/traces/", traces=[pk], purpose=purpose)
        return pk

    def change_configuration(self, project, change):
        self.lead.call("PATCH", project, config=change(self.lead.get(project)["config"]))

    def export(self, project, *formats):
        for format in formats:
            self.lead.job(f"{project}exports/", format=format)

    def rewriting(self):
        """Edits, an image and odd text, in a project that ends archived."""
        shot = f"data:image/png;base64,{base64.b64encode(PNG).decode()}"
        web = {"id": "web", "steps": [{"action": "click", "screenshot_url": shot}]}
        odd = plain("odd", final_answer=ODD_TEXT, huge=10**30)
        project = self.project("edits", [odd, web], preset="edit")
        edit = {"step_index": 1, "field": "action", "edited_text": "look(page=7)", "reason": "Far"}
        self.labelers[0].label(project, {"corrected_trajectory": {"edits": [edit]}})
        self.export(project, "trl_dpo", "trajectory_correction")
        image = f"traces/{self.pk(project, 'web')}/images/{hashlib.sha256(PNG).hexdigest()}/"
        self.known["image"] = project + image
        self.lead.post(f"{project}archive/")

    def renaming(self):
        """The release loses the answers to a renamed question, and with them the dispute."""
        project = self.project("renamed", ["split", "agreed"], preset="ternary", overlap=2)
        self.labelers[0].label(project, GOOD, BAD)
        self.labelers[1].label(project, GOOD | {"outcome": {"label": "failure"}}, BAD)
        self.change_configuration(project, lambda text: text.replace("name: outcome", "name: end"))
        self.lead.call("PATCH", project, consensus="majority")

    def rating(self):
        """Two configurations, every kind of question, a revised answer, a flag and skips."""
        ids = ["old", "new", "broken", "unwanted", "assigned"]
        project = self.project("coding", ids, preset="per_step")
        answer = rated("correct", "unnecessary", "incorrect")
        answer["process_reward"]["step_details"]["2"] |= {"error_category": "Logic error"}
        answer["process_reward"]["step_details"]["2"] |= {"notes": ODD_TEXT}
        self.labelers[0].label(project, answer)
        self.change_configuration(project, lambda text: text.rstrip() + QUESTIONS)
        answer |= {"tone": {"label": "polite"}, "flaws": {"labels": ["slow", "wordy"]}}
        assignment = self.labelers[1].label(project, answer | {"ease": {"value": 4}})
        self.labelers[1].post(
            f"{assignment}submit/", annotations=answer | {"remark": {"text": "Hm"}}
        )
        self.labelers[2].post(f"{self.labelers[2].take(project, 'broken')}flag/", reason="Cut off.")
        for person in self.labelers:
            person.post(f"{person.take(project, 'unwanted')}skip/", reason="Not my language.")
        chosen = {"traces": [self.pk(project, "assigned")]}
        member = self.labelers[0].email
        self.lead.post(f"{project}traces/bulk/", action="assign", member=member, **chosen)
        self.export(project, "csv", "trl_prm")

    def qualifying(self):
        """Practice, a test that one person fails, gold, and a pause."""
        ids = ["practice", "test", "gold", "w0", "w1", "w2"]
        project = self.project("maths", ids, preset="first_error")
        right = first_error(1)
        practice, _, _ = (self.set_aside(project, id, id, right) for id in ids[:3])
        explanation = f"{project}quality/traces/{practice}/explanation/"
        self.lead.call("PUT", explanation, explanation="Step 2 drops a sign.")
        self.lead.call("PATCH", f"{project}quality/", require_test=True, gold_rate=0.5)
        self.labelers[0].label(project, right, right, right, first_error(None), right)
        self.labelers[1].label(project, right, first_error(0))
        self.labelers[2].label(project, first_error(2), right, first_error(0))
        paused = f"{project}quality/labelers/{self.members[self.labelers[2].email]}/"
        self.lead.call("PATCH", paused, paused=True, reason="Please read the guidelines.", cap=40)
        self.export(project, "processbench")

    def supporting(self):
        """Votes, reviews, disputes, decisions and judges, with work left open."""
        ids = ["accepted", "corrected", "returned", "decided", "held", "disputed", "half", "free"]
        project = self.project("support", ids, preset="ternary", overlap=2)
        one, two, three = self.labelers
        for text in ("Judge each step.", "Judge each step by what the agent **knew**."):
            self.lead.post(f"{project}guidelines/", text=text, note="Clearer")
        rates = f"{project}rates/"
        self.lead.post(rates, hourly="24.50", currency="EUR", since="2026-01-01")
        self.lead.post(rates, hourly="31", currency="USD", person=two.email)
        batch = self.lead.post(f"{project}batches/", name="First delivery", due="2026-02-01")
        chosen = [self.pk(project, id) for id in ids[:2]]
        self.lead.post(f"{project}traces/bulk/", action="batch", batch=batch["id"], traces=chosen)
        self.judging(project, ids)

        self.lead.call("PATCH", f"{project}quality/", review_rate=1)
        one.label(project, *[GOOD] * 3)
        self.lead.call("PATCH", f"{project}quality/", review_rate=0)
        one.label(project, *[GOOD] * 3)
        two.label(project, *[GOOD] * 3, *[BAD] * 3)
        for action, body in {
            "accept": {"comment": "Well done."},
            "correct": {"comment": "Step 2 misreads the page.", "annotations": BAD},
            "send-back": {"comment": "Look again.", "step_comments": {"1": "Is this needed?"}},
        }.items():
            review = self.reviewer.post(f"{project}reviews/next/")
            self.reviewer.post(
                f"{project}reviews/{review['id']}/{action}/", active_seconds=3, **body
            )
        self.lead.call("PATCH", f"{project}quality/", review_rate=1)
        two.label(project, BAD)
        decided = f"{project}traces/{self.pk(project, 'decided')}/adjudication/"
        self.reviewer.post(decided, annotations=BAD, reason="The page says no.", active_seconds=3)

        self.lead.job(f"{project}exports/", format="annotations", options={"names": True})
        self.client.job(f"{project}exports/", format="trl_kto")
        for kind in ("agreement", "errors", "judges"):
            self.lead.job(f"{project}reports/", kind=kind)
        self.reviewer.post(f"{project}disputes/next/")
        self.known["draft"] = three.take(project, "half")
        three.call("PUT", f"{self.known['draft']}draft/", draft=rated("neutral"), active_seconds=3)

    def judging(self, project, ids):
        labels = [{"record_id": id, "step_labels": {"0": 1, "1": 0, "2": -1}} for id in ids]
        self.lead.job(f"{project}label-imports/", file=lines(*labels), source="file", kind="model")
        with model_server() as model, patch.dict(os.environ, NO_PROXY="127.0.0.1"):
            settings = {"base_url": model.url, "model": "simulated", "api_key": "not a real key"}
            judge = self.lead.post(f"{project}judges/", name="simulated", **settings)
            self.lead.job(f"{project}judges/{judge['id']}/runs/")
        self.lead.call("PUT", f"{project}suggestions/", source="simulated", blind_share=0.5)

    def organizing(self):
        emails = [person.email for person in self.labelers[:2]]
        team = self.owner.post("teams/", name="Early shift", members=emails)
        self.owner.call("PATCH", "projects/coding/access/", teams=[team["name"]])
        self.owner.call("PATCH", "", name="Acme Labels", time_zone="Europe/Lisbon")
        invited = self.owner.post("invitations/", emails=["new@acme.test"], projects=["support"])
        self.known["invitation"] = invited["invitations"][0]["url"]
        limited = self.lead.post("tokens/", name="Reader", read_only=True, projects=["support"])
        self.known["limited_token"] = limited["token"]
        browser = Client()
        browser.post("/accounts/login/", {"login": self.lead.email, "password": PASSWORD})
        self.known["session"] = browser.cookies["sessionid"].value

    def neighbour(self):
        """Another organization, with a project of the same name."""
        owner = Person("owner@other.test", "owner", self.clock)
        owner.post("projects/", slug="support", name="Theirs", preset="first_error")
        owner.job("projects/support/imports/", file=lines(plain("theirs")))
        owner.label("projects/support/", first_error(0))
        owner.job("projects/support/exports/", format="annotations")
        return owner
