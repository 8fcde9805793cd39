import pytest

from annotations.models import Review
from tests.quality.helpers import RIGHT, WRONG, configure
from tests.world import first_error

SECRET = "Ask Dana about this"


@pytest.fixture
def votes(world):
    project = world.project(traces=1, overlap=2)
    configure(world, project, review_rate=1)
    return world.label(project, world.labeler, RIGHT), world.label(project, world.labeler2, WRONG)


def all_that_they_read(world, member, vote):
    api, pages = world.api(member), world.browser(member)
    routes = (f"traces/{vote.trace_id}/", "overruled/", "feedback/")
    texts = [api.get(f"projects/p/{route}").text for route in routes]
    for page in (*routes, "", f"overruled/{vote.trace_id}/", f"feedback/{vote.pk}/"):
        texts.append(pages.get(f"/o/acme/p/p/{page}").text)
    return "".join(texts)


def exported(api, **options):
    result = api.result(
        api.post("projects/p/exports/", {"format": "annotations", "options": options})
    )
    return b"".join(api.get(result["files"][0]["url"]).streaming_content).decode()


def review(world, vote, action, **body):
    pk = Review.objects.get(assignment=vote).pk
    done = world.api(world.reviewer).post(f"projects/p/reviews/{pk}/{action}/", body)
    assert done.status_code == 200


def test_a_decisions_reason_reaches_its_labelers_and_never_the_client(world, votes):
    lead = world.api(world.lead)
    body = {"annotations": first_error(2), "reason": SECRET}
    lead.post(f"projects/p/traces/{votes[0].trace_id}/adjudication/", body)
    assert SECRET in all_that_they_read(world, world.labeler, votes[0])
    assert SECRET in all_that_they_read(world, world.reviewer, votes[0])
    assert SECRET not in all_that_they_read(world, world.client, votes[0])
    assert SECRET not in exported(world.api(world.client)) + exported(lead)
    assert SECRET in exported(lead, names=True)


def test_a_comment_for_one_labeler_reaches_no_peer(world, votes):
    review(world, votes[0], "correct", annotations=first_error(2), comment=SECRET)
    assert SECRET in all_that_they_read(world, world.labeler, votes[0])
    assert SECRET not in all_that_they_read(world, world.labeler2, votes[1])
    assert SECRET not in all_that_they_read(world, world.client, votes[0])
    page = world.browser(world.lead).get(f"/o/acme/p/p/disputes/{votes[0].trace_id}/")
    assert f'value="{SECRET}' not in page.text


def test_the_comments_of_an_accepted_answer_reach_its_labeler(world, votes):
    review(world, votes[0], "accept", step_comments={"1": SECRET})
    pages = world.browser(world.labeler)
    for page in ("", "feedback/", f"feedback/{votes[0].pk}/"):
        assert SECRET in pages.get(f"/o/acme/p/p/{page}").text
    [row] = world.api(world.labeler).get("projects/p/feedback/").json()["results"]
    assert row["step_comments"] == {"1": SECRET}


def test_labels_changed_before_sending_back_reach_the_labeler_and_decide_nothing(world, votes):
    review(world, votes[0], "send-back", annotations=first_error(2))
    [row] = world.api(world.labeler).get("projects/p/rework/").json()["results"]
    assert row["correction"]["process_reward"]["first_error_step"] == 2
    trace = world.trace(votes[0].project)
    assert (trace.status, trace.final) == ("open", None)
    assert sorted(a.current.first_error for a in trace.annotations.all()) == [0, 1]
