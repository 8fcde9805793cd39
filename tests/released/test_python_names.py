"""`python_names.txt` lists every public name of release 2821219, with its arguments."""

import inspect
from importlib import import_module
from pathlib import Path

from annotations.work import submit


def faults_of(module, entry):
    name, _, arguments = entry.rstrip(")").partition("(")
    if not hasattr(module, name):
        yield name
    elif arguments:
        now = inspect.signature(getattr(module, name)).parameters.values()
        named = [p.name for p in now if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
        needed = {p.name for p in now if p.default is p.empty and p.name in named}
        old = arguments.split(",")
        if [n for n in named if n in old] != old or not needed <= set(old):
            yield f"{entry} is now {named}"


def test_every_released_name_is_still_there_and_takes_its_arguments():
    faults = []
    for line in Path(__file__).with_name("python_names.txt").read_text().splitlines():
        name, *entries = line.split()
        module = import_module(name)
        faults += [f"{name}:{fault}" for entry in entries for fault in faults_of(module, entry)]
    assert not faults, "\n".join(faults)


def test_an_old_path_leads_to_the_module_itself():
    old = import_module("annotations.queue.work")
    assert old is submit
    assert old.pass_on is submit.skip_or_flag
