import pytest

from annotations.assigning.batches import notice_finished_batches
from annotations.models import Batch, Trace
from annotations.progress import progress_of
from annotations.rules import rules_of
from annotations.work.queue import NoWork
from annotations.work.submit import skip_or_flag, submit
from tenants.models import Team, TeamMember
from tests.world import first_error, plain


@pytest.fixture
def project(world):
    return world.project(traces=3)


@pytest.fixture
def act(world, project):
    def act(action, *ids, **arguments):
        pks = [world.trace(project, id).pk for id in ids]
        body = {"action": action, "traces": pks, **arguments}
        return world.api(world.lead).post("projects/p/traces/bulk/", body).json()

    return act


def test_an_assigned_trace_is_kept_for_its_person_and_served_first(world, project, act):
    assert act("assign", "t2", member="Labeler@acme.test") == {"changed": 1, "left_out": 0}
    assert act("assign", "t2", member="labeler2@acme.test") == {"changed": 0, "left_out": 1}
    assert world.take(project, world.labeler).trace.external_id == "t2"


def test_a_client_cannot_be_given_work(act):
    assert "member" in act("assign", "t0", member="client@acme.test")["errors"]


def test_reassigning_moves_the_seat_and_the_first_holders_work_is_no_vote(world, project, act):
    held = world.take(project, world.labeler)
    assert act("reassign", "t0", "t1", member="labeler2@acme.test")["changed"] == 1
    assert submit(rules_of(project), world.labeler, held.pk, first_error(0)).late
    assert world.label(project, world.labeler2, first_error(1)).trace_id == held.trace_id
    assert world.trace(project).final.first_error == 1


def test_taking_work_back_frees_its_seat(world, project, act):
    world.take(project, world.labeler)
    act("unassign", "t0", holder="labeler@acme.test")
    assert world.take(project, world.labeler2).trace.external_id == "t0"


def test_a_teams_traces_reach_only_that_team_and_whoever_joins_it(world, project, act):
    team = Team.objects.create(name="Search")
    TeamMember.objects.create(team=team, member=world.labeler)
    act("assign_team", "t0", "t1", "t2", team=team.pk)
    assert world.take(project, world.labeler2) is NoWork.EMPTY
    TeamMember.objects.create(team=team, member=world.labeler2)
    assert world.take(project, world.labeler2).trace.external_id == "t0"


def test_a_raised_priority_is_served_next_even_behind_a_labelers_place(world, project, act):
    world.label(project, world.labeler, first_error(0))
    act("prioritize", "t2", priority=5)
    assert world.take(project, world.labeler).trace.external_id == "t2"


def test_a_flag_reaches_the_lead_who_can_return_the_trace(world, project, act):
    held = world.take(project, world.labeler)
    skip_or_flag(rules_of(project), world.labeler, held.pk, "Cut off", flag=True)
    [row] = world.api(world.lead).get("projects/p/skips/").json()["results"]
    assert (row["trace_id"], row["stage"], row["reason"]) == ("t0", "flagged", "Cut off")
    act("requeue", "t0")
    assert world.take(project, world.labeler2).trace.external_id == "t0"


def test_removing_spares_labeled_traces_unless_asked(world, project, act):
    world.label(project, world.labeler, first_error(0))
    assert act("remove", "t0", "t1") == {"changed": 1, "left_out": 1}
    assert act("remove", "t0", with_labels=True)["changed"] == 1
    assert progress_of(project).summary == {
        "total": 1,
        "open": 1,
        "disputed": 0,
        "flagged": 0,
        "final": 0,
    }


def test_an_action_on_a_filter_runs_as_a_job(world, project):
    world.add(project, [plain("m1", agent_model="m"), plain("m2", agent_model="m")])
    api = world.api(world.lead)
    body = {"action": "prioritize", "priority": 7, "filter": {"agent_model": "m"}}
    assert api.result(api.post("projects/p/traces/bulk/", body)) == {"changed": 2, "left_out": 0}
    assert {t.external_id for t in Trace.objects.filter(priority=7)} == {"m1", "m2"}
    body["filter"] = {"agent": "m"}
    assert api.post("projects/p/traces/bulk/", body).status_code == 400


def test_a_batch_finishes_when_all_its_traces_are_final(world, project, act):
    api = world.api(world.lead)
    pk = api.post("projects/p/batches/", {"name": "Week 1", "due": "2027-01-08"}).json()["id"]
    act("batch", "t0", "t1", batch=pk)
    for finished in (False, True):
        world.label(project, world.labeler, first_error(0))
        notice_finished_batches()
        assert bool(Batch.objects.get().finished_at) == finished
    [row] = world.api(world.client).get("projects/p/batches/").json()["results"]
    assert (row["traces"]["final"], row["traces"]["total"]) == (2, 2)


@pytest.mark.parametrize(
    ("query", "ids"),
    [
        ({"q": "100%"}, ["odd"]),
        ({"q": "%"}, ["odd"]),
        ({"status": "final"}, ["t0"]),
        ({"labeler": "labeler@acme.test"}, ["t0"]),
        ({"label": "incorrect"}, ["t0"]),
        ({"metadata": "suite=a=b"}, ["odd"]),
    ],
)
def test_filters_find_their_traces(world, project, query, ids):
    world.add(project, [plain("odd", task_description="Reach 100% coverage", suite="a=b")])
    world.label(project, world.labeler, first_error(0))
    found = world.api(world.lead).get("projects/p/traces/", query).json()["results"]
    assert [row["id"] for row in found] == ids


def test_a_client_cannot_filter_by_labeler_nor_a_labeler_by_status(world, project):
    for member, query in ((world.client, {"labeler": "a"}), (world.labeler, {"status": "final"})):
        assert world.api(member).get("projects/p/traces/", query).status_code == 400
