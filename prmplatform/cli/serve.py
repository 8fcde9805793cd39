import secrets
from collections.abc import Callable
from functools import partial

import click

from prmplatform.cli.common import data_dir_option, host_option, platform, port_option

FIRST_OWNER = "owner@localhost"
FIRST_ORGANIZATION = "main"


@click.command()
@data_dir_option
@host_option
@port_option
@click.option("--demo", is_flag=True, help="Add an organization with projects and traces to try.")
def serve(host: str, port: int, demo: bool) -> None:
    """Run everything: database, migrations, web server and worker."""
    from prmplatform.ops.listening import web_socket

    with web_socket(host, port) as listener, platform():
        from django.conf import settings

        from prmplatform.ops import background, database, web
        from prmplatform.ops.supervisor import supervise

        database.migrate()
        web.preload()
        sign_in = _create_demo() if demo else _create_first_owner()
        database.disconnect()
        listener.listen()
        click.echo(f"PRM Platform is running at {settings.PRM_BASE_URL}")
        for line in [*sign_in, f"Its data is in {settings.PRM_DATA_DIR}. Ctrl-C stops it."]:
            click.echo(line)
        parts: dict[str, Callable[[], None]] = {
            "web server": partial(web.run_web, listener),
            "worker": background.run_worker_and_scheduler,
        }
        supervise(parts, may_go_on=_database_is_kept)
        if not _database_is_kept():
            raise click.ClickException(
                f"Postgres stopped. See {settings.PRM_DATA_DIR / 'postgres.log'}"
            )


def _database_is_kept() -> bool:
    from django.conf import settings

    from prmplatform.embedded.folder import DataFolder

    folder = DataFolder(settings.PRM_DATA_DIR)
    return not settings.PRM_EMBEDDED_DATABASE or folder.is_locked("keeper")


def _create_demo() -> list[str]:
    from prmplatform.demo import create_demo

    return list(create_demo())


def _create_first_owner() -> list[str]:
    from prmplatform.people.services.accounts import add_user
    from tenants.models import User

    if User.objects.exists():
        return ["Sign in with your account. `prmplatform adduser` makes another."]
    password = secrets.token_urlsafe(12)
    token = add_user(FIRST_OWNER, FIRST_ORGANIZATION, "owner", password)
    return [
        f"Sign in as the owner of the organization '{FIRST_ORGANIZATION}'. This is shown once:",
        f"  E-mail:    {FIRST_OWNER}",
        f"  Password:  {password}",
        f"  API token: {token}",
    ]
