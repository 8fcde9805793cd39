import random
from datetime import timedelta

import pytest
from django.utils import timezone

from annotations.models import Assignment, Labeler, Review
from annotations.rules import rules_of
from annotations.work.labeler_status import pause
from annotations.work.queue import NoWork
from annotations.work.submit import save_draft, submit
from prmplatform.projects.services import change_rules
from tenants.errors import Conflict
from tests.quality.helpers import RIGHT, WRONG, configure, known


@pytest.fixture
def project(world):
    made = world.project(traces=2)
    configure(world, made, review_rate=1)
    return made


@pytest.fixture
def vote(world, project):
    return world.label(project, world.labeler, WRONG)


def decide(world, action, by=None, **body):
    pk = Review.objects.latest("pk").pk
    return world.api(by or world.reviewer).post(f"projects/p/reviews/{pk}/{action}/", body)


def test_a_share_of_votes_is_sampled_and_gold_never(world):
    random.seed(3)
    project = world.project(traces=16)
    known(world, project, "gold", 3)
    configure(world, project, review_rate=0.5, gold_rate=1)
    for _ in range(19):
        world.label(project, world.labeler, RIGHT)
    assert 4 <= Review.objects.count() <= 12
    assert not Review.objects.exclude(assignment__purpose="work").exists()


def test_accepted_work_stays_final_and_can_no_longer_be_changed(world, project, vote):
    assert decide(world, "accept").json()["decision"] == "accepted"
    assert decide(world, "send-back", world.lead, comment="No").status_code == 409
    with pytest.raises(Conflict):
        submit(rules_of(project), world.labeler, vote.pk, RIGHT)
    assert world.trace(project).final.first_error == 0


def test_a_correction_is_final_keeps_the_vote_and_is_shown_to_the_labeler(world, project, vote):
    assert decide(world, "correct", annotations=WRONG).status_code == 400
    decide(world, "correct", annotations=RIGHT, step_comments={"0": "This one is fine"})

    trace = world.trace(project)
    assert (trace.origin, trace.final.first_error) == ("adjudicated", 1)
    assert [r.first_error for r in trace.annotations.get(kind="human").revisions.all()] == [0]
    told = world.api(world.labeler).get(f"projects/p/assignments/{vote.pk}/feedback/")
    assert told.json()["review"]["correction"]["process_reward"]["first_error_step"] == 1
    shown = world.browser(world.labeler).get(f"/o/acme/p/p/feedback/{vote.pk}/")
    assert "This one is fine" in shown.text
    assert "reviewer@" not in told.text + shown.text


def test_work_sent_back_is_no_final_label_until_it_returns_whatever_its_age(world, project, vote):
    rules = rules_of(project)
    Assignment.objects.update(finished_at=timezone.now() - timedelta(days=30))
    decide(world, "send-back", step_comments={"1": "Look a\0gain"})

    trace = world.trace(project)
    assert (trace.status, trace.final, trace.seats) == ("open", None, 0)
    [told] = world.api(world.labeler).get("projects/p/rework/").json()["results"]
    assert told["step_comments"] == {"1": "Look a\0gain"}
    assert world.take(project, world.labeler).pk == vote.pk
    assert save_draft(rules, world.labeler, vote.pk, RIGHT).expires_at is None

    assert not submit(rules, world.labeler, vote.pk, RIGHT).late

    assert (world.trace(project).origin, world.trace(project).final.first_error) == ("agreed", 1)
    assert Labeler.objects.get().submitted == 1
    assert world.api(world.labeler).get("projects/p/rework/").json()["results"] == []


def test_rework_comes_past_the_cap_and_is_always_reviewed_again(world, project, vote):
    decide(world, "send-back", comment="Again")
    change_rules(world.lead, project, cap=1)
    configure(world, project, review_rate=0)
    world.label(project, world.labeler, WRONG)
    assert [review.decision for review in Review.objects.order_by("pk")] == ["sent_back", "pending"]
    assert world.take(project, world.labeler) is NoWork.CAPPED


@pytest.mark.parametrize("paused_first", [True, False])
def test_the_rework_of_someone_paused_goes_to_another_labeler(world, project, vote, paused_first):
    acts = [
        lambda: decide(world, "send-back", comment="Again"),
        lambda: pause(world.lead, rules_of(project), world.labeler),
    ]
    for act in reversed(acts) if paused_first else acts:
        act()
    assert world.label(project, world.labeler2, RIGHT).trace_id == vote.trace_id
    assert (world.trace(project).votes, world.trace(project).final.first_error) == (1, 1)


def test_sending_back_needs_a_comment_on_a_step_that_exists(world, project, vote):
    assert "comment" in decide(world, "send-back", comment=" ").json()["errors"]
    refused = decide(world, "send-back", step_comments={"99": "Here"})
    assert "step_comments.99" in refused.json()["errors"]
    assert Review.objects.get().decision == "pending"


def test_an_answer_that_changed_while_it_was_read_is_not_accepted(world, project, vote):
    read = world.api(world.reviewer).post("projects/p/reviews/next/").json()
    submit(rules_of(project), world.labeler, vote.pk, RIGHT)
    assert decide(world, "accept", revision=read["revision"]).status_code == 409


@pytest.mark.parametrize("role", ["reviewer", "lead"])
def test_nobody_reviews_their_own_work(world, project, role):
    member = getattr(world, role)
    world.label(project, member, RIGHT)
    assert world.api(member).post("projects/p/reviews/next/").status_code == 204
    assert decide(world, "accept", member).status_code == 403


def test_a_reviewer_does_not_see_a_peers_vote_on_a_trace_that_they_hold(world, project, vote):
    change_rules(world.lead, project, overlap=2)
    assert world.take(project, world.reviewer).trace_id == vote.trace_id
    assert world.api(world.reviewer).get("projects/p/reviews/").json()["results"] == []


def test_two_reviewers_get_different_work_and_can_pass_some_on(world, project, vote):
    world.label(project, world.labeler, RIGHT)
    one, other = world.api(world.reviewer), world.api(world.lead)
    first = one.post("projects/p/reviews/next/").json()["id"]
    assert one.post("projects/p/reviews/next/").json()["id"] == first
    assert other.post("projects/p/reviews/next/").json()["id"] != first
    assert one.post("projects/p/reviews/next/", {"after": first}).status_code == 204
    assert world.api(world.owner).post("projects/p/reviews/next/").json()["id"] == first


def test_an_anonymous_project_keeps_names_from_reviewers(world, project, vote):
    change_rules(world.lead, project, anonymous=True)
    api, pages = world.api(world.reviewer), world.browser(world.reviewer)
    for path in ("reviews/", f"reviews/{Review.objects.get().pk}/"):
        for seen in (api.get(f"projects/p/{path}"), pages.get(f"/o/acme/p/p/{path}")):
            assert "labeler-" in seen.text
            assert "labeler@" not in seen.text


def test_a_lead_can_have_someones_latest_votes_reviewed(world):
    project = world.project(traces=3)
    votes = [world.label(project, world.labeler, RIGHT).pk for _ in range(3)]
    api, path = world.api(world.lead), f"projects/p/quality/labelers/{world.labeler.pk}/reviews/"
    assert api.post(path, {"count": 2}).json() == {"count": 2}
    assert set(Review.objects.values_list("assignment", flat=True)) == set(votes[1:])
    assert api.post(path, {"count": 2}).json() == {"count": 1}
