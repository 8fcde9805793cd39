import pytest

from tests.delivery.order import Order


@pytest.fixture
def order(world, monkeypatch):
    monkeypatch.setattr("jobs.webhooks.events.wake", lambda delivery: None)
    return Order(world)
