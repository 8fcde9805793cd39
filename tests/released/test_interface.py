"""Links and scripts that were written for the release keep working."""

import json

from tests.released import interface
from tests.released.fixture import RECORDED

RELEASED = json.loads((RECORDED / "interface.json").read_text())


def test_every_route_remains_with_its_methods():
    today = interface.routes()
    assert RELEASED["routes"].keys() - today.keys() == set()
    lost = {path: set(methods) - set(today[path]) for path, methods in RELEASED["routes"].items()}
    assert {path: methods for path, methods in lost.items() if methods} == {}


def still_accepts(old, new):
    return (
        new["values"] in (old["values"], -1)
        and new["repeats"] >= old["repeats"]
        and new["required"] <= old["required"]
        and (not new["choices"] or set(new["choices"]) >= set(old["choices"]) != set())
    )


def test_every_command_and_flag_remains_and_takes_what_it_took():
    released, today = RELEASED["parameters"], interface.parameters()
    assert released.keys() - today.keys() == set()
    changed = [
        name for name, old in released.items() if old and not still_accepts(old, today[name])
    ]
    assert changed == []


def test_no_released_command_requires_something_new():
    released = RELEASED["parameters"]
    required = {name for name, usage in interface.parameters().items() if usage.get("required")}
    commands = {name for name, usage in released.items() if not usage}
    added = required - released.keys()
    assert {
        name for name in added if name.split(" -")[0].split(" argument")[0] in commands
    } == set()
