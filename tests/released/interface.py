"""The routes and commands of the code that this runs in."""

import re

import click
from prm_client.cli import main as prm

from prmplatform.cli import main as prmplatform
from tests.access.test_every_url import TABLES, patterns


def routes():
    """Each address with its methods, which `tests/access/` proves by calling them all."""
    rules = {name: rule for table in TABLES.values() for name, rule in table.items()}
    found = {}
    for name, path in patterns():
        # A caller does not see what an argument is called.
        address = re.sub(r"<(\w+):\w+>", r"<\1>", path)
        found[address] = sorted(rules[name].methods) if name in rules else []
    return found


def parameters():
    """Each command, flag and argument, with how it is given."""
    return dict([*_parameters("prmplatform", prmplatform), *_parameters("prm", prm)])


def _parameters(name, command):
    yield name, {}
    arguments = [given for given in command.params if isinstance(given, click.Argument)]
    for given in command.params:
        if given in arguments:
            spellings = [f"argument {arguments.index(given) + 1}"]
        else:
            spellings = given.opts + given.secondary_opts
        for spelling in spellings:
            usage = {
                "values": 0 if getattr(given, "is_flag", False) else given.nargs,
                "repeats": given.multiple,
                "required": given.required,
                "choices": sorted(getattr(given.type, "choices", [])),
            }
            yield f"{name} {spelling}", usage
    for word, subcommand in getattr(command, "commands", {}).items():
        yield from _parameters(f"{name} {word}", subcommand)
