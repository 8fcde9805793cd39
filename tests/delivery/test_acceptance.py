import json
from datetime import timedelta

import pytest
from django.utils import timezone

from annotations.models import Assignment, Gate, Review, Rules
from annotations.rules import rules_of
from annotations.samples.rates import error_rate
from annotations.work import decisions, labeler_status
from delivery.models import Comments
from exports.models import Export
from exports.services import expire_exports
from jobs import runner
from prmplatform.projects.erase import erase_project
from tenants.models import ProjectAccess
from tests.delivery.order import P, listen, notices
from tests.world import first_error


def test_only_a_finished_batch_is_released_and_then_its_traces_are_fixed(order):
    def move(pk, batch):
        body = {"action": "batch", "traces": [pk], "batch": batch}
        return order.lead.post(f"{P}traces/bulk/", body).json()["changed"]

    assert move(order.pks[5], order.batch.pk)
    assert "1 trace has no final label" in order.do(order.lead, "release", 409)["detail"]
    assert move(order.pks[5], None)
    order.do(order.client, "accept", 404)

    first = order.do(order.lead, "release", threshold=0.05)
    assert (first["state"], first["release"]["audit"]["sample_size"]) == ("released", 4)
    assert order.do(order.lead, "release") == first
    order.do(order.lead, "release", 409, threshold=0.5)
    assert not move(order.pks[5], order.batch.pk) and not move(order.pks[0], None)
    assert order.lead.send("DELETE", order.path).status_code == 409
    assert notices(order.world.client) == ["batch_released"]

    assert order.do(order.lead, "withdraw")["state"] == "withdrawn"
    assert move(order.pks[0], None)
    again = order.do(order.lead, "release")["release"]
    assert (again["number"], again["threshold"], again["audit"]["traces"]) == (2, 0.05, 3)
    order.do(order.client, "accept", 409, release=1)


def test_the_error_rate_is_of_the_random_sample_alone(order):
    order.do(order.lead, "release", sample_size=2, threshold=0.3)
    one, two = order.sample()
    outside = next(pk for pk in order.pks if pk not in (one, two))
    order.audit(outside, step_comments={"0": "", "1": "", "2": ""})
    assert order.figures()["error_rate"] is None

    order.audit(one, step_comments={"1": "It is sound."})
    assert order.figures()["verdict"] is None
    order.audit(two)
    figures = order.figures()
    assert figures["error_rate"] == error_rate([1, 0], [3, 3], population=4)
    assert (figures["wrong_steps"], figures["steps"], figures["verdict"]) == (1, 6, "unclear")

    order.audit(one, 409, edition=0)
    order.audit(one, 409, revision=0)
    assert "step_comments.3" in order.audit(one, 400, step_comments={"3": "?"})["errors"]
    order.audit(order.pks[4], 404)
    assert order.figures() == figures

    assert order.client.send("PUT", f"{order.path}audit/", {"sample_size": 4}).status_code == 200
    assert order.sample()[:2] == [one, two]
    for pk in order.sample()[2:]:
        order.audit(pk)
    assert order.figures()["verdict"] == "within"
    order.audit(two, step_comments={"0": "", "1": "", "2": ""})
    assert order.figures()["verdict"] == "above"

    remove = {"action": "remove", "traces": [one], "with_labels": True}
    assert "deletes 1 trace of a released" in order.lead.post(f"{P}traces/bulk/", remove).text
    order.lead.post(f"{P}traces/bulk/", remove | {"reopen_released": True})
    assert order.figures()["error_rate"]["value"] == pytest.approx(4 / 12)
    assert Comments.objects.get().trace_id == two


def test_rejected_traces_return_to_their_labelers_with_the_comments(order):
    world, (t0, t1, t2, *_rest) = order.world, order.pks
    sent = listen(order, "batch.rejected")
    decisions.adjudicate(rules_of(order.project), world.reviewer, t1, first_error(2))
    order.do(order.lead, "release")
    order.audit(t0, step_comments={"1": "This step is sound."})
    order.audit(t2)
    order.do(order.client, "reject", 400, reason=" ")
    order.do(
        order.client, "reject", 400, reason="No", traces=[{"pk": order.pks[4], "comment": "x"}]
    )
    order.do(order.client, "reject", 400, reason="No", traces=[{"pk": t1}])

    body = {"reason": "Between us and the lead", "traces": [{"pk": t1, "comment": "Too late."}]}
    done = order.do(order.client, "reject", **body)
    assert (done["state"], done["release"]["audit"]["audited"]) == ("rejected", 2)
    order.do(order.client, "reject", 409, **body)
    order.do(order.client, "accept", 409)
    statuses = [world.trace(order.project, f"t{i}").status for i in range(4)]
    assert statuses == ["open", "open", "final", "final"]
    labeler = world.api(world.labeler)
    rework = labeler.get(f"{P}rework/").json()["results"]
    assert [(r["from_client"], r["comment"], r["step_comments"]) for r in rework] == [
        (True, "", {"1": "This step is sound."}),
        (True, "Too late.", {}),
    ]
    page = world.browser(world.labeler).get("/o/acme/p/p/label/", follow=True).text
    assert "The client rejected" in page and "This step is sound." in page
    assert "Between us" not in page + json.dumps([rework, sent()])
    assert world.api(world.labeler2).get(f"{P}rework/").json()["results"] == []
    assert (notices(world.labeler)[-1], notices(world.lead)) == ("rework", ["batch_rejected"])
    assert [message["rework"] for message in sent()] == [2]
    findings = order.lead.get(f"{order.path}releases/1/findings/").json()["results"]
    assert [finding["pk"] for finding in findings] == [t0, t1]

    order.do(order.lead, "release", 409)
    redone = [world.label(order.project, world.labeler, first_error(None)) for _ in range(2)]
    assert [assignment.trace_id for assignment in redone] == [t0, t1]
    assert Review.objects.filter(decision="pending").count() == 2
    assert order.do(order.lead, "release")["release"]["audit"]["audited"] == 0


