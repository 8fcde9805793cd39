"""`prmplatform export`: converting a download, with no Django and no database."""

import json
import shutil
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from exports.downloaded import Unreadable, read_download
from exports.formats import FORMATS
from exports.formats.annotations import LABELED
from exports.writing.format import MANIFEST, Written, write
from exports.writing.notices import warnings_of
from exports.writing.options import OptionError

NEED_A_SERVER = ("search", "batch", "since", "fill_confidence", "certified", "names")
_CUTS = ("results_shortened", "histories_shortened")
_SUFFIXES = (".jsonl", ".json", ".csv", ".parquet")


def _pairs(context: Any, parameter: Any, given: tuple[str, ...]) -> dict[str, Any]:
    options = {}
    for pair in given:
        name, equals, text = pair.partition("=")
        if not equals:
            raise click.BadParameter(f"Write NAME=VALUE, not {pair!r}.")
        try:
            options[name] = json.loads(text) if text.startswith(("[", "{")) else text
        except ValueError as error:
            raise click.BadParameter(f"{name} is not JSON: {error}") from None
    return options


@click.command()
@click.option(
    "-i",
    "--input",
    "source",
    required=True,
    type=click.Path(exists=True, path_type=Path),
    help="The folder of a downloaded annotations export, or its annotations.jsonl.",
)
@click.option("-f", "--format", "name", required=True, type=click.Choice(list(FORMATS)))
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(path_type=Path),
    help="A folder, or the name of the main file, beside which the others are put.",
)
@click.option("--min-score-gap", type=float, help="For formats that pair traces by score.")
@click.option(
    "-O",
    "--option",
    "given",
    multiple=True,
    metavar="NAME=VALUE",
    callback=_pairs,
    help="An option of the format. Lists and objects are JSON.",
)
def export(
    source: Path, name: str, output: Path, min_score_gap: float | None, given: dict[str, Any]
) -> None:
    """Convert a downloaded annotations export to another format."""
    format = FORMATS[name]
    if min_score_gap is not None:
        given["min_score_gap"] = min_score_gap
    is_file = output.suffix in _SUFFIXES and not output.is_dir()
    if is_file and output.suffix == ".parquet":
        given.setdefault("container", "parquet")
    try:
        if online := [option for option in NEED_A_SERVER if option in given]:
            raise OptionError(dict.fromkeys(online, "This option needs the server."))
        options = format.read_options(given)
    except OptionError as error:
        raise click.UsageError(str(error)) from None
    try:
        snapshot = read_download(source, options, by_task=format.pairs_traces(options))
        with TemporaryDirectory(prefix="export-") as folder:
            written = write(name, format, options, snapshot, Path(folder))
            targets = _targets(written, output, is_file)
            _refuse_overwriting(source, targets.values())
            for file, target in targets.items():
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.move(Path(folder) / file, target)
    except (Unreadable, OSError) as error:
        raise click.ClickException(str(error)) from None
    _report(written, targets)


def _targets(written: Written, output: Path, is_file: bool) -> dict[str, Path]:
    names = [file["name"] for file in written.files]
    if not is_file:
        return {name: output / name for name in names}
    main = next((name for name in names if name.endswith(output.suffix)), MANIFEST)
    main = names[0] if main == MANIFEST else main
    beside = {name: output.with_name(f"{output.stem}.{name}") for name in names}
    return beside | {main: output}


def _refuse_overwriting(source: Path, targets: Iterable[Path]) -> None:
    inputs = (source / LABELED, source / MANIFEST) if source.is_dir() else (source,)
    if {path.resolve() for path in inputs} & {path.resolve() for path in targets}:
        raise click.UsageError("The output would overwrite the input. Name another folder.")


def _report(written: Written, targets: dict[str, Path]) -> None:
    for file in written.files:
        rows = f": {file['rows']:,} rows" if file["rows"] or file is written.files[0] else ""
        click.echo(f"{targets[file['name']]}{rows}")
    stats = written.stats
    reasons = "".join(f", {count:,} {reason}" for reason, count in stats["left_out"].items())
    click.echo(f"Of {stats['traces']:,} traces: {stats['exported']:,} exported{reasons}.")
    if cuts := [f"{stats[name]:,} {name.replace('_', ' ')}" for name in _CUTS if name in stats]:
        click.echo(f"{', '.join(cuts)}.")
    for warning in warnings_of(stats):
        click.echo(f"Warning: {warning}", err=True)
