from datetime import UTC, datetime, timedelta
from unittest.mock import patch

from django.utils import timezone

from annotations.guidelines.changes import passages
from annotations.guidelines.services import publish
from annotations.rules import rules_of
from annotations.work.reviews import send_back
from jobs.models import Job
from jobs.webhooks.events import announce_job
from prmplatform.inbox.mail import start_daily_mails
from prmplatform.people.services.accounts import add_member
from tenants.inbox import notify
from tenants.models import Notice, ProjectAccess, User
from tenants.rls import tenant
from tests.quality.helpers import RIGHT, configure

P, CHANGES = "projects/p/", "/o/acme/p/p/quality/guidelines/changes/"


def inbox(api, **query):
    return [(row["project"], row["kind"]) for row in api.get("inbox/", query).json()["results"]]


def test_the_inbox_gathers_a_persons_projects_and_only_those(world):
    p, q = world.project(traces=1), world.project(slug="q")
    configure(world, p, review_rate=1)
    review = world.label(p, world.labeler, RIGHT).reviews.get()
    send_back(rules_of(p), world.reviewer, review.pk, comment="Again.")
    publish(world.lead, q, "Be fair.")
    for _ in range(2):
        failed = {"kind": "export", "state": "failed", "error": "The disk is full."}
        announce_job(Job.objects.create(project=q, created_by=world.client, **failed).pk)
    ann = world.api(world.labeler)
    assert inbox(ann) == [("q", "guidelines"), ("p", "rework")]
    assert inbox(world.api(world.labeler, project_ids=[p.pk])) == [("p", "rework")]
    assert inbox(world.api(world.client)) == [("q", "job_failed")]
    line = f"/o/acme/inbox/{Notice.objects.get(kind='job_failed').pk}/"
    assert world.browser(world.lead).get(line).status_code == 404
    assert "The disk is full." in world.browser(world.client).get(line, follow=True).text

    world.browser(world.labeler).get("/o/acme/p/p/label/")  # which shows the rework
    assert inbox(ann, unread="true") == [("q", "guidelines")]
    ProjectAccess.objects.filter(project=q, member=world.labeler).delete()
    assert inbox(ann) == [("p", "rework")]
    assert world.api(world.labeler2).post("inbox/read/", {"up_to": 2**62}).json() == {"changed": 1}


def test_changed_guidelines_hold_back_pages_and_scripts_only_on_request(world):
    project = world.project(traces=4)
    publish(world.lead, project, "# Steps\nBe fair.\nRead all.")
    pages, script = world.browser(world.labeler), world.api(world.labeler)
    held = world.take(project, world.labeler)
    publish(world.lead, project, "# Steps\nBe strict.\nRead all.", "Stricter")
    publish(world.lead, project, "# Steps\nBe strict.\nRead all.\nTwice.")

    for path in ("label/", f"assignments/{held.pk}/"):
        assert pages.get(f"/o/acme/p/p/{path}").url == CHANGES
    assert world.browser(world.reviewer).post("/o/acme/p/p/reviews/next/").url == CHANGES
    assert world.browser(world.labeler2).get("/o/acme/p/p/label/").status_code == 200  # is new
    assert "<del>fair</del><ins>strict</ins>" in pages.get(CHANGES).text
    served = script.post(f"{P}queue/next/")
    assert (served.status_code, served["PRM-Guidelines"]) == (200, "changed")

    configure(world, project, tokens_acknowledge=True)
    assert (
        script.post(f"{P}assignments/{held.pk}/submit/", {"annotations": RIGHT}).status_code == 200
    )
    assert script.post(f"{P}queue/next/")["PRM-No-Work"] == "guidelines"
    assert world.api(world.reviewer).post(f"{P}disputes/next/").status_code == 409
    stale = script.post(f"{P}guidelines/2/acknowledge/").json()
    assert (stale["acknowledged"], stale["since"]) == (False, 2)
    assert stale["passages"] == [{"heading": "Steps", "before": "", "after": "Twice.\n"}]
    assert script.post(f"{P}guidelines/3/acknowledge/").json()["acknowledged"]
    assert pages.get("/o/acme/p/p/label/").status_code == 200
    assert inbox(script, unread="true") == []
    behind = world.api(world.lead).get(f"{P}guidelines/unacknowledged/").json()["results"]
    assert [row["email"] for row in behind] == ["reviewer@acme.test"]


def test_one_changed_word_in_long_guidelines_is_one_small_passage():
    old = "".join(f"Rule {n} says this.\n" for n in range(4000))
    [found] = passages(old, old.replace("Rule 77 says this", "Rule 77 says that"))
    assert found.html == "Rule 77 says <del>this</del><ins>that</ins>.\n"


def test_pages_show_times_in_the_readers_zone_and_rest_stays_as_it_was(world):
    notify([world.labeler, world.lead], None, "answer", "Answered.", "/")
    Notice.objects.update(created_at=datetime(2027, 1, 5, 23, 30, tzinfo=UTC))
    api = world.api(world.labeler)
    assert api.send("PATCH", "me/preferences/", {"time_zone": "Mars/Base"}).status_code == 400
    api.send("PATCH", "me/preferences/", {"time_zone": "Asia/Kolkata"})
    assert "6 Jan, 05:00" in world.browser(world.labeler).get("/o/acme/inbox/").text
    assert "5 Jan, 23:30" in world.browser(world.lead).get("/o/acme/inbox/").text
    assert api.get("inbox/").json()["results"][0]["created_at"] == "2027-01-05T23:30:00Z"


def test_one_mail_a_day_lists_what_is_new_in_every_organization(world, mailoutbox):
    project, elsewhere = world.project(), add_member("labeler@acme.test", "other", "labeler")
    wish = {"time_zone": "Asia/Tokyo", "daily_email": True}
    world.api(world.labeler).send("PATCH", "me/preferences/", wish)
    notify([world.labeler, world.labeler2], project, "answer", "Q & A.", "/here/")
    with tenant(elsewhere.org_id):
        notify([elsewhere], None, "answer", "Over there.", "/there/")
    assert "1 unread in" in world.browser(world.labeler).get("/o/acme/inbox/").text
    due = User.objects.get(daily_email=True).daily_email_at
    assert (due.hour, due.minute) == (23, 0)

    def sweep(**later):
        with patch.object(timezone, "now", lambda: due + timedelta(**later)):
            start_daily_mails()
        return len(mailoutbox)

    assert sweep(minutes=-1) == 0
    with patch("prmplatform.inbox.mail.send_mail", side_effect=ConnectionRefusedError):
        assert sweep(minutes=1) == 0
    assert [sweep(minutes=2), sweep(hours=2), sweep(hours=4), sweep(hours=25)] == [0, 1, 1, 1]
    [mail] = mailoutbox
    assert (mail.to, mail.subject) == (
        ["labeler@acme.test"],
        "PRM Platform: 2 new items in your inbox",
    )
    assert all(part in mail.body for part in ("P: Q & A.", "JST", "/here/", "Over there."))
