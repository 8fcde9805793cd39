"""Flagging careless labelers, voiding their votes, and undoing that."""

import json
from datetime import timedelta
from unittest.mock import patch

from django.utils import timezone

from annotations.models import Assignment, GoldResult, Trace, Voiding, WorkTime
from annotations.work.queue import NoWork
from jobs import runner
from prmplatform.people.services.members import change_member
from tenants.models import Notice
from tests.exports.helpers import pull, say
from tests.quality.helpers import RIGHT, WRONG, configure, known
from tests.world import first_error

P = "projects/p/"


def void_path(member):
    return f"{P}quality/labelers/{member.pk}/void/"


def statuses(world):
    with world.tenant():
        work = Trace.objects.filter(purpose="work").order_by("pk")
        return list(work.values_list("status", flat=True))


def withdrawn(export):
    return [(row["trace_id"], row["reason"]) for row in export.json("manifest.json")["withdrawn"]]


def test_the_votes_of_someone_who_left_are_recalled_from_a_date_and_restored(world):
    project, api, gone = world.project(traces=4), world.api(world.lead), world.labeler
    with patch.object(timezone, "now", return_value=timezone.now() - timedelta(days=3)):
        world.label(project, gone, WRONG)
    too_early = pull(api, "prm")
    for _ in range(3):
        world.label(project, gone, WRONG)
    say(world, project, "t3", world.reviewer, RIGHT, kind="adjudication")
    with world.tenant():
        change_member(world.owner, gone, is_active=False)
        paid = list(WorkTime.objects.order_by("pk").values())
    final, own = pull(api, "prm"), pull(api, "prm", labels=gone.user.email)
    pull(api, "prm", trace_id=["t0", "t3"])  # an earlier vote, and a decision
    pull(api, "prm", since=final.id)  # nothing new
    since = {"since": str(timezone.localdate() - timedelta(days=1))}

    reach = {"votes": 3, "undecided": 2, "final_labels": 2, "decided": 1, "set_aside": 0}
    assert api.get(void_path(gone), since).json() == reach | {"released": 0}
    done = api.result(api.post(void_path(gone), since))
    assert done == {"id": done["id"], "voided": 3, "reopened": 2, "exports": [final.id, own.id]}
    assert too_early.id not in done["exports"]
    assert statuses(world) == ["final", "open", "open", "final"]
    assert api.result(api.post(void_path(gone), since))["voided"] == 0
    assert withdrawn(pull(api, "prm", since=final.id)) == [("t1", "withdrawn"), ("t2", "withdrawn")]
    assert len(withdrawn(pull(api, "prm", labels=gone.user.email, since=own.id))) == 3

    world.label(project, world.labeler2, RIGHT)
    undo = f"{P}quality/voidings/{done['id']}/undo/"
    assert api.result(api.post(undo))["restored"] == 3
    assert statuses(world) == ["final", "disputed", "final", "final"]
    assert api.post(undo).status_code == 409
    assert api.get(f"{P}quality/voidings/").json()["results"][1]["undone_at"]
    with world.tenant():
        assert list(WorkTime.objects.filter(member=gone).order_by("pk").values()) == paid
    for bad in ("2999-01-01", "yesterday"):
        assert api.post(void_path(gone), {"since": bad}).status_code == 400
    assert api.post(void_path(world.stranger)).status_code == 404


def test_voided_work_cannot_be_revised_reviewed_or_told_from_gold(world):
    project, api, labeler = world.project(traces=2), world.api(world.lead), world.labeler
    configure(world, project, review_rate=1)
    work = world.label(project, labeler, WRONG)
    known(world, project, "gold")
    configure(world, project, gold_rate=1)
    gold = world.label(project, labeler, WRONG)
    line = {"id": "t1", "source": labeler.user.email, "kind": "human", "annotations": WRONG}
    api.result(api.upload(f"{P}label-imports/", json.dumps(line).encode()))
    [review] = api.get(f"{P}reviews/").json()["results"]

    done = api.result(api.post(void_path(labeler)))
    assert (done["voided"], done["reopened"], gold.purpose) == (2, 2, "gold")
    theirs = world.api(labeler)
    for assignment in (work, gold):
        path = f"{P}assignments/{assignment.pk}/"
        assert theirs.get(path).json()["state"] == "voided"
        assert theirs.post(f"{path}submit/", {"annotations": RIGHT}).status_code == 409
        assert theirs.post(f"{path}submit/", {"annotations": WRONG}).json()["late"]
    assert world.take(project, labeler) == NoWork.EMPTY
    assert api.get(f"{P}reviews/").json()["results"] == []
    assert api.post(f"{P}reviews/{review['id']}/accept/").status_code == 409
    with world.tenant():
        assert GoldResult.objects.count() == 1 and not Notice.objects.filter(member=labeler)

    api.result(api.post(f"{P}quality/voidings/{done['id']}/undo/"))
    assert api.post(f"{P}reviews/{review['id']}/accept/").status_code == 200
    with world.tenant():
        assert not Assignment.objects.get(pk=gold.pk).annotation.counts


