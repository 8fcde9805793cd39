import pytest

from tests.delivery.order import Order


@pytest.fixture
def order(world):
    return Order(world)
