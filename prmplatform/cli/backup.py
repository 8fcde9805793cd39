from pathlib import Path

import click

from prmplatform.cli.common import data_dir_option, platform


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "--allow-missing-files", is_flag=True, help="Write it even if stored files have been lost."
)
@data_dir_option
def backup(file: Path, allow_missing_files: bool) -> None:
    """Write the database and the stored files to FILE. The server may keep running."""
    from prmplatform.embedded.session import has_database

    if not has_database():
        raise click.ClickException("This data folder holds no database. Name one with --data-dir.")
    if not file.absolute().parent.is_dir():
        raise click.ClickException(f"The folder {file.parent} does not exist.")
    with platform():
        from prmplatform.ops.backups import write_backup

        count = write_backup(file, allow_missing=allow_missing_files)
    click.echo(f"Wrote the database and {count} stored files to {file}")


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--replace", is_flag=True, help="Discard what the database holds now.")
@data_dir_option
def restore(file: Path, replace: bool) -> None:
    """Bring back the backup in FILE. Stop the server first."""
    with platform():
        from prmplatform.ops.backups import restore_backup

        restored = restore_backup(file, replace=replace)
    click.echo(f"Restored the database and {restored.files} stored files from {restored.created}")
    if not restored.same_secret:
        click.echo(
            "PRM_SECRET_KEY is not the key that this backup was made under. Set the old one, "
            "or stored endpoint keys and webhook secrets will be unreadable.",
            err=True,
        )
