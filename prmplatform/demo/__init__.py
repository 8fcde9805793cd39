"""`prmplatform serve --demo`: a simulated vendor with three customers and a project per mode."""

import secrets

from django.db import transaction

from prmplatform.demo.crew import DOMAIN, ORG, hire
from prmplatform.demo.projects import create_projects
from tenants.models import Organization
from tenants.rls import tenant
from tenants.tokens import create_token


@transaction.atomic
def create_demo() -> list[str]:
    """Returns how to sign in. An organization that exists already is left as it is."""
    if Organization.objects.filter(slug=ORG).exists():
        return [
            f"Sign in as owner@{DOMAIN}, with the password from the first start. To set a new one:",
            f"  prmplatform adduser owner@{DOMAIN} --org {ORG} --role owner --password PASSWORD",
        ]
    password = secrets.token_urlsafe(12)
    crew = hire(password)
    with tenant(crew.owner.org_id):
        create_projects(crew)
    return [
        f"Sign in to the organization '{ORG}'. This is shown once:",
        f"  E-mail:    owner@{DOMAIN}",
        f"  Password:  {password}",
        f"  API token: {create_token(crew.owner, 'Demo')[1]}",
        "The same password opens the other simulated accounts:",
        "  lead, reviewer, labeler1 to labeler4, newcomer, careless and client1 to client3,",
        f"  all @{DOMAIN}",
    ]
