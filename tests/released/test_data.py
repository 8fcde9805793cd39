"""A data folder and a backup that the release wrote open whole, and the work in them goes on."""

import re
from datetime import timedelta
from urllib.parse import urlsplit

from django.core.files.uploadedfile import SimpleUploadedFile
from django.http import HttpResponse
from django.test import Client, TestCase
from django.utils import timezone
from standardwebhooks import Webhook

from annotations.models import Annotation
from jobs.models import Job
from jobs.runner import run
from judges.models import Reply
from prmplatform.tasks import sweep
from tenants.models import Organization
from tenants.rls import tenant
from tests.formats.files import PNG
from tests.loopback import serving
from tests.released.changes import CORRECTED, MOVED_ROWS
from tests.released.fixture import PASSWORD, answer_of
from tests.world import rated

ACME = "/api/v1/orgs/acme/"
SUPPORT = f"{ACME}projects/support/"
ANSWER = {"annotations": rated("correct", "correct", "correct", outcome="success")}


def differences(old, new, place):
    """What `new` lacks or has changed. It may have more fields."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            yield from differences(value, new.get(key, "(missing)"), f"{place}.{key}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from differences(*pair, f"{place}[{index}]")
    elif isinstance(old, list) and isinstance(new, list):
        yield f"{place}: {len(old)} items are now {len(new)}: {new!r:.200}"
    elif old != new:
        yield f"{place}: {old!r:.200} is now {new!r:.200}"


def post(client, path, body=None):
    response = client.post(path, body or {}, "application/json")
    assert response.status_code in (200, 201, 202), (path, response.content)
    return response.json()


def result(client, job):
    job = client.get(f"{ACME}jobs/{job['id']}/").json()
    assert job["state"] == "succeeded", job
    return job["result"]


def statuses(client, project):
    return {row["id"]: row["status"] for row in client.get(f"{project}traces/").json()["results"]}


def finish_the_jobs_of_migrations(recorded):
    """They are removed afterwards, since the release's list of jobs cannot have them."""
    for org in Organization.objects.values_list("pk", flat=True):
        with tenant(org):
            added = Job.objects.filter(pk__gt=recorded.queued_job["id"])
            for job in added.order_by("pk"):
                run(org, job.pk)
            assert not added.exclude(state="succeeded").values("kind", "error")
            added.delete()


def test_no_table_loses_a_row(upgraded, recorded, db):
    short = {name for name, count in recorded.rows.items() if upgraded.rows.get(name, 0) < count}
    assert short == MOVED_ROWS.keys()


def test_everyone_gets_the_answers_and_files_that_the_release_gave(caller, recorded, back_then):
    finish_the_jobs_of_migrations(recorded)
    found = []
    for email, answers in recorded.answers.items():
        client = caller(email)
        for address, old in answers.items():
            found += differences(old, answer_of(client.get(address)), f"{email} {address}")
    wrong = [line for line in found if not any(re.search(known, line) for known in CORRECTED)]
    assert not wrong, "Mend these, or explain them in changes.py:\n" + "\n".join(wrong)
    assert caller("lead@acme.test").get(ACME + recorded.image).getvalue() == PNG


def test_passwords_sessions_invitations_and_the_limits_of_tokens_hold(caller, recorded, back_then):
    newly, still = Client(), Client()
    newly.post("/accounts/login/", {"login": "owner@acme.test", "password": PASSWORD})
    still.cookies["sessionid"] = recorded.session
    for browser in (newly, still):
        assert browser.get("/o/acme/p/support/").status_code == 200
    assert "new@acme.test" in Client().get(urlsplit(recorded.invitation).path, follow=True).text
    limited = Client(headers={"Authorization": f"Bearer {recorded.limited_token}"})
    assert limited.get(SUPPORT).status_code == 200
    assert limited.post(f"{SUPPORT}queue/next/").status_code == 403
    assert limited.get(f"{ACME}projects/maths/").status_code == 404
    assert caller("owner@other.test").get(SUPPORT).status_code == 404


def test_a_judges_old_replies_keep_their_answers(upgraded, db):
    with tenant(Organization.objects.get(slug="acme").pk):
        kept = dict(Reply.objects.values_list("revision_pk", "answer"))
        labels = Annotation.objects.filter(source__name="simulated")
        assert kept and kept == dict(labels.values_list("current", "current__content"))


