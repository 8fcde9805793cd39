"""`prm search` and `prm update`."""

import json
from collections.abc import Iterator
from itertools import islice
from typing import Any, BinaryIO

import click

from prm_client.client import Client
from prm_client.terminal import SOME_REJECTED, Outcome, connected


@click.command()
@click.argument("project")
@click.argument("line", default="")
@click.option("--order", help="Such as reward, -reward or steps.")
@click.option("--limit", type=click.IntRange(0), default=50, show_default=True, help="0 is all.")
@connected
def search(client: Client, project: str, line: str, order: str | None, limit: int) -> Outcome:
    """List the traces that match LINE, such as 'refund model:v2 reward:0'.

    It first waits until every trace is indexed. Put -- before a line that begins with a minus.
    """
    client.wait_for_index(project)
    query = {"search": line, "order": order or "", "page_size": min(limit or 1000, 1000)}
    found = list(islice(client.traces(project, **query), limit or None))
    return Outcome(found, [text for trace in found for text in _lines(trace)] or ["No match."])


def _lines(trace: dict[str, Any]) -> Iterator[str]:
    reward = "" if trace["reward"] is None else f", reward {trace['reward']:g}"
    yield f"{trace['id']}: {trace['status']}, {trace['total_steps']:,} steps{reward}"
    for hit in trace.get("hits", ()):
        step = "" if hit["step"] is None else f"step {hit['step'] + 1}: "
        yield f"  {step}{hit['snippet']}"


@click.command()
@click.argument("project")
@click.argument("file", type=click.File("rb"))
@connected
def update(client: Client, project: str, file: BinaryIO) -> Outcome:
    """Set rewards and merge metadata, from JSON lines of {id, reward, metadata}."""
    try:
        content = file.read()
        text = content.decode(json.detect_encoding(content))
    except UnicodeDecodeError:
        raise click.UsageError(f"Save {file.name} as UTF-8.") from None
    changes = []
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if line.strip():
                changes.append(json.loads(line, parse_constant=_refuse))
        except ValueError as error:
            raise click.UsageError(f"Line {number} is not JSON: {error}") from None
    done = client.update_traces(project, changes)
    lines = [f"{done.changed:,} changed, {len(done.unknown):,} unknown"]
    lines += (f"unknown id: {id}" for id in done.unknown)
    return Outcome(done, lines, SOME_REJECTED if done.unknown else 0)


def _refuse(constant: str) -> None:
    raise ValueError(f"{constant} is no number. Write null for no reward.")
