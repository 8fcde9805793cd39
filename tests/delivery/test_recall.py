"""Voiding votes and removing a secret, in a batch that the client already has."""

import json

from annotations.rules import rules_of
from annotations.work import decisions
from tests.delivery.order import P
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
