import json

import click

from prmplatform.cli.common import data_dir_option, platform


@click.command()
@click.argument("emails", metavar="EMAIL...", nargs=-1, required=True)
@click.option("--org", metavar="SLUG", required=True, help="Created if it is new.")
@click.option("--role", required=True, help="owner, lead, reviewer, labeler or client.")
@click.option("--password", help="Without one, a new account has only its token.")
@data_dir_option
def adduser(emails: tuple[str, ...], org: str, role: str, password: str | None) -> None:
    """Create accounts, and print an API token for each as a line of JSON.

    An existing account gets the role, a new token, and the password if one is given.
    """
    with platform():
        from django.db import transaction

        from prmplatform.ops import database
        from prmplatform.people.services.accounts import add_user
        from tenants.errors import Refused

        database.migrate()
        lines = []
        with transaction.atomic():
            for email in emails:
                try:
                    lines.append({"email": email, "token": add_user(email, org, role, password)})
                except Refused as refusal:
                    message = f"Cannot add {email}, so nobody was added. {refusal.detail}"
                    raise click.ClickException(message) from refusal
    for line in lines:
        click.echo(json.dumps(line))
