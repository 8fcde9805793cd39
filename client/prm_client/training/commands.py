"""The commands around a reward model. PyTorch is imported only by those that need it."""

import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click
import msgspec

from prm_client.client import Client
from prm_client.errors import PrmError
from prm_client.terminal import SOME_REJECTED, Outcome, connected, imported_lines
from prm_client.training.windows import SMALLEST_CONTEXT

DEFAULT_MODEL = "Qwen/Qwen3-0.6B"
_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
_POSITIVE = click.FloatRange(0, min_open=True)


def _need_the_extra() -> None:
    if not all(map(find_spec, ("accelerate", "torch", "transformers"))):
        raise click.UsageError('This needs PyTorch. In a clone, run: pip install "./client[train]"')


@click.command(context_settings={"show_default": True})
@click.argument("data", type=_FOLDER)
@click.option("-o", "--output", required=True, type=click.Path(file_okay=False, path_type=Path))
@click.option("--model", default=DEFAULT_MODEL, help="A name on the Hugging Face hub, or a folder.")
@click.option(
    "--max-length",
    type=click.IntRange(SMALLEST_CONTEXT),
    help="Tokens in one input.  [default: the model's context, up to 4096]",
)
@click.option("--epochs", type=_POSITIVE, default=2.0)
@click.option("--learning-rate", type=_POSITIVE, default=2e-5)
@click.option("--batch-size", type=click.IntRange(1), default=8)
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0)
def train(data: Path, output: Path, model: str, **settings: Any) -> None:
    """Train a reward model on DATA, a downloaded trl_prm export. It uses a GPU if there is one."""
    _need_the_extra()
    from prm_client.training import train as training

    try:
        done = training.train(data, output, model, **settings)
    except (PrmError, OSError) as error:
        click.echo(f"Error: {error}", err=True)
        sys.exit(getattr(error, "exit_code", 1))
    click.echo(f"Trained on {done.steps:,} steps. The training loss was {done.loss:.3f}.")
    if done.validation_loss is not None:
        click.echo(f"The best validation loss was {done.validation_loss:.3f}.")
    click.echo(f"The model is in {output}. Next: prm score PROJECT {output} --source NAME")


@click.command()
@click.argument("project")
@click.argument("model", type=_FOLDER)
@click.option("--source", required=True, help="The name of this checkpoint on the server.")
@click.option("--search", default="", help="Score only the traces that match this filter.")
@click.option("--trained-on", type=int, help="Its export.  [default: found from MODEL]")
@click.option("--report", is_flag=True, help="Then test it on the tasks that it has not seen.")
@connected
def score(
    client: Client,
    project: str,
    model: Path,
    source: str,
    search: str,
    trained_on: int | None,
    report: bool,
) -> Outcome:
    """Score a project's steps with MODEL, a folder from `prm train`, and push the scores."""
    _need_the_extra()
    from prm_client.training.model import StepClassifier

    classifier, note = StepClassifier.trained(model)
    trained_on = trained_on or client.export_with(project, note.manifest)
    # Hours of scoring must not be lost with a failed upload.
    file = model / f"scores-{project}.jsonl"
    with file.open("wb") as out:
        for trace in client.score_inputs(project, search):
            scores = classifier.scores(trace["prompt"], trace["completions"])
            out.write(msgspec.json.encode({"id": trace["id"], "step_scores": scores}) + b"\n")
    if not file.stat().st_size:
        raise PrmError("No trace matches, so there is nothing to score.")
    pushed = client.push_scores(project, file, source, trained_on)
    lines, figures = list(imported_lines(str(file), pushed)), None
    if report:
        unseen = {"exclude_export": trained_on} if trained_on else {}
        figures = client.report(project, "reward_model", source=source, **unseen)
        lines += _summary(figures)
    data = {"scores": pushed, "trained_on": trained_on, "report": figures}
    return Outcome(data, lines, SOME_REJECTED if pushed.rejected else 0)


def _summary(report: dict[str, Any]) -> list[str]:
    def shown(part: dict[str, Any], name: str) -> str:
        if part[name] is None:
            return "undefined"
        ends = part["intervals"][name]
        return f"{part[name]:.3f}" + (f" ({ends[0]:.3f} to {ends[1]:.3f})" if ends else "")

    names = {"auroc": "AUROC", "first_error_f1": "First-error F1"}
    return [
        f"Report {report['report']}: {report['n_steps']:,} steps of {report['n_tasks']:,} tasks.",
        *(
            f"{title}: {shown(report, name)}; baseline {shown(report['baseline'], name)}"
            for name, title in names.items()
        ),
        *(f"Warning: {warning}" for warning in report["warnings"]),
    ]


@click.command("label-next")
@click.argument("project")
@click.option("--source", required=True, help="The reward model's name.")
@click.option("--count", type=int, default=50, show_default=True)
@click.option("--search", default="", help="Choose among the traces that match this filter.")
@connected
def label_next(client: Client, project: str, source: str, **options: Any) -> Outcome:
    """Queue first the traces where a model is unsure, or contradicts the reward or the judges."""
    done = client.label_next(project, source, **options)
    line = f"{done['queued']:,} of {done['waiting']:,} waiting traces with scores now come first."
    return Outcome(done, [line])
