"""A change to a trace that the client already has must be confirmed."""

import pytest

from annotations.models import Round
from tests.delivery.order import Order, P
from tests.projects.helpers import sent
from tests.world import first_error

HOME = "/o/acme/p/p/"


@pytest.fixture
def accepted(order):
    order.do(order.lead, "release")
    order.do(order.client, "accept")
    return order


def reopened(order):
    return order.batch.traces.exclude(status="final").count()


@pytest.mark.parametrize("way", ["round", "chosen", "filter", "rules"])
def test_rest_counts_them_and_waits_for_a_confirmation(accepted, way):
    pks, overlap = accepted.pks[2:], {"action": "overlap", "overlap": 2}
    method, path, body, count = {
        "round": ("POST", "calibrations/", {"name": "R", "traces": pks}, 2),
        "chosen": ("POST", "traces/bulk/", overlap | {"traces": pks}, 2),
        "filter": ("POST", "traces/bulk/", overlap | {"filter": {}}, 4),
        "rules": ("PATCH", "", {"overlap": 2}, 4),
    }[way]
    if "action" in body:
        assert accepted.lead.post(f"{P}{path}preview/", body).json()["reopens_released"] == count
    refused = accepted.lead.send(method, P + path, body)
    assert (refused.status_code, reopened(accepted)) == (409, 0)
    assert f"This reopens {count} traces" in refused.json()["detail"]
    assert accepted.lead.send(method, P + path, body | {"reopen_released": True}).status_code < 300
    assert reopened(accepted) == count


def test_the_pages_ask_first(accepted):
    world, yes = accepted.world, {"reopen_released": "on"}
    lead, box = world.browser(world.lead), 'name="reopen_released"'

    people = [world.labeler.pk, world.labeler2.pk]
    url, form = f"{HOME}quality/calibration/", {"name": "R", "count": 1, "members": people}
    assert box not in lead.get(url).text
    asked = lead.post(url, form | {"traces": "t0"}).text
    assert "This reopens 1 trace in" in asked and box in asked and not Round.objects.exists()
    lead.post(url, form | {"traces": "t0"} | yes)

    form = {"action": "overlap", "overlap": 2, "traces": accepted.pks[:2]}
    asked = lead.post(f"{HOME}traces/confirm/", form).text
    assert "This reopens 1 trace in" in asked and box in asked and reopened(accepted) == 1
    lead.post(f"{HOME}traces/act/", form | yes)

    url = f"{HOME}settings/"
    asked = lead.post(url, sent(lead.get(url), overlap=2))
    assert "This reopens 2 traces" in asked.text and box in asked.text and reopened(accepted) == 2
    lead.post(url, sent(asked, **yes))
    assert reopened(accepted) == 4


def test_a_new_consensus_rule_asks_only_if_it_can_change_a_label(world):
    order = Order(world)
    order.lead.post(
        f"{P}traces/bulk/", {"action": "overlap", "overlap": 3, "traces": order.pks[:1]}
    )
    world.label(order.project, world.labeler2, first_error(1))
    world.label(order.project, world.reviewer, first_error(0))
    order.lead.send("PATCH", P, {"consensus": "majority"})
    order.do(order.lead, "release")

    def change(**rules):
        return order.lead.send("PATCH", P, rules)

    assert change(agree=3).status_code == 200
    assert "up to 4 traces" in change(consensus="agree").json()["detail"]
    assert "1 trace in a released" in change(consensus="unanimous").json()["detail"]
    assert reopened(order) == 0
    change(consensus="unanimous", reopen_released=True)
    assert reopened(order) == 1


def test_setting_an_accepted_trace_aside_asks_first(accepted):
    world, lead, pks = accepted.world, accepted.lead, accepted.pks
    body = {"name": "R", "traces": pks[2:4], "reopen_released": True}
    round_pk = lead.post(f"{P}calibrations/", body).json()["id"]
    for pk in pks[2:4]:
        lead.post(f"{P}traces/{pk}/adjudication/", {"annotations": first_error(1)})
    gold = accepted.batch.traces.filter(purpose="gold")
    ways = {
        "traces/bulk/": {"action": "purpose", "purpose": "gold", "traces": [pks[0], pks[4]]},
        "quality/traces/": {"purpose": "gold", "traces": pks[:2]},
        f"calibrations/{round_pk}/close/": {"gold": [pks[2]]},
    }
    for done, (path, body) in enumerate(ways.items()):
        assert "This takes 1 trace out" in lead.post(P + path, body).json()["detail"]
        assert gold.count() == done
        assert lead.post(P + path, body | {"reopen_released": True}).status_code == 200

    browser, url = world.browser(world.lead), f"{HOME}quality/calibration/{round_pk}/"
    form = {"action": "purpose", "purpose": "gold", "traces": pks[3:4]}
    for asked in browser.post(f"{HOME}traces/confirm/", form), browser.post(url, {pks[3]: "gold"}):
        assert asked.text.count("This takes 1 trace out") == 1
        assert 'name="reopen_released"' in asked.text and gold.count() == 3
    browser.post(url, {pks[3]: "gold", "reopen_released": "on"})
    assert gold.count() == 4
