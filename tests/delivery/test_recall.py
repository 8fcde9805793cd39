"""Voiding votes and removing a secret, in a batch that the client already has."""

import html
import json
import re

import pytest

from annotations.rules import rules_of
from annotations.work import decisions
from exports.models import Export
from jobs import runner
from jobs.models import Job
from prmplatform.projects.erase import erase_project
from tenants.models import Notice
from tests.delivery.order import P, listen, notices
from tests.world import first_error


def void_path(order):
    return f"{P}quality/labelers/{order.world.labeler.pk}/void/"


def test_an_undo_does_not_bring_back_a_vote_on_a_rejected_trace(order):
    world, lead, pk = order.world, order.lead, order.pks[0]
    order.do(lead, "release")
    voiding = lead.result(lead.post(void_path(order)))["id"]
    assert world.label(order.project, world.labeler2, first_error(1)).trace_id == pk
    order.do(order.client, "reject", reason="No", traces=[{"pk": pk, "comment": "Wrong"}])

    page = world.browser(world.lead).get(f"/o/acme/p/p/quality/voidings/{voiding}/").text
    assert "The client has rejected 1 of these traces" in page
    assert lead.result(lead.post(f"{P}quality/voidings/{voiding}/undo/"))["restored"] == 4
    assert [world.trace(order.project, id).status for id in ("t0", "t1")] == ["open", "final"]
    world.label(order.project, world.labeler2, first_error(2))
    assert world.trace(order.project, "t0").final.first_error == 2


def test_both_sides_are_told_of_labels_that_change_after_the_release(order):
    world, lead = order.world, order.lead
    client = world.browser(world.client)
    assert lead.get(void_path(order)).json()["released"] == 0
    order.do(lead, "release")
    order.audit(order.pks[0])
    assert "new final label" not in client.get(order.page).text
    decisions.adjudicate(rules_of(order.project), world.lead, order.pks[0], first_error(0))
    assert "1 audited trace has got a new final label" in client.get(order.page).text

    order.do(order.client, "accept")
    assert lead.get(void_path(order)).json()["released"] == 3
    lead.result(lead.post(void_path(order)))
    assert "3 traces have been reopened since the acceptance" in client.get(order.page).text


def test_an_accepted_export_is_built_again_without_a_removed_value(order):
    world, lead, client, value = order.world, order.lead, order.client, "violetcanyon"
    lead.post(f"{P}trace-updates/", {"traces": [{"id": "t1", "metadata": {"key": value}}]})
    order.do(lead, "release")
    first = order.do(client, "accept")["release"]["export"]
    decisions.adjudicate(rules_of(order.project), world.lead, order.pks[0], first_error(0))
    removal = lead.result(lead.post(f"{P}removals/", {"value": value}))
    assert removal["exports"] == [first]
    assert "Build the missing files" in world.browser(world.client).get(order.page).text

    second = order.do(client, "accept")["release"]["export"]
    assert first != second == order.do(client, "accept")["release"]["export"]
    [file, *_rest] = client.get(f"{P}exports/{second}/").json()["files"]
    text = b"".join(client.get(file["url"]).streaming_content).decode()
    labels = [json.loads(row)["annotations"]["process_reward"] for row in text.splitlines()]
    assert [label["first_error_step"] for label in labels] == [1] * 4
    assert value not in text and removal["placeholder"] in text


def accept(order):
    order.do(order.lead, "release")
    return order.do(order.client, "accept")["release"]["export"]


def test_the_client_is_told_when_a_removal_stops_their_export(order):
    world, lead, sent = order.world, order.lead, listen(order, "batch.export_deleted")
    lead.post(f"{P}trace-updates/", {"traces": [{"id": "t1", "metadata": {"k": "violetcanyon"}}]})
    export = accept(order)
    Export.objects.filter(pk=export).update(folder="", built_at=None)
    Job.objects.filter(pk=export).update(state="running")
    removal = lead.result(lead.post(f"{P}removals/", {"value": "violetcanyon"}))
    assert (
        removal["cancelled_exports"] == [message["export"]["id"] for message in sent()] == [export]
    )
    assert "stopped before it was ready" in Notice.objects.filter(member=world.client).last().text
    assert "Build the missing files" in world.browser(world.client).get(order.page).text


