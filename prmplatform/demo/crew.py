"""The demo's accounts. All are simulated, and say so."""

from dataclasses import dataclass

from django.contrib.auth.hashers import make_password

from prmplatform.people.services.accounts import add_member
from tenants.models import Membership, Organization, Team, TeamMember, User
from tenants.rls import tenant

ORG, DOMAIN = "demo", "demo.example"


@dataclass
class Crew:
    owner: Membership
    lead: Membership
    reviewer: Membership
    labelers: list[Membership]
    newcomer: Membership  # has not begun, so signing in shows practice and the test
    careless: Membership  # is in no team, and calls every step correct
    clients: list[Membership]
    teams: list[Team]


def _account(name: str, role: str) -> Membership:
    member = add_member(f"{name.replace(' ', '')}@{DOMAIN}", ORG, role)
    member.user.name, member.user.is_simulated = name.capitalize(), True
    member.user.save()
    return member


def hire(password: str) -> Crew:
    Organization.objects.create(slug=ORG, name="Demo vendor")
    owner, lead, reviewer = (_account(role, role) for role in ("owner", "lead", "reviewer"))
    labelers = [_account(f"labeler {number}", "labeler") for number in range(1, 5)]
    newcomer = _account("newcomer", "labeler")
    careless = _account("careless", "labeler")
    clients = [_account(f"client {number}", "client") for number in range(1, 4)]
    User.objects.filter(memberships__org=owner.org).update(password=make_password(password))
    with tenant(owner.org_id):
        teams = [Team.objects.create(name=name) for name in ("Early shift", "Late shift")]
        for index, member in enumerate([*labelers, newcomer]):
            TeamMember.objects.create(team=teams[index % 2], member=member)
    return Crew(owner, lead, reviewer, labelers, newcomer, careless, clients, teams)
