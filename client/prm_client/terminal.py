"""What every command shares: the connection's options, progress bars, and how it ends."""

import json
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import wraps
from typing import Any

import click
import msgspec
from rich.console import Console
from rich.markup import escape
from rich.progress import Progress, TaskID

from prm_client.client import RETRIES, Client
from prm_client.errors import PrmError
from prm_client.types import Imported

SOME_REJECTED, INTERRUPTED = 7, 130
_NOT_OPTIONS = ("self", "project", "traces", "format", "folder", "kind")


@dataclass
class Outcome:
    data: Any  # for --json
    lines: list[str]
    exit_code: int = 0


def _pairs(context: Any, parameter: Any, given: tuple[str, ...]) -> dict[str, Any]:
    options = {}
    for pair in given:
        name, equals, text = pair.partition("=")
        if not equals:
            raise click.BadParameter(f"Write NAME=VALUE, not {pair!r}.")
        if name in _NOT_OPTIONS:
            raise click.BadParameter(f"{name} is an argument of its own.")
        try:
            options[name] = json.loads(text) if text.startswith(("[", "{")) else text
        except ValueError as error:
            raise click.BadParameter(f"{name} is not JSON: {error}") from None
    return options


more_options = click.option(
    "-O",
    "--option",
    "options",
    multiple=True,
    metavar="NAME=VALUE",
    callback=_pairs,
    help="Any option of the API. Lists and objects are JSON.",
)
_SHARED = (
    click.option("--url", help="The server's address.  [default: $PRM_URL]"),
    click.option("--org", help="The organization's slug.  [default: $PRM_ORG]"),
    click.option("--token", help="Safer in $PRM_TOKEN, since others can see arguments."),
    click.option("--retries", type=click.IntRange(0), default=RETRIES, show_default=True),
    click.option("--wait", type=click.FloatRange(0), help="The most seconds to wait for a job."),
    click.option("--json", "as_json", is_flag=True, help="Print one JSON value, errors too."),
)


def connected(command: Callable[..., Outcome]) -> Callable[..., None]:
    """Gives the command a client, and prints its outcome."""

    @wraps(command)
    def run(
        url: str, org: str, token: str, retries: int, wait: float, as_json: bool, **arguments: Any
    ) -> None:
        console = Console(stderr=True)
        bars = Progress(console=console, transient=True, disable=not console.is_terminal)
        stages: dict[str, TaskID] = {}

        def show(stage: str, share: float) -> None:
            if stage not in stages:
                stages[stage] = bars.add_task(escape(stage), total=1)
            bars.update(stages[stage], completed=share)

        try:
            with bars, Client(url, org, token, retries=retries, wait=wait, progress=show) as client:
                outcome = command(client, **arguments)
        except KeyboardInterrupt:
            sys.exit(INTERRUPTED)
        except (PrmError, OSError) as error:
            click.echo(f"Error: {_plain(str(error))}", err=True)
            data = {"error": str(error), "errors": getattr(error, "errors", {})}
            outcome = Outcome(data, [], getattr(error, "exit_code", 1))
        if as_json:
            click.echo(json.dumps(msgspec.to_builtins(outcome.data, enc_hook=str)))
        else:
            for line in outcome.lines:
                click.echo(_plain(line))
        sys.exit(outcome.exit_code)

    for option in reversed(_SHARED):
        run = option(run)
    return run


def _plain(text: str) -> str:
    """Names and messages come from users, and must not steer the terminal."""
    return "".join(char if char.isprintable() else " " for char in text)


def imported_lines(file: str, result: Imported) -> Iterator[str]:
    counts = (f"{getattr(result, name):,} {name}" for name in ("created", "unchanged", "rejected"))
    yield f"{file}: {', '.join(counts)}"
    for kind, notes in (("rejected", result.problems), ("warning", result.warnings)):
        yield from (f"{note.file or file}:{note.line}: {kind}: {note.message}" for note in notes)