def test_the_rework_of_someone_who_is_paused_goes_to_the_queue(order):
    world = order.world
    order.do(order.lead, "release")
    labeler_status.pause(world.lead, rules_of(order.project), world.labeler)
    order.do(order.client, "reject", reason="No", traces=[{"pk": order.pks[2], "comment": "Wrong"}])
    assert world.take(order.project, world.labeler2).trace_id == order.pks[2]
    assert "rework" not in notices(world.labeler)


def test_whoever_takes_a_rejected_trace_over_reads_the_clients_comments(order):
    world, pk, rules = order.world, order.pks[2], rules_of(order.project)
    order.do(order.lead, "release")
    labeler_status.pause(world.lead, rules, world.labeler)
    said = {"comment": "Too early", "step_comments": {"1": "This step is sound."}}
    order.do(order.client, "reject", reason="Between us", traces=[{"pk": pk} | said])

    api, browser = world.api(world.labeler2), world.browser(world.labeler2)
    taken = api.post(f"{P}queue/next/").json()
    page = browser.get("/o/acme/p/p/label/", follow=True).text
    assert taken["client_comments"] == said
    assert "Too early" in page and "This step is sound." in page
    assert "Between us" not in page and "labeler@acme.test" not in page

    path = f"{P}assignments/{taken['id']}/"
    Assignment.objects.filter(pk=taken["id"]).update(purpose="gold")
    assert api.get(path).json()["client_comments"] is None
    Assignment.objects.filter(pk=taken["id"]).update(purpose="work")
    api.post(f"{path}submit/", {"annotations": first_error(2)})
    order.do(order.lead, "release")
    assert api.get(path).json()["client_comments"] is None


def test_a_batch_behind_a_reached_target_says_how_to_deliver_it(order):
    order.batch.traces.add(order.project.traces.get(pk=order.pks[5]))
    Rules.objects.update(gate=Gate.REACHED)
    why = order.do(order.lead, "release", 409)["detail"]
    assert why.startswith("1 trace has no final label. The accuracy target is reached")
    assert "certified export" in why
    assert "/?certified" in order.world.browser(order.world.lead).get(order.page).text


def test_acceptance_freezes_files_that_stay_and_tells_the_webhook(order, settings, monkeypatch):
    world = order.world
    sent = listen(order, "batch.accepted")
    order.do(order.lead, "release", threshold=0.1)
    for pk in order.sample():
        order.audit(pk)
    with monkeypatch.context() as no_worker:
        no_worker.setattr("jobs.services._wake", lambda job: None)
        release = order.do(order.client, "accept")["release"]
    decisions.adjudicate(rules_of(order.project), world.lead, order.pks[0], first_error(0))
    order.client.post(f"jobs/{release['report']}/cancel/")
    runner.run(world.org.pk, release["export"])

    [message] = sent()
    assert (message["batch"]["traces"], message["audit"]["verdict"]) == (4, "within")
    export = order.client.get(message["export"]["url"]).json()
    rows = b"".join(order.client.get(export["files"][0]["url"]).streaming_content).splitlines()
    errors = [json.loads(row)["annotations"]["process_reward"]["first_error_step"] for row in rows]
    assert errors == [1] * 4 and export["expires_at"] is None

    again = order.do(order.client, "accept")["release"]
    assert again["export"] == release["export"] and len(sent()) == 1
    report = f"{P}reports/{again['report']}/"
    assert order.client.get(report).json()["result"]["audit"] == release["audit"]
    assert "The audit before acceptance" in order.client.get(f"{report}html/").text
    for action, who in (("release", order.lead), ("withdraw", order.lead)):
        order.do(who, action, 409)
    order.do(order.client, "reject", 409, reason="Too late")
    for path in (report, f"{P}exports/{export['id']}/"):
        assert order.lead.send("DELETE", path).status_code == 409
    settings.PRM_EXPORT_FILE_DAYS = 1
    Export.objects.update(built_at=timezone.now() - timedelta(days=2))
    expire_exports()
    assert Export.objects.get().folder

    runner.run(world.org.pk, erase_project(world.owner, order.project, "p").pk)
    assert not Export.objects.exists() and not order.batch.releases.exists()


def test_a_batch_with_a_reopened_trace_waits_for_it(order):
    rules, lead, pk = rules_of(order.project), order.world.lead, order.pks[5]
    order.batch.traces.add(order.project.traces.get(pk=pk))
    decisions.adjudicate(rules, lead, pk, first_error(0))
    order.do(order.lead, "release")
    decisions.reopen(rules, lead, pk)
    assert "1 trace has been reopened" in order.do(order.client, "accept", 409)["detail"]
    order.audit(pk, 409)


def test_a_release_says_so_if_there_is_no_client_to_audit_it(order):
    ProjectAccess.objects.filter(member__role="client").delete()
    terms = {"sample_size": 4, "format": "annotations"}
    shown = order.world.browser(order.world.lead).post(f"{order.page}release/", terms, follow=True)
    assert "Released, but this project has no client" in shown.text