def test_the_client_is_told_of_voided_labels_and_not_whose_they_were(order, monkeypatch):
    world, lead = order.world, order.lead
    sent = listen(order, "batch.labels_voided", "batch.labels_restored")
    decisions.adjudicate(rules_of(order.project), world.lead, order.pks[0], first_error(0))
    export = accept(order)
    done = lead.result(lead.post(void_path(order), {"reason": "Careless"}))
    lead.result(lead.post(void_path(order)))

    [message] = sent()
    assert (message["traces"], message["export"]["id"]) == (3, export)
    assert notices(world.client) == ["batch_released", "batch_labels_voided"]
    page = world.browser(world.client).get(order.page).text
    assert "The labels of 3 traces in the accepted export" in page
    link = html.unescape(re.findall(r'href="([^"]+)">Export what has changed', page)[0])
    monkeypatch.setattr("exports.forms.EARLIER_EXPORTS", 0)
    opened = world.browser(world.client).get(link)
    assert f'<option value="{export}" selected>{export}:' in opened.text
    form = opened.context["form"].initial
    assert (form["since"], form["batch"], form["labels"]) == (export, order.batch.pk, "final")
    voiding = world.browser(world.lead).get(f"/o/acme/p/p/quality/voidings/{done['id']}/").text
    assert "clients of accepted batches have been told" in voiding
    releases = order.client.get(f"{order.path}releases/").json()["results"]
    assert [(r["traces"], r["restored_at"]) for r in releases[0]["recalls"]] == [(3, None)]
    told = json.dumps([message, releases, order.client.get("inbox/").json()]) + page
    assert "labeler@" not in told and "Careless" not in told
    options = {"since": export, "batch": order.batch.pk, "labels": "final"}
    since = {"format": "annotations", "options": options}
    changes = order.client.result(order.client.post(f"{P}exports/", since))
    [manifest] = [file for file in changes["files"] if file["name"] == "manifest.json"]
    content = b"".join(order.client.get(manifest["url"]).streaming_content)
    assert [row["trace_id"] for row in json.loads(content)["withdrawn"]] == ["t1", "t2", "t3"]

    lead.result(lead.post(f"{P}quality/voidings/{done['id']}/undo/"))
    assert (notices(world.client)[-1], len(sent())) == ("batch_labels_restored", 2)
    assert "counts again" in world.browser(world.client).get(order.page).text


@pytest.mark.parametrize("voided_first", [True, False])
def test_an_export_that_is_built_again_is_listed_with_the_voiding(order, monkeypatch, voided_first):
    lead, value = order.lead, "violetcanyon"
    lead.post(f"{P}trace-updates/", {"traces": [{"id": "t1", "metadata": {"key": value}}]})
    first, sent = accept(order), listen(order, "batch.export_deleted")
    if voided_first:
        lead.result(lead.post(void_path(order)))
    lead.result(lead.post(f"{P}removals/", {"value": value}))
    assert [(message["export"]["id"], message["cause"]) for message in sent()] == [
        (first, "removal")
    ]
    assert notices(order.world.client)[-1] == "batch_export_deleted"
    with monkeypatch.context() as no_worker:
        no_worker.setattr("jobs.services._wake", lambda job: None)
        second = order.do(order.client, "accept")["release"]["export"]
    if not voided_first:
        lead.result(lead.post(void_path(order)))
    assert lead.get(f"{P}quality/voidings/").json()["results"][0]["exports"] == [first, second]
    assert notices(order.world.client).count("batch_labels_voided") == 1


def test_the_client_is_told_that_an_erasure_took_the_accepted_export(order):
    world, sent = order.world, listen(order, "batch.export_deleted")
    export = accept(order)
    runner.run(world.org.pk, erase_project(world.owner, order.project, "p").pk)
    [message] = sent()
    assert (message["project"], message["export"], message["cause"]) == (
        "p",
        {"id": export},
        "erasure",
    )
    [line] = order.client.get("inbox/").json()["results"]
    assert line["text"] == Notice.objects.get(kind="batch_export_deleted").text