def test_voiding_twice_makes_one_voiding(world, monkeypatch):
    world.label(world.project(traces=1), world.labeler, WRONG)
    with monkeypatch.context() as no_worker:
        no_worker.setattr("jobs.services._wake", lambda job: None)
        [job] = {world.api(world.lead).post(void_path(world.labeler)).json()["id"] for _ in "12"}
    runner.run(world.org.pk, job)
    page = f"/o/acme/p/p/quality/labelers/{world.labeler.pk}/void/"
    stale = world.browser(world.lead).post(page, {"reason": "Careless"})
    assert "No votes to void" in stale.text
    with world.tenant():
        assert Voiding.objects.get().voided == 1


def test_a_pair_that_calls_everything_correct_is_flagged_and_voided_on_the_pages(world):
    project, lead = world.project(traces=12, overlap=2), world.browser(world.lead)
    for number in range(12):
        say(world, project, f"t{number}", "judge", first_error(number % 3), kind="model")
        for who in (world.labeler, world.labeler2):
            say(world, project, f"t{number}", who, first_error(None))
    api, home = world.api(world.lead), "/o/acme/p/p/"
    agreement = api.result(api.post(f"{P}reports/", {"kind": "agreement"}))
    assert (agreement["percent_agreement"], agreement["pairs"][0]["caution"]) == (1, "one_label")
    assert "agree without reading" in lead.get(f"{home}reports/{agreement['report']}/").text

    shown = lead.post(f"{home}quality/bad-work/", follow=True)
    assert shown.text.count("another label on 0 of 12 traces. The judges did on 100.0%") == 2
    report, [finding] = shown.context["report"], shown.context["flagged"][0].findings
    assert lead.get(f"{home}reports/{report.pk}/traces/?{finding.query}").context["total"] == 12

    export, page = pull(api, "prm"), f"{home}quality/labelers/{world.labeler.pk}/void/"
    assert "Void 12 votes" in lead.get(page).text
    assert "No votes to void" in lead.get(page, {"since": "2999-01-01"}).text
    assert "Enter a valid date" in lead.post(page, {"since": "soon"}).text
    shown = lead.post(page, {"pause": "on", "tell": "on"}, follow=True)
    assert f"Export {export.id}" in shown.text and statuses(world) == ["open"] * 12
    assert world.take(project, world.labeler) == NoWork.PAUSED
    with world.tenant():
        assert Notice.objects.get(member=world.labeler).kind == "voided"
    assert "Undone" in lead.post(shown.request["PATH_INFO"], follow=True).text
    assert statuses(world) == ["final"] * 12


def test_an_imported_source_that_is_no_member_is_voided_and_restored(world):
    project, api, lead = world.project(traces=2), world.api(world.lead), world.browser(world.lead)
    for id, source in (("t0", "<b>Other vendor"), ("t1", world.labeler.user.email.upper())):
        line = {"id": id, "source": source, "kind": "human", "annotations": WRONG}
        api.result(api.upload(f"{P}label-imports/", json.dumps(line).encode()))
    export, home = pull(api, "prm"), "/o/acme/p/p/quality/"
    [source] = api.get(f"{P}quality/sources/").json()["results"]
    path = f"sources/{source['id']}/void/"
    assert path in lead.get(f"{home}sources/").text
    assert api.get(f"{P}quality/{path}").json()["votes"] == 1
    assert api.post(f"{P}quality/{path}", {"pause": True}).status_code == 400

    done = api.result(api.post(f"{P}quality/{path}"))
    assert (done["voided"], done["exports"], statuses(world)) == (1, [export.id], ["open", "final"])
    [listed] = api.get(f"{P}quality/voidings/").json()["results"]
    assert (listed["member"], listed["email"], listed["name"]) == (None, None, "<b>Other vendor")
    assert api.result(api.post(f"{P}quality/voidings/{done['id']}/undo/"))["restored"] == 1
    shown = lead.post(home + path, {"reason": "Careless"}, follow=True).text
    assert "&lt;b&gt;Other vendor" in shown and "<b>Other" not in shown
    assert world.take(project, world.labeler2).trace.external_id == "t0"
