"""What the commands share: their options, and the way from a bare process to a working Django."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import click


def _export_data_dir(context: click.Context, option: click.Parameter, path: str | None) -> None:
    if path:
        os.environ["PRM_DATA_DIR"] = path


data_dir_option = click.option(
    "--data-dir",
    type=click.Path(file_okay=False),
    callback=_export_data_dir,
    expose_value=False,
    help="Where the database and files are kept.  [default: $PRM_DATA_DIR, or ./.data]",
)
host_option = click.option("--host", default="127.0.0.1", show_default=True)
port_option = click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8000,
    show_default=True,
    help="0 takes any free port.",
)


@contextmanager
def platform(patience: float = 0) -> Iterator[None]:
    """Django on its database, with faults of the set-up told in a line instead of a traceback."""
    import django
    import psycopg
    from botocore.exceptions import BotoCoreError, ClientError
    from django.core.exceptions import ImproperlyConfigured
    from django.db import OperationalError

    from prmplatform.embedded.postgres import StartError
    from prmplatform.embedded.session import configured_database
    from tenants.errors import Refused
    from tenants.scratch import own_temporary_files

    try:
        with own_temporary_files(), configured_database():
            django.setup()
            from prmplatform.ops import database

            database.check(patience)
            try:
                yield
            finally:
                database.disconnect()
    except (OperationalError, psycopg.OperationalError) as error:
        raise click.ClickException(f"The database does not answer: {error}") from error
    except (BotoCoreError, ClientError) as error:
        raise click.ClickException(f"The file store failed: {error}") from error
    except (ImproperlyConfigured, StartError, OSError, Refused) as error:
        raise click.ClickException(str(error)) from error
