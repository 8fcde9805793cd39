"""`make bench`: speed beside Potato and Label Studio, memory, a million traces, long traces."""

from pathlib import Path
from tempfile import TemporaryDirectory

import click

from benchmarks.speed.parts import PARTS
from benchmarks.speed.tool import Setup
from benchmarks.speed.work import SOURCE


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option(
    "--environments",
    type=click.Path(resolve_path=True, path_type=Path),
    default=".venv-peers",
    help="Where the peers are installed, each in an environment of its own.",
)
@click.option("--runs", type=click.IntRange(1), default=3, help="Of `peers`, which gives medians.")
@click.option("--quick", is_flag=True, help="Small sizes for `peers`, search and long traces.")
def main(parts: tuple[str, ...], environments: Path, runs: int, quick: bool) -> None:
    """Run the named parts, or all of them, on loopback, and print a table for each."""
    if not SOURCE.exists():
        raise click.ClickException(f"The benchmark's traces are missing: {SOURCE}")
    for name in parts or PARTS:
        click.echo(f"\n## {name}\n")
        with TemporaryDirectory() as folder:
            is_header = True
            for row in PARTS[name](Setup(Path(folder), environments, runs, quick)):
                click.echo(f"| {' | '.join(row)} |" if row else "")
                if is_header:
                    click.echo("|" + " --- |" * len(row))
                is_header = not row


main()
