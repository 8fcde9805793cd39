from prmplatform.people.services.invitations import open_link
from tenants.models import Team
from tenants.tokens import create_token
from tests.access.rules import ANYONE, MANAGE, OWN, PUBLIC, route


def member(scene, member):
    return {"pk": scene.world.labeler2.pk}


def team(scene, member):
    return {"pk": Team.objects.create(name="Night shift").pk}


def invitation(scene, member):
    return {"pk": open_link(member, "labeler", 1).invitation.pk}


def token(scene, member):
    return {"pk": create_token(member, "spare")[0].pk}


MANAGED = route(GET=MANAGE, POST=MANAGE)
ROUTES = {
    "join": PUBLIC,
    **dict.fromkeys(["members", "api-members"], route(GET=MANAGE)),
    **dict.fromkeys(["invite", "teams", "api-teams", "api-invitations"], MANAGED),
    **dict.fromkeys(["project-people", "project-archive"], MANAGED),
    **dict.fromkeys(["tokens", "api-tokens"], route(GET=ANYONE, POST=ANYONE)),
    **dict.fromkeys(["audit", "api-audit"], route(GET=OWN)),
    **dict.fromkeys(["project-erase", "api-erase"], route(POST=OWN)),
    "member": route(member, POST=OWN),
    "api-member": route(member, PATCH=OWN),
    "invitation-revoke": route(invitation, POST=MANAGE),
    "api-invitation": route(invitation, DELETE=MANAGE),
    "team": route(team, GET=MANAGE, POST=MANAGE),
    "api-team": route(team, PATCH=MANAGE, DELETE=MANAGE),
    "token-revoke": route(token, POST=ANYONE),
    "api-token": route(token, DELETE=ANYONE),
    "org-settings": route(GET=OWN, POST=OWN),
    "api-org": route(GET=ANYONE, PATCH=OWN),
    "api-me": route(GET=ANYONE),
    "api-access": route(GET=MANAGE, PATCH=MANAGE),
    "api-archive": route(POST=MANAGE, DELETE=MANAGE),
}
