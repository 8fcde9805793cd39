"""Roles, teams, leaving, tokens and the audit log."""

from datetime import timedelta

from django.utils import timezone

from annotations.models import Trace
from annotations.rules import rules_of
from annotations.work.decisions import adjudicate
from annotations.work.queue import NoWork
from tenants.models import Team, Token
from tests.world import first_error


def change(world, member, **body):
    return world.api(world.owner).send("PATCH", f"members/{member.pk}/", body)


def team_in_project(world, *members):
    api = world.api(world.lead)
    made = api.post("teams/", {"name": "Night", "members": [m.user.email for m in members]})
    api.send("PATCH", "projects/p/access/", {"members": ["lead@acme.test"], "teams": ["night"]})
    return f"teams/{made.json()['id']}/"


def test_the_last_owner_can_neither_step_down_nor_leave(world):
    assert change(world, world.owner, role="lead").status_code == 409
    assert change(world, world.owner, is_active=False).status_code == 409
    change(world, world.lead, role="owner")
    assert change(world, world.owner, role="lead").json()["role"] == "lead"


def test_an_owner_cannot_touch_another_organizations_member_or_token(world):
    theirs = world.api(world.stranger)
    assert change(world, world.stranger, is_active=False).status_code == 404
    pk = Token.objects.get(member=world.stranger).pk
    assert world.api(world.owner).send("DELETE", f"tokens/{pk}/").status_code == 404
    assert theirs.get("me/").status_code == 200


def test_someone_made_a_client_starts_with_no_project(world):
    project = world.project(traces=1)
    world.take(project, world.labeler)
    change(world, world.labeler, role="client")
    assert world.api(world.labeler).get("projects/").json()["results"] == []
    assert world.trace(project).seats == 1


def test_removing_two_labelers_keeps_labels_and_figures_and_ends_seats_and_tokens(world):
    project = world.project(traces=2, overlap=2)
    pair, client = (world.labeler, world.labeler2), world.api(world.client)
    for step, member in enumerate(pair):
        world.label(project, member, first_error(step))
        world.take(project, member)
    doors = [(world.api(member), world.browser(member)) for member in pair]

    def agreement():
        report = client.result(client.post("projects/p/reports/", {"kind": "agreement"}))
        return report["n_steps"], report["percent_agreement"], report["pairs"][0]["sources"]

    before = agreement()
    for member in pair:
        change(world, member, is_active=False)

    assert agreement() == before
    assert len({name for name in before[2] if name.startswith("labeler-")}) == 2
    assert (world.trace(project).votes, world.trace(project, "t1").seats) == (2, 2)
    for api, pages in doors:
        assert api.get("projects/").status_code == 401
        assert pages.get(f"/o/acme/p/p/traces/{world.trace(project).pk}/").status_code == 404
    change(world, world.labeler, is_active=True)
    assert doors[0][0].get("projects/").status_code == 401
    assert world.take(project, world.labeler).trace.external_id == "t1"


def test_a_team_opens_a_project_and_leaving_it_frees_the_seat(world):
    project = world.project(traces=1)
    team, api = team_in_project(world, world.labeler), world.api(world.labeler)
    assert world.api(world.labeler2).get("projects/p/").status_code == 404
    assert api.post("projects/p/queue/next/").status_code == 200
    world.api(world.lead).send("PATCH", team, {"members": []})
    assert (api.get("projects/p/").status_code, world.trace(project).seats) == (404, 1)


def test_a_lead_cannot_reach_a_project_through_its_team(world):
    world.project()
    team, api = team_in_project(world, world.labeler), world.api(world.outsider)
    assert api.send("PATCH", team, {"members": ["outsider@acme.test"]}).status_code == 403
    assert api.send("DELETE", team).status_code == 403
    assert api.post("invitations/", {"uses": 1, "teams": ["Night"]}).status_code == 403


def test_a_client_joins_no_team_and_a_lead_cannot_lock_themselves_out(world):
    world.project()
    api = world.api(world.lead)
    assert api.post("teams/", {"name": "A", "members": ["client@acme.test"]}).status_code == 400
    assert api.send("PATCH", "projects/p/access/", {"members": []}).status_code == 400
    assert api.get("projects/p/").status_code == 200


def test_a_deleted_teams_traces_reach_those_who_had_passed_them(world):
    project, team = world.project(traces=1), Team.objects.create(name="Night")
    Trace.objects.update(team=team)
    assert world.take(project, world.labeler) is NoWork.EMPTY
    world.api(world.lead).send("DELETE", f"teams/{team.pk}/")
    assert world.take(project, world.labeler).trace.external_id == "t0"


def issue(world, by, **body):
    api = world.api(world.lead)
    made = by.post("tokens/", {"name": "pipeline", **body}).json()
    api.client.defaults["HTTP_AUTHORIZATION"] = f"Bearer {made['token']}"
    return api, made


def test_a_narrowed_token_reads_and_exports_its_projects_and_nothing_else(world):
    for slug in "pq":
        world.project(slug=slug)
    api, made = issue(world, world.api(world.lead), projects=["p"], read_only=True)
    assert [project["slug"] for project in api.get("projects/").json()["results"]] == ["p"]
    assert api.get("projects/q/").status_code == 404
    assert api.post("projects/p/exports/", {"format": "annotations"}).status_code == 202
    assert api.post("projects/p/queue/next/").status_code == 403
    assert api.get("members/").status_code == api.post("tokens/", {"name": "x"}).status_code == 403
    assert made["token"] not in repr(list(Token.objects.values()))


def test_a_token_expires_and_none_made_with_it_outlives_it(world):
    soon = timezone.now() + timedelta(hours=1)
    api, made = issue(world, world.api(world.lead, expires_at=soon))
    assert Token.objects.get(pk=made["id"]).expires_at == soon
    assert api.get("me/").status_code == 200
    Token.objects.update(expires_at=timezone.now())
    assert api.get("me/").status_code == 401


def test_the_audit_log_says_who_changed_adjudicated_and_exported_what(world):
    project = world.project(traces=1)
    change(world, world.labeler, role="reviewer")
    adjudicate(rules_of(project), world.reviewer, world.trace(project).pk, first_error(0))
    world.api(world.client).post("projects/p/exports/", {"format": "annotations"})
    api = world.api(world.owner)

    events = api.get("audit/", {"page_size": 3}).json()["results"]

    assert [(event["actor"], event["action"]) for event in events] == [
        ("client@acme.test", "export.created"),
        ("reviewer@acme.test", "trace.adjudicated"),
        ("owner@acme.test", "member.role_changed"),
    ]
    assert api.get("audit/", {"action": "export"}).json()["results"] == events[:1]
    assert world.api(world.stranger).get("audit/").json()["results"] == []
