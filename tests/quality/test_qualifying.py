import pytest

from annotations.models import Labeler
from annotations.rules import rules_of
from annotations.work.queue import NoWork
from annotations.work.submit import skip_or_flag, submit
from tenants.errors import Conflict
from tests.quality.helpers import RIGHT, WRONG, configure, known


@pytest.fixture
def project(world):
    made = world.project(traces=2)
    known(world, made, "test", 2)
    configure(world, made, require_test=True, pass_mark=1)
    return made


def decide(world, qualification):
    path = f"projects/p/quality/labelers/{world.labeler.pk}/"
    return world.api(world.lead).send("PATCH", path, {"qualification": qualification})


def test_practice_comes_first_and_explains_itself_only_afterwards(world, project):
    [trace] = known(world, project, "practice")
    path = f"projects/p/quality/traces/{trace.pk}/explanation/"
    world.api(world.lead).send("PUT", path, {"explanation": "It misreads the **page**."})
    api = world.api(world.labeler)
    taken = api.post("projects/p/queue/next/").json()
    feedback = f"projects/p/assignments/{taken['id']}/feedback/"
    assert (taken["purpose"], api.get(feedback).json()["practice"]) == ("practice", None)

    submit(rules_of(project), world.labeler, taken["id"], WRONG)

    lesson = api.get(feedback).json()["practice"]
    assert (lesson["score"], lesson["expected"]["process_reward"]["first_error_step"]) == (0, 1)
    shown = world.browser(world.labeler).get(f"/o/acme/p/p/feedback/{taken['id']}/")
    assert "<strong>page</strong>" in shown.text
    assert world.take(project, world.labeler).purpose == "test"


def test_passing_the_test_opens_the_work_and_uses_none_of_the_cap(world, project):
    for _ in range(2):
        assert world.label(project, world.labeler, RIGHT).purpose == "test"
    labeler = Labeler.objects.get(member=world.labeler)
    assert (labeler.qualification, labeler.test_score, labeler.submitted) == ("passed", 1, 0)
    assert world.take(project, world.labeler).purpose == "work"


def test_a_test_answer_is_final_and_its_right_answer_stays_hidden(world, project):
    taken = world.label(project, world.labeler, WRONG)
    with pytest.raises(Conflict):
        submit(rules_of(project), world.labeler, taken.pk, RIGHT)
    feedback = world.api(world.labeler).get(f"projects/p/assignments/{taken.pk}/feedback/")
    assert feedback.json() == {"review": None, "practice": None}


def test_failing_bars_the_work_until_a_retake_is_passed(world, project):
    for answer in (RIGHT, WRONG):
        world.label(project, world.labeler, answer)
    assert world.take(project, world.labeler) is NoWork.FAILED_TEST
    decide(world, "untested")
    for _ in range(2):
        assert world.label(project, world.labeler, RIGHT).purpose == "test"
    assert world.take(project, world.labeler).purpose == "work"


def test_a_lead_can_grant_the_qualification_but_not_invent_a_pass(world, project):
    assert decide(world, "passed").status_code == 400
    world.take(project, world.labeler)
    assert decide(world, "granted").json()["qualification"] == "granted"
    assert world.take(project, world.labeler).purpose == "work"


@pytest.mark.parametrize("flag", [False, True])
def test_passing_on_a_test_trace_scores_nothing_and_leaves_it_for_others(world, project, flag):
    world.label(project, world.labeler, RIGHT)
    skip_or_flag(
        rules_of(project), world.labeler, world.take(project, world.labeler).pk, "Hard", flag=flag
    )
    assert world.take(project, world.labeler) is NoWork.FAILED_TEST
    assert Labeler.objects.get(member=world.labeler).test_score == 0.5
    assert [world.label(project, world.labeler2, RIGHT).purpose for _ in range(2)] == ["test"] * 2


def test_a_required_test_without_traces_admits_only_leads(world):
    project = world.project(traces=1)
    configure(world, project, require_test=True)
    assert world.take(project, world.labeler) is NoWork.UNQUALIFIED
    assert world.take(project, world.lead).purpose == "work"


def test_a_skipped_trace_reaches_the_lead_when_the_only_other_labeler_fails(world, project):
    decide(world, "granted")
    skip_or_flag(
        rules_of(project), world.labeler, world.take(project, world.labeler).pk, "Unreadable"
    )
    for _ in range(2):
        world.label(project, world.labeler2, WRONG)
    assert world.trace(project).status == "flagged"