def test_a_webhook_signs_with_its_old_secret(caller, recorded, settings):
    owner, hook, got = caller("owner@acme.test"), f"{ACME}webhooks/{recorded.webhook['id']}/", []

    def receive(request):
        got.append((request.body, dict(request.headers)))
        return HttpResponse()

    with serving(receive) as url:
        settings.PRM_OUTBOUND_HOSTS = [url.removeprefix("http://")]
        assert owner.patch(hook, {"url": url}, "application/json").status_code == 200
        post(owner, f"{hook}test/")
    assert Webhook(recorded.webhook["secret"]).verify(*got[0])["type"] == "webhook.test"


def test_open_work_can_be_finished(caller, recorded, back_then):
    lead, reviewer = caller("lead@acme.test"), caller("reviewer@acme.test")
    drafter, corrected = caller("labeler3@acme.test"), caller("labeler1@acme.test")
    assert post(drafter, f"{SUPPORT}queue/next/")["draft"] == rated("neutral")
    post(drafter, f"{ACME}{recorded.draft}submit/", ANSWER)
    rework = post(corrected, f"{SUPPORT}queue/next/")
    assert rework["trace"]["id"] == "returned"
    post(corrected, f"{SUPPORT}assignments/{rework['id']}/submit/", ANSWER)

    (held,) = lead.get(f"{SUPPORT}traces/", {"id": "held"}).json()["results"]
    decision = f"{SUPPORT}traces/{held['pk']}/adjudication/"
    assert lead.post(decision, ANSWER, "application/json").status_code == 409
    post(reviewer, decision, ANSWER)
    post(reviewer, f"{SUPPORT}reviews/{post(reviewer, f'{SUPPORT}reviews/next/')['id']}/accept/")
    assert statuses(lead, SUPPORT) == {
        **dict.fromkeys(["accepted", "corrected", "returned", "decided", "held"], "final"),
        **{"disputed": "disputed", "half": "disputed", "free": "open"},
    }
    paused = caller("labeler3@acme.test").post(f"{ACME}projects/maths/queue/next/")
    assert paused["PRM-No-Work"] == "paused"


def test_waiting_jobs_run_and_the_dispute_that_a_rename_hid_is_back(
    caller, recorded, settings, monkeypatch
):
    settings.PRM_EXPORT_FILE_DAYS = 0  # Deleting a file is not rolled back with the test.
    later = timezone.now() + timedelta(minutes=10)
    monkeypatch.setattr(timezone, "now", lambda: later)
    with TestCase.captureOnCommitCallbacks(execute=True):
        sweep()
    lead = caller("lead@acme.test")
    assert statuses(lead, f"{ACME}projects/renamed/") == {"split": "disputed", "agreed": "final"}
    (agreed,) = lead.get(f"{ACME}projects/renamed/traces/", {"id": "agreed"}).json()["results"]
    answers = lead.get(f"{ACME}projects/renamed/traces/{agreed['pk']}/").json()["annotations"]
    (final,) = (answer["annotations"] for answer in answers if answer["final"])
    assert {"label": "failure"} in final.values()
    files = result(lead, recorded.queued_job)["files"]
    assert {file["name"]: file["rows"] for file in files}["prm_training_data.jsonl"] == 3


def test_an_annotations_export_of_the_release_moves_its_project(caller):
    lead, copy = caller("lead@acme.test"), f"{ACME}projects/copy/"
    exports = lead.get(f"{SUPPORT}exports/").json()["results"]
    (export,) = (export for export in exports if export["format"] == "annotations")
    (file,) = (file for file in export["files"] if file["name"] == "annotations.jsonl")
    upload = SimpleUploadedFile(file["name"], lead.get(urlsplit(file["url"]).path).getvalue())
    project = {"slug": "copy", "name": "Copy", "preset": "ternary", "overlap": 2}
    post(lead, f"{ACME}projects/", project)
    assert result(lead, lead.post(f"{copy}imports/", {"file": upload}).json())["rejected"] == 0
    assert statuses(lead, copy) == statuses(lead, SUPPORT)
