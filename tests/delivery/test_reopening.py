"""More votes on a trace that the client already has must be confirmed."""

import pytest

from annotations.models import Round
from tests.delivery.order import P
from tests.projects.helpers import sent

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
