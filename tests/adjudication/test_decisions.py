from datetime import timedelta

import pytest
from django.utils import timezone

from annotations.models import ReviewerLease
from tenants.models import AuditEvent
from tests.world import first_error


@pytest.fixture
def project(world):
    """Two disputes: `labeler` says step 0, `labeler2` says step 1."""
    project = world.project(traces=2, overlap=2)
    for step, member in enumerate((world.labeler, world.labeler2)):
        for _ in range(2):
            world.label(project, member, first_error(step))
    return project


def path(world, project, id="t0"):
    return f"projects/p/traces/{world.trace(project, id).pk}/adjudication/"


def decide(world, project, member, step, **body):
    return world.api(member).post(path(world, project), {"annotations": first_error(step), **body})


def test_a_decision_is_final_and_leaves_the_votes_alone(world, project):
    assert decide(world, project, world.reviewer, 1).status_code == 200
    trace = world.trace(project)
    assert (trace.status, trace.origin, trace.final.first_error) == ("final", "adjudicated", 1)
    votes = trace.annotations.filter(kind="human", counts=True)
    assert sorted(vote.current.first_error for vote in votes) == [0, 1]
    assert AuditEvent.objects.filter(action="trace.adjudicated").count() == 1


def test_only_the_overruled_labeler_is_shown_the_decision(world, project):
    decide(world, project, world.reviewer, 1, reason="Step 1 is\0 fine")
    [shown] = world.api(world.labeler).get("projects/p/overruled/").json()["results"]
    assert (shown["trace_id"], shown["reason"]) == ("t0", "Step 1 is\0 fine")
    assert world.api(world.labeler2).get("projects/p/overruled/").json()["results"] == []


def test_a_vote_cannot_be_changed_to_match_the_decision(world, project):
    decide(world, project, world.reviewer, 1)
    pk = world.trace(project).assignments.get(member=world.labeler).pk
    body = {"annotations": first_error(1)}
    assert (
        world.api(world.labeler).post(f"projects/p/assignments/{pk}/submit/", body).status_code
        == 409
    )


def test_reopening_makes_it_a_dispute_again_and_the_latest_decision_counts(world, project):
    decide(world, project, world.reviewer, 1)
    assert world.api(world.lead).send("DELETE", path(world, project)).status_code == 204
    assert world.trace(project).status == "disputed"
    decide(world, project, world.lead, 2)
    assert world.trace(project).final.first_error == 2
    decide(world, project, world.reviewer, 1)
    assert world.trace(project).final.first_error == 1


def test_reviewers_lease_different_disputes_and_a_held_one_is_refused(world, project):
    def take(member):
        return world.api(member).post("projects/p/disputes/next/").json()["trace"]["id"]

    assert [take(world.reviewer), take(world.lead), take(world.reviewer)] == ["t0", "t1", "t0"]
    assert world.api(world.owner).post("projects/p/disputes/next/").status_code == 204
    assert decide(world, project, world.lead, 0).status_code == 409
    ReviewerLease.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert decide(world, project, world.lead, 0).status_code == 200


def test_a_reviewer_cannot_adjudicate_their_own_work(world):
    project = world.project(traces=1, overlap=2)
    world.label(project, world.labeler, first_error(0))
    world.label(project, world.reviewer, first_error(1))
    assert decide(world, project, world.reviewer, 1).status_code == 403
    assert world.api(world.reviewer).post("projects/p/disputes/next/").status_code == 204


def test_an_anonymous_project_hides_names_from_reviewers_and_clients_see_only_the_final(
    world, project
):
    world.api(world.lead).send("PATCH", "projects/p/", {"anonymous": True})
    decide(world, project, world.lead, 1)
    url = f"projects/p/traces/{world.trace(project).pk}/"
    assert b"acme.test" not in world.api(world.reviewer).get(url).content
    [final] = world.api(world.client).get(url).json()["annotations"]
    assert final["final"] and final["source"].startswith("reviewer-")
    [own] = world.api(world.labeler).get(url).json()["annotations"]
    assert (own["source"], own["final"]) == ("labeler@acme.test", False)


def test_a_reference_leaves_the_trace_in_the_queue(world):
    project = world.project(traces=1)
    url = f"projects/p/traces/{world.trace(project).pk}/reference/"
    world.api(world.lead).post(url, {"annotations": first_error(2)})
    trace = world.trace(project)
    assert (trace.status, trace.seats, trace.origin) == ("open", 1, "reference")
