"""Slow files run first, so that the workers end together on small ones."""

from collections import Counter

import pytest

# Rough seconds for a test with this fixture.
COSTS = {
    "installed": 40,
    "served_in_transaction": 45,
    "new_server": 20,
    "deployment": 6,
    "server": 6,
    "browser": 3,
    "scene": 3,
    "upgraded": 1,
}


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    """It also keeps each file in one piece, which pytest-django's order does not."""
    yield
    seconds = Counter()
    for item in items:
        seconds[item.path] += max(COSTS.get(name, 0.1) for name in item.fixturenames)
    items.sort(key=lambda item: (-seconds[item.path], item.path))
