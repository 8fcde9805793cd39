"""The `prm` command."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from prm_client import searching
from prm_client.client import Client
from prm_client.terminal import SOME_REJECTED, Outcome, connected, imported_lines, more_options
from prm_client.training.commands import label_next, score, train
from prm_client.types import Imported, Job, Project

NO_ROWS = 8


@click.group(commands=[label_next, score, searching.search, train, searching.update])
@click.version_option(package_name="prm-client")
def main() -> None:
    """Push traces to PRM Platform, and pull training sets from it.

    \b
    Exit status:
      0  done                        5  no answer, or the wait ran out
      1  the job failed              6  wrong checksum
      2  wrong usage or options      7  some records were rejected
      3  the token does not allow it 8  the export has no rows
      4  not found
    """


@main.command()
@click.argument("project")
@click.option("--name", help="Its title.  [default: the slug]")
@click.option("--preset", help="first_error, per_step, ternary or edit.")
@click.option("--config", type=click.File(encoding="utf-8-sig"), help="A YAML file of schemes.")
@click.option("--overlap", type=int, default=1, help="Labelers per trace.")
@click.option("--member", "members", multiple=True, metavar="EMAIL")
@connected
def create(client: Client, project: str, config: Any, **given: Any) -> Outcome:
    """Create a project."""
    given["config"] = config and config.read()
    made = client.create_project(project, **{k: v for k, v in given.items() if v is not None})
    return Outcome(made, [f"Created {made.slug}."])


@main.command()
@click.argument("project")
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False))
@click.option("-f", "--format", help="Told from the content unless it is given.")
@click.option("--labels", "source", metavar="SOURCE", help="The files hold this source's labels.")
@click.option("--kind", type=click.Choice(["human", "model", "reference"]), help="With --labels.")
@click.option("--scores", "scorer", metavar="SOURCE", help="They hold this reward model's scores.")
@more_options
@connected
def push(
    client: Client,
    project: str,
    files: tuple[str, ...],
    format: str | None,
    source: str | None,
    kind: str | None,
    options: dict[str, Any],
    scorer: str | None = None,
) -> Outcome:
    """Import traces, labels or scores. Pushing a file again changes nothing."""
    if bool(source) != bool(kind):
        raise click.UsageError("Give --labels and --kind together.")
    if scorer and (source or format or options.keys() - {"trained_on"}):
        raise click.UsageError("--scores takes only -O trained_on=EXPORT.")

    def send(file: str) -> Imported:
        if scorer:
            return client.push_scores(project, file, scorer, **options)
        if source and kind:
            return client.push_labels(project, file, source, kind)
        return client.push(project, file, format, **options)

    results = {file: send(file) for file in files}
    lines = [line for file, result in results.items() for line in imported_lines(file, result)]
    rejected = any(result.rejected for result in results.values())
    return Outcome(results, lines, SOME_REJECTED if rejected else 0)


@main.command()
@click.argument("project")
@click.option("-f", "--format", help="Such as trl_prm, trl_kto, trl_dpo, trl_sft or annotations.")
@click.option("--export", "export_id", type=int, help="Download this earlier export instead.")
@click.option(
    "--dataset",
    metavar="NAME",
    help="Download this dataset's latest version. With --format, make its next version first.",
)
@click.option("--version", type=int, help="With --dataset: this version instead of the latest.")
@click.option("-o", "--output", type=click.Path(file_okay=False, path_type=Path), help="A folder.")
@click.option("--container", help="jsonl or parquet, for the trainers' formats.")
@click.option("--split", type=float, help="The share of tasks for the test split.")
@click.option("--validation", type=float, help="The share of tasks for the validation split.")
@click.option(
    "--exclude-tasks",
    type=click.File(encoding="utf-8-sig"),
    help="A file of task ids to leave out, one on each line.",
)
@click.option("--search", help="Only the traces that match this line, as for `prm search`.")
@click.option("--since", type=int, help="Only what changed after the export with this id.")
@click.option("--fail-if-empty", is_flag=True, help=f"Exit with {NO_ROWS} if there are no rows.")
@more_options
@connected
def pull(
    client: Client,
    project: str,
    format: str | None,
    export_id: int | None,
    dataset: str | None,
    version: int | None,
    exclude_tasks: Any,
    output: Path | None,
    fail_if_empty: bool,
    options: dict[str, Any],
    **named: Any,
) -> Outcome:
    """Make an export and download it. Run again, it resumes a download that broke off."""
    options |= {name: value for name, value in named.items() if value is not None}
    if exclude_tasks:
        try:
            options["exclude_tasks"] = [line.strip() for line in exclude_tasks if line.strip()]
        except UnicodeDecodeError:
            raise click.UsageError(f"Save {exclude_tasks.name} as UTF-8.") from None
    if format and export_id is None and version is None:
        pulled = client.pull(project, format, output, **{"dataset": dataset} | options)
    elif export_id is not None and not (format or options or dataset or version):
        pulled = client.download(project, export_id, output)
    elif dataset and export_id is None and not (format or options):
        pulled = client.pull_dataset(project, dataset, output, version)
    else:
        raise click.UsageError(
            "Give --format with its options, or --export alone, or --dataset alone."
        )
    stats = pulled.stats
    reasons = "".join(f"; {reason}: {count:,}" for reason, count in stats["left_out"].items())
    lines = [
        *(
            f"{pulled.folder / f.name}" + (f": {f.rows:,} rows" * bool(f.rows))
            for f in pulled.files
        ),
        f"Export {pulled.id} has {stats['exported']:,} of {stats['traces']:,} traces{reasons}.",
        *([f"It is version {pulled.version} of {pulled.dataset}."] if pulled.dataset else []),
        *(f"Warning: {warning}" for warning in pulled.warnings),
    ]
    return Outcome(pulled, lines, NO_ROWS if fail_if_empty and not stats["exported"] else 0)


@main.command()
@click.argument("project", required=False)
@click.option("--job", type=int, help="Show this job instead.")
@connected
def status(client: Client, project: str | None, job: int | None) -> Outcome:
    """Show how far a project is, or every project."""
    if job is not None:
        return _job(client.job(job))
    if project:
        found = client.project(project)
        return Outcome(found, [_standing(found)])
    projects = client.projects()
    return Outcome(projects, list(map(_standing, projects)) or ["This token sees no project."])


def _standing(project: Project) -> str:
    if not (n := project.traces):
        return project.slug
    return (
        f"{project.slug}: {n.final:,} of {n.total:,} traces final; "
        f"{n.open:,} open, {n.disputed:,} disputed, {n.flagged:,} flagged"
    )


def _job(job: Job) -> Outcome:
    line = f"Job {job.id} ({job.kind}): {job.state}, {job.progress:.0%}. {job.error or ''}"
    return Outcome(job, [line.strip()], int(job.state == "failed"))


@main.command()
@click.argument("job", type=int)
@connected
def cancel(client: Client, job: int) -> Outcome:
    """Cancel a job."""
    return _job(client.cancel(job))


@main.command()
@click.argument("project")
@click.argument("kind")
@click.option("--search", help="Only the traces that match this line, as for `prm search`.")
@more_options
@connected
def report(
    client: Client, project: str, kind: str, options: dict[str, Any], search: str | None = None
) -> Outcome:
    """Compute a report: agreement, errors, judges, best_of_n, labelers, reward_model and more."""
    result = client.report(project, kind, **options | ({"search": search} if search else {}))
    return Outcome(result, list(_outline(result, "")))


def _outline(value: dict[Any, Any], indent: str) -> Iterator[str]:
    for key, item in value.items():
        if isinstance(item, list) and any(isinstance(one, dict) for one in item):
            item = dict(enumerate(item, 1))
        if isinstance(item, dict) and item:
            yield f"{indent}{key}:"
            yield from _outline(item, indent + "  ")
        else:
            shown = round(item, 4) if isinstance(item, float) else item
            yield f"{indent}{key}: {'undefined' if item is None else shown}"
