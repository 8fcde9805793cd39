import ast
from pathlib import Path

import pytest

from annotations.models import Assignment, Flag, Labeler, Pause, Qualification, Review, Stage
from annotations.rules import rules_of
from annotations.work import decisions, reviews
from annotations.work.assignments import WorkState, state_of
from annotations.work.labeler_status import pause
from annotations.work.purposes import set_purpose
from annotations.work.queue import NoWork
from annotations.work.submit import skip_or_flag, submit, take_back
from tenants.errors import Conflict
from tests.exports.helpers import say
from tests.quality.helpers import RIGHT, WRONG, configure, known, run_out


def test_only_the_table_of_moves_sets_a_stage():
    def sets_stage(node):
        if isinstance(node, ast.Attribute):
            return node.attr == "stage" and isinstance(node.ctx, ast.Store)
        is_update = isinstance(node, ast.Call) and getattr(node.func, "attr", "") == "update"
        return is_update and any(keyword.arg == "stage" for keyword in node.keywords)

    root = Path(__file__).parents[2]
    files = [
        f for package in ("annotations", "prmplatform") for f in (root / package).rglob("*.py")
    ]
    assert [f for f in files if any(map(sets_stage, ast.walk(ast.parse(f.read_text()))))] == []


@pytest.mark.parametrize("how", ["paused", "expired", "decided"])
def test_a_flag_never_takes_away_a_label_that_others_settled(world, how):
    project = world.project(traces=1)
    rules, held = rules_of(project), world.take(project, world.labeler)
    if how == "decided":
        decisions.adjudicate(rules, world.lead, held.trace_id, RIGHT)
    else:
        pause(world.lead, rules, world.labeler) if how == "paused" else run_out(held)
        world.label(project, world.labeler2, RIGHT)
    with pytest.raises(Conflict):
        skip_or_flag(rules, world.labeler, held.pk, "Broken", flag=True)
    assert world.trace(project).final.first_error == 1


def test_someone_paused_neither_reviews_nor_decides_and_holds_nothing(world):
    project = world.project(traces=1, overlap=2)
    configure(world, project, review_rate=1)
    trace = world.label(project, world.labeler, RIGHT).trace_id
    world.label(project, world.labeler2, WRONG)
    rules = rules_of(project)
    decisions.next_dispute(rules, world.reviewer)
    review = reviews.next_review(rules, world.reviewer)
    pause(world.lead, rules, world.reviewer)
    for act in (
        lambda: decisions.adjudicate(rules, world.reviewer, trace, RIGHT),
        lambda: decisions.next_dispute(rules, world.reviewer),
        lambda: reviews.accept(rules, world.reviewer, review.pk),
        lambda: reviews.next_review(rules, world.reviewer),
    ):
        with pytest.raises(Conflict, match="paused"):
            act()
    assert decisions.next_dispute(rules, world.lead).trace_id == trace
    assert reviews.next_review(rules, world.lead) == review


def test_a_failed_test_that_is_no_longer_required_bars_nobody(world):
    project = world.project(traces=1)
    rules = rules_of(project)
    pause(world.lead, rules, world.labeler2)
    Labeler.objects.update(pause="", qualification=Qualification.FAILED)
    skip_or_flag(rules, world.labeler, world.take(project, world.labeler).pk, "")
    assert world.trace(project).status == "open"
    assert world.take(project, world.labeler2).trace.external_id == "t0"


def test_what_people_write_is_never_taken_for_a_state(world):
    project = world.project(traces=1, overlap=2)
    rules = rules_of(project)
    skipper, flagger = (world.take(project, m) for m in (world.labeler, world.labeler2))
    skip_or_flag(rules, world.labeler, skipper.pk, "")
    skip_or_flag(rules, world.labeler2, flagger.pk, "Skipped by everyone", flag=True)
    with pytest.raises(Conflict):
        take_back(rules, world.labeler, skipper.pk)
    assert world.trace(project).flag == Flag.REPORTED
    assert pause(world.lead, rules, world.labeler, "Call me").pause == Pause.BY_LEAD


def test_gold_that_becomes_work_is_served_to_those_who_answered_it(world):
    project = world.project(traces=1, overlap=2)
    [gold] = known(world, project, "gold")
    configure(world, project, gold_rate=1)
    rules, people = rules_of(project), (world.labeler, world.labeler2)
    for member in people:
        served = [world.label(project, member, RIGHT).trace.external_id for _ in range(2)]
        assert served == ["gold0", "t0"]
        assert world.take(project, member) == NoWork.EMPTY

    set_purpose(world.lead, rules, [gold.pk], "work")

    for member in people:
        assert world.label(project, member, RIGHT).trace_id == gold.pk
    trace = world.trace(project, "gold0")
    assert (trace.votes, trace.origin, Review.objects.count()) == (2, "agreed", 0)


def test_a_labeler_can_tell_whether_their_work_still_counts(world):
    project = world.project(traces=1)
    rules, held = rules_of(project), world.take(project, world.labeler)

    def state():
        return state_of(Assignment.objects.get(pk=held.pk))

    assert state() == WorkState.OPEN
    run_out(held)
    world.take(project, world.labeler2)
    assert state() == WorkState.LOST
    assert submit(rules, world.labeler, held.pk, RIGHT).assignment.stage == Stage.SUBMITTED
    assert state() == WorkState.LATE


def test_nothing_is_assigned_to_someone_who_is_paused(world):
    project = world.project(traces=1)
    pause(world.lead, rules_of(project), world.labeler)
    body = {"action": "assign", "traces": [world.trace(project).pk], "member": "labeler@acme.test"}
    refused = world.api(world.lead).post("projects/p/traces/bulk/", body)
    assert (refused.status_code, "paused" in refused.json()["detail"]) == (409, True)
    assert world.take(project, world.labeler2).trace_id == world.trace(project).pk


def test_a_trace_waits_for_nobody_whose_vote_was_imported(world):
    project = world.project(traces=1, overlap=2)
    say(world, project, "t0", world.labeler, RIGHT)
    skip_or_flag(rules_of(project), world.labeler2, world.take(project, world.labeler2).pk, "")
    assert world.trace(project).flag == Flag.SKIPPED


def test_a_reassignment_that_is_left_out_takes_nothing_from_the_holder(world):
    project = world.project(traces=1)
    held = world.take(project, world.labeler)
    decisions.adjudicate(rules_of(project), world.lead, held.trace_id, RIGHT)
    body = {"action": "reassign", "traces": [held.trace_id], "member": "labeler2@acme.test"}
    assert world.api(world.lead).post("projects/p/traces/bulk/", body).json()["changed"] == 0
    assert Assignment.objects.get().stage == Stage.LEASED


def test_a_trace_can_be_reassigned_to_the_only_other_labeler_who_has_skipped_it(world):
    project = world.project(traces=1, overlap=2)
    skipped, held = (world.take(project, who) for who in (world.labeler2, world.labeler))
    skip_or_flag(rules_of(project), world.labeler2, skipped.pk, "")
    body = {"action": "reassign", "traces": [held.trace_id], "member": "labeler2@acme.test"}
    assert world.api(world.lead).post("projects/p/traces/bulk/", body).json()["changed"] == 1
    assert world.take(project, world.labeler2).pk == skipped.pk
    assert not world.trace(project).flag
