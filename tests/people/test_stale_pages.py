"""Saves from a page that is out of date, reloads, and people who come back."""

import pytest

from jobs.webhooks.models import Webhook
from tenants.models import Invitation, Team, TeamMember, Token
from tenants.selectors import members_of, projects_of

PEOPLE = "/o/acme/p/p/people/"


def opened(browser, url):
    """What the page's form would send if it were saved unchanged."""
    form = browser.get(url).context["form"]
    return {field.name: field.value() for field in form if field.value() not in (None, False)}


@pytest.fixture
def team(world):
    made = Team.objects.create(name="Night")
    TeamMember.objects.create(team=made, member=world.labeler)
    return made


def test_a_deactivated_person_returns_to_their_team_and_projects(world, team):
    world.project()
    owner, api = world.browser(world.owner), world.api(world.owner)
    api.send("PATCH", f"members/{world.labeler.pk}/", {"is_active": False})
    for url in (PEOPLE, f"/o/acme/teams/{team.pk}/"):
        assert owner.post(url, opened(owner, url)).status_code == 302
    api.send("PATCH", "projects/p/access/", api.get("projects/p/access/").json())
    api.send("PATCH", f"teams/{team.pk}/", api.get("teams/").json()["results"][0])
    assert "ask one of its owners to reactivate" in world.browser(world.labeler).get("/").text
    assert "was deactivated" in api.post("invitations/", {"emails": ["labeler@acme.test"]}).text
    api.send("PATCH", f"members/{world.labeler.pk}/", {"is_active": True})
    assert [project.slug for project in projects_of(world.labeler)] == ["p"]
    assert team.places.get().member == world.labeler


def test_two_saves_of_a_projects_people_both_hold(world):
    project, owner = world.project(), world.browser(world.owner)
    first, second = opened(owner, PEOPLE), opened(owner, PEOPLE)
    first["members"] = [*set(first["members"]) - {world.labeler.pk}, world.outsider.pk]
    second["members"].remove(world.labeler2.pk)
    owner.post(PEOPLE, first)
    owner.post(PEOPLE, second)
    inside = set(members_of(project))
    assert world.outsider in inside and not inside & {world.labeler, world.labeler2}


def test_the_second_person_to_rename_a_team_is_told_and_may_insist(world, team):
    owner, url = world.browser(world.owner), f"/o/acme/teams/{team.pk}/"
    stale = opened(owner, url)
    owner.post(url, stale | {"name": "Day", "members": [world.labeler2.pk]})
    told = owner.post(url, stale | {"name": "Dawn"})
    assert "changed this to “Day”" in told.text and Team.objects.get().name == "Day"
    owner.post(url, {field.name: field.value() for field in told.context["form"]})
    assert (Team.objects.get().name, team.places.get().member) == ("Dawn", world.labeler2)


def test_two_saves_of_the_settings_both_hold(world):
    owner, url = world.browser(world.owner), "/o/acme/settings/"
    stale = opened(owner, url)
    owner.post(url, stale | {"time_zone": "Asia/Tokyo"})
    owner.post(url, stale | {"name": "Kiln"})
    world.org.refresh_from_db()
    org = world.org
    assert (org.name, org.time_zone, org.require_totp) == ("Kiln", "Asia/Tokyo", False)


@pytest.mark.parametrize(
    ("page", "form", "model", "secret"),
    [
        ("tokens/", {"name": "CI"}, Token, 'value="prm_'),
        ("webhooks/", {"url": "http://127.0.0.1:9/", "events": "job.failed"}, Webhook, "whsec_"),
        ("people/invite/", {"people": "a@x.test", "role": "labeler"}, Invitation, "/join/"),
    ],
)
def test_a_reload_makes_no_second_secret(world, settings, page, form, model, secret):
    settings.PRM_OUTBOUND_HOSTS = ["127.0.0.1:9"]
    owner = world.browser(world.owner)
    landing = owner.post(f"/o/acme/{page}", form)["Location"]
    assert secret.removeprefix('value="') not in str(dict(owner.session))
    assert [secret in owner.get(landing).text for _ in range(2)] == [True, False]
    assert model.objects.count() == 1
