"""What a lead decided about a trace holds, whichever way a labeler comes at it."""

import pytest

from annotations.models import Assignment, Trace
from annotations.revisions import NewRevision, derive, get_source, record
from annotations.rules import rules_of
from annotations.schemes import PRESETS
from annotations.work.decisions import adjudicate
from annotations.work.queue import NoWork
from annotations.work.settle import settle_ids
from annotations.work.submit import save_draft, skip_or_flag
from prmplatform.projects.services import change_config, change_rules
from tenants.models import Team, TeamMember
from tests.quality.helpers import RIGHT, WRONG, configure, known, run_out


def act(world, action, **body):
    """On every trace, unless a filter is given."""
    api = world.api(world.lead)
    return api.result(api.post("projects/p/traces/bulk/", {"action": action, "filter": {}} | body))


def test_assigned_work_is_hidden_until_it_is_served(world):
    """Or it could be done without the test or past the cap, and what is not listed is gold."""
    project = world.project(traces=1)
    act(world, "assign", member="labeler@acme.test")
    api, seat = world.api(world.labeler), Assignment.objects.get()

    def seen():
        lists = [api.get(f"projects/p/{name}/").json() for name in ("assignments", "traces")]
        return [len(found["results"]) for found in lists], [
            api.get(f"projects/p/assignments/{seat.pk}/").status_code,
            api.get(f"projects/p/traces/{seat.trace_id}/").status_code,
            api.post(
                f"projects/p/assignments/{seat.pk}/submit/", {"annotations": RIGHT}
            ).status_code,
        ]

    assert seen() == ([0, 0], [404] * 3)
    world.take(project, world.labeler)
    assert seen() == ([1, 1], [200] * 3)


@pytest.mark.parametrize("fate", ["adjudicated", "flagged", "enough votes"])
def test_an_assigned_trace_that_needs_no_more_votes_is_not_served(world, fate):
    project = world.project(traces=1, overlap=2)
    act(world, "assign", member="labeler@acme.test")
    if fate == "adjudicated":
        adjudicate(rules_of(project), world.lead, world.trace(project).pk, RIGHT)
    elif fate == "flagged":
        held = world.take(project, world.labeler2)
        skip_or_flag(rules_of(project), world.labeler2, held.pk, "Cut off", flag=True)
    else:
        world.label(project, world.labeler2, RIGHT)
        change_rules(world.lead, project, overlap=1)
    assert world.take(project, world.labeler) is NoWork.EMPTY


def test_reassigning_takes_the_seat_of_whoever_has_not_begun(world):
    project = world.project(traces=1, overlap=2)
    world.take(project, world.labeler)
    act(world, "assign", member="labeler2@acme.test")
    act(world, "reassign", member="reviewer@acme.test")
    assert Assignment.objects.get(stage="released").member == world.labeler2


def test_a_trace_given_to_a_team_does_not_return_to_someone_outside_it(world):
    project = world.project(traces=1)
    run_out(world.take(project, world.labeler))
    team = Team.objects.create(name="Experts")
    TeamMember.objects.create(team=team, member=world.labeler2)
    act(world, "assign_team", team=team.pk)
    assert world.take(project, world.labeler) is NoWork.EMPTY
    run_out(world.take(project, world.labeler2))
    assert world.take(project, world.labeler2).trace.external_id == "t0"
    assert world.take(project, world.labeler) is NoWork.EMPTY


def test_work_that_a_lead_took_back_cannot_be_regained_or_flagged(world):
    project = world.project(traces=1)
    held, api = world.take(project, world.labeler), world.api(world.labeler)
    act(world, "unassign")
    url = f"projects/p/assignments/{held.pk}/"
    assert api.post(url + "flag/", {"reason": "Broken"}).status_code == 409
    assert api.post(url + "skip/").status_code == 200
    assert api.post(url + "take-back/").json()["stage"] == "released"
    assert world.trace(project).seats == 1


def test_someone_who_failed_the_test_cannot_vote_on_traces_that_they_once_held(world):
    project = world.project(traces=2)
    skipped = world.take(project, world.labeler)
    skip_or_flag(rules_of(project), world.labeler, skipped.pk, "")
    held = world.take(project, world.labeler)
    run_out(held)
    known(world, project, "test")
    configure(world, project, require_test=True)
    world.label(project, world.labeler, WRONG)

    api, url = world.api(world.labeler), f"projects/p/assignments/{held.pk}/"
    assert api.send("PUT", url + "draft/", {"draft": RIGHT}).json()["stage"] == "expired"
    assert api.post(url + "submit/", {"annotations": RIGHT}).status_code == 409
    assert api.post(f"projects/p/assignments/{skipped.pk}/take-back/").status_code == 409


@pytest.mark.parametrize("mistake", [{"skipped": "yes"}, {"id": ""}, {"labeler": " "}])
def test_a_mistyped_filter_never_selects_every_trace(world, mistake):
    world.project(traces=2)
    body = {"action": "remove", "filter": mistake}
    assert world.api(world.lead).post("projects/p/traces/bulk/", body).status_code == 400
    assert Trace.objects.count() == 2


@pytest.mark.parametrize(("wanted", "id"), [("true", "t0"), ("1", "t0"), ("False", "t1")])
def test_the_filter_for_skips(world, wanted, id):
    project = world.project(traces=2)
    skip_or_flag(rules_of(project), world.labeler, world.take(project, world.labeler).pk, "")
    found = world.api(world.lead).get("projects/p/traces/", {"skipped": wanted}).json()
    assert [row["id"] for row in found["results"]] == [id]


def test_a_draft_keeps_its_labels_when_its_trace_is_assigned_to_its_writer_again(world):
    project = world.project(traces=1)
    held = world.take(project, world.labeler)
    save_draft(rules_of(project), world.labeler, held.pk, RIGHT)
    act(world, "unassign")
    change_config(world.lead, project, PRESETS["per_step"])
    act(world, "assign", member="labeler@acme.test")
    again = world.take(project, world.labeler)
    assert (again.draft, again.version.number) == (RIGHT, 1)


def test_nobody_is_given_a_trace_on_which_their_vote_was_imported(world):
    project = world.project(traces=2, overlap=2)
    rules, trace = rules_of(project), world.trace(project)
    vote = NewRevision(trace.pk, derive(rules.config, RIGHT, trace.content))
    record(get_source(project, "human", "labeler@acme.test"), rules.version, vote)
    settle_ids(rules, [trace.pk])
    assert act(world, "assign", member="labeler@acme.test", filter={"id": "t0"})["changed"] == 0
    assert world.take(project, world.labeler).trace.external_id == "t1"
    assert world.take(project, world.labeler2).trace.external_id == "t0"
