import pytest

from annotations.guidelines.services import publish
from annotations.models import Assignment, Review
from annotations.rules import rules_of
from annotations.work.decisions import adjudicate
from annotations.work.editions import Seen
from annotations.work.submit import save_draft, submit
from prmplatform.projects.services import change_config
from tenants.errors import Stale
from tests.quality.helpers import RIGHT, WRONG, configure
from tests.world import first_error

THIRD = first_error(2)


@pytest.fixture
def dispute(world):
    project = world.project(traces=1, overlap=2)
    configure(world, project, review_rate=1)
    world.label(project, world.labeler, RIGHT)
    world.label(project, world.labeler2, WRONG)
    return project


def review(world, action, **body):
    pk = Review.objects.earliest("pk").pk
    return world.api(world.reviewer).post(f"projects/p/reviews/{pk}/{action}/", body)


def test_a_second_tab_overwrites_neither_a_draft_nor_an_answer(world):
    project = world.project(traces=1)
    who = (rules_of(project), world.labeler, world.take(project, world.labeler).pk)
    save_draft(*who, WRONG, seen=Seen(0, "first"))
    save_draft(*who, RIGHT, seen=Seen(0, "first"))  # it missed the reply
    for write in (save_draft, submit):
        with pytest.raises(Stale) as refusal:
            write(*who, THIRD, seen=Seen(0, "second"))
        assert refusal.value.current["draft"] == RIGHT
    submit(*who, RIGHT, seen=Seen(2, "first"))
    with pytest.raises(Stale) as refusal:
        submit(*who, THIRD, seen=Seen(2, "second"))
    assert world.trace(project).final.first_error == 1

    submit(*who, THIRD, seen=Seen(refusal.value.current["edition"], "second"))
    assert world.trace(project).final.first_error == 2


def test_over_rest_the_precondition_is_optional_and_a_repeat_is_no_conflict(world):
    world.project(traces=1)
    api = world.api(world.labeler)
    held = api.post("projects/p/queue/next/").json()
    path = f"projects/p/assignments/{held['id']}/submit/"
    first = {"annotations": RIGHT, "based_on": held["edition"]}
    assert [api.post(path, first).status_code for _ in range(2)] == [200, 200]
    refused = api.post(path, first | {"annotations": WRONG})
    assert refused.status_code == 409
    assert refused.json()["current"]["annotations"]["process_reward"]["first_error_step"] == 1
    assert api.post(path, {"annotations": WRONG}).status_code == 200


def test_a_decision_from_an_older_page_shows_the_one_that_it_would_replace(world, dispute):
    path = f"projects/p/traces/{world.trace(dispute).pk}/adjudication/"
    lead, owner = world.api(world.lead), world.api(world.owner)
    seen = {"based_on": lead.get(path).json()["edition"]}
    for _ in range(2):
        assert lead.post(path, seen | {"annotations": RIGHT}).status_code == 200

    refused = owner.post(path, seen | {"annotations": THIRD})

    current = refused.json()["current"]
    assert (refused.status_code, current["decision"]["by"]) == (409, "lead@acme.test")
    assert owner.send("DELETE", path, seen).status_code == 409
    assert world.trace(dispute).final.first_error == 1
    owner.post(path, {"annotations": THIRD, "based_on": current["edition"]})
    assert world.trace(dispute).final.first_error == 2


@pytest.mark.parametrize(("choice", "final"), [("keep", 0), ("replace", 2)])
def test_a_correction_replaces_a_decision_only_on_purpose(world, dispute, choice, final):
    adjudicate(rules_of(dispute), world.lead, world.trace(dispute).pk, WRONG)
    refused = review(world, "correct", annotations=THIRD)
    assert refused.status_code == 409
    seen = refused.json()["current"]["decision"]["revision"]
    chosen = {"annotations": THIRD, "if_decided": choice}
    assert review(world, "correct", **chosen, based_on=seen - 1).status_code == 409

    done = review(world, "correct", **chosen, based_on=seen).json()

    assert done["correction"]["process_reward"]["first_error_step"] == 2
    assert done["annotations"]["process_reward"]["first_error_step"] == 1
    assert world.trace(dispute).final.first_error == final


def test_a_reviewer_is_told_before_sending_back_a_vote_on_a_decided_trace(world, dispute):
    adjudicate(rules_of(dispute), world.lead, world.trace(dispute).pk, WRONG)
    assert review(world, "send-back", comment="Again").status_code == 409
    assert not Assignment.objects.filter(stage="returned").exists()
    assert review(world, "send-back", comment="Again", if_decided="keep").status_code == 200


def test_an_answer_records_the_guidelines_that_were_shown(world):
    project = world.project(traces=2)
    rules = rules_of(project)
    publish(world.lead, project, "One")
    held = world.take(project, world.labeler)
    publish(world.lead, project, "Two")
    assert submit(rules, world.labeler, held.pk, RIGHT).assignment.guidelines.number == 1

    held = world.take(project, world.labeler)
    publish(world.lead, project, "Three")
    assert world.take(project, world.labeler).guidelines.number == 3  # in another tab
    done = submit(rules, world.labeler, held.pk, RIGHT, guidelines=2)
    assert done.assignment.guidelines.number == 2


def test_a_correction_made_under_an_older_configuration_is_not_stored(world, dispute):
    change_config(world.lead, dispute, rules_of(dispute).version.text + "# changed\n")
    refused = review(world, "correct", annotations=THIRD, scheme_version=1)
    assert (refused.status_code, refused.json()["current"]) == (409, {"scheme_version": 2})
    assert review(world, "correct", annotations=THIRD, scheme_version=2).status_code == 200
