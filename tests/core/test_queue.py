from datetime import timedelta

import pytest
from django.utils import timezone

from annotations.models import Annotation, Assignment, Revision, Trace
from annotations.progress import fold_tallies, progress_of
from annotations.rules import rules_of
from annotations.schemes import PRESETS
from annotations.work.leases import free_lost_seats
from annotations.work.queue import NoWork
from annotations.work.submit import save_draft, skip_or_flag, submit, take_back
from prmplatform.projects.services import change_config, change_rules
from tenants.errors import Conflict
from tests.world import first_error, plain, rated


def run_out(assignment):
    past = timezone.now() - timedelta(seconds=1)
    Assignment.objects.filter(pk=assignment.pk).update(expires_at=past)


def test_a_trace_goes_from_the_queue_to_a_final_label_over_rest(world):
    world.project(traces=1)
    api = world.api(world.labeler)
    taken = api.post("projects/p/queue/next/").json()
    assert api.post("projects/p/queue/next/").json()["id"] == taken["id"]
    assert taken["trace"]["steps"][1]["action"] == "look(page=1)"

    done = api.post(
        f"projects/p/assignments/{taken['id']}/submit/", {"annotations": first_error(1)}
    )

    assert done.json()["annotations"]["process_reward"]["labels"] == [1, -1, -1]
    assert api.post("projects/p/queue/next/").status_code == 204
    [row] = world.api(world.lead).get("projects/p/traces/", {"id": "t0"}).json()["results"]
    assert row["status"] == "final"


def test_a_step_past_the_end_is_a_400_that_names_the_field(world):
    taken = world.take(world.project(traces=1), world.labeler)
    refused = world.api(world.labeler).post(
        f"projects/p/assignments/{taken.pk}/submit/", {"annotations": first_error(99)}
    )
    assert (refused.status_code, refused["Content-Type"]) == (400, "application/problem+json")
    assert "first_error_step" in next(iter(refused.json()["errors"]))


def test_submitting_twice_keeps_one_annotation_and_a_change_adds_a_revision(world):
    project = world.project(traces=1)
    taken = world.label(project, world.labeler, first_error(0))
    submit(rules_of(project), world.labeler, taken.pk, first_error(0))
    assert Revision.objects.count() == 1
    submit(rules_of(project), world.labeler, taken.pk, first_error(None))
    assert (Annotation.objects.count(), Revision.objects.count()) == (1, 2)
    assert world.trace(project).final.labels == ["correct"] * 3


def test_a_held_trace_is_reserved_until_its_lease_ends(world):
    project = world.project(traces=1)
    held = world.take(project, world.labeler)
    assert world.take(project, world.labeler2) is NoWork.RESERVED
    run_out(held)
    assert world.take(project, world.labeler2).trace_id == held.trace_id


def test_work_that_arrives_after_its_seat_was_refilled_is_kept_and_is_no_vote(world):
    project = world.project(traces=1)
    held = world.take(project, world.labeler)
    run_out(held)
    world.label(project, world.labeler2, first_error(2))

    assert submit(rules_of(project), world.labeler, held.pk, first_error(0)).late

    trace = world.trace(project)
    assert (trace.votes, trace.status, trace.final.first_error) == (1, "final", 2)
    assert trace.annotations.count() == 2


def test_whoever_let_a_lease_expire_gets_the_trace_again_with_their_draft(world):
    project = world.project(traces=2)
    held = world.take(project, world.labeler)
    save_draft(rules_of(project), world.labeler, held.pk, {"note": "a\0b"})
    run_out(held)
    again = world.take(project, world.labeler)
    assert (again.pk, again.draft) == (held.pk, {"note": "a\0b"})
    assert world.trace(project).seats == 0


def test_activity_renews_the_lease(world):
    project = world.project(traces=1)
    held = world.take(project, world.labeler)
    run_out(held)
    save_draft(rules_of(project), world.labeler, held.pk, None)
    assert world.take(project, world.labeler2) is NoWork.RESERVED


def test_a_freed_seat_is_found_by_someone_who_had_run_past_it(world):
    project = world.project(traces=3)
    held = world.take(project, world.labeler)
    for _ in range(2):
        world.label(project, world.labeler2, first_error(0))
    assert world.take(project, world.labeler2) is NoWork.RESERVED
    skip_or_flag(rules_of(project), world.labeler, held.pk, "Not my field")
    assert world.take(project, world.labeler2).trace_id == held.trace_id


def test_new_traces_reach_someone_who_had_finished(world):
    project = world.project(traces=0)
    assert world.take(project, world.labeler) is NoWork.EMPTY
    world.add(project, [plain("new")])
    assert world.take(project, world.labeler).trace.external_id == "new"


def test_a_trace_that_everyone_skips_is_flagged_and_a_skip_can_be_taken_back(world):
    project = world.project(traces=1)
    for member in (world.labeler, world.labeler2):
        assert world.trace(project).status == "open"
        skipped = skip_or_flag(
            rules_of(project), member, world.take(project, member).pk, "Unreadable"
        )
    assert world.trace(project).status == "flagged"
    take_back(rules_of(project), world.labeler2, skipped.pk)
    assert (world.trace(project).status, world.trace(project).seats) == ("open", 0)


def test_two_labelers_who_differ_make_a_dispute(world):
    project = world.project(traces=1, overlap=2)
    world.label(project, world.labeler, first_error(0))
    assert world.trace(project).status == "open"
    world.label(project, world.labeler2, first_error(None))
    assert (world.trace(project).status, world.trace(project).final) == ("disputed", None)


def test_a_majority_can_differ_from_every_vote(world):
    project = world.project("per_step", traces=1, overlap=3, consensus="majority")
    world.label(project, world.labeler, rated("incorrect", "correct", "correct"))
    world.label(project, world.labeler2, rated("correct", "incorrect", "correct"))
    world.label(project, world.reviewer, rated("correct", "correct", "incorrect"))
    assert world.trace(project).final.labels == ["correct"] * 3


def test_disagreement_adds_one_labeler_at_a_time_up_to_the_cap(world):
    project = world.project(traces=2, overlap=2, consensus="agree", max_overlap=3)
    for member, steps in ((world.labeler, (0, 0)), (world.labeler2, (1, 1)), (world.lead, (1, 2))):
        for step in steps:
            world.label(project, member, first_error(step))
    assert world.trace(project, "t0").final.first_error == 1
    assert world.trace(project, "t1").status == "disputed"
    assert world.take(project, world.reviewer) is NoWork.EMPTY


def test_overlap_changes_in_mid_project_and_can_cover_a_share(world):
    project = world.project(traces=100)
    world.label(project, world.labeler, first_error(0))
    change_rules(world.lead, project, overlap=2)
    assert (world.trace(project).status, world.trace(project).seats) == ("open", 1)
    change_rules(world.lead, project, overlap_share=0.3)
    assert 15 < Trace.objects.filter(overlap=2).count() < 45


def test_a_reference_is_final_until_someone_votes_and_takes_no_seat(world):
    messages = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Bye"}]
    record = {"data_source": "d", "query_index": 0, "sample_index": 0, "messages": messages}
    project = world.project(traces=[record | {"step_labels": {"1": -1}}], overlap=2)
    trace = world.trace(project, "d:0:0")
    assert (trace.status, trace.seats, trace.final.first_error) == ("open", 2, 0)
    world.label(project, world.labeler, first_error(None))
    assert world.trace(project, "d:0:0").final is None


def test_an_open_assignment_keeps_its_labels_when_they_are_renamed(world):
    project = world.project("per_step", traces=1)
    held = world.take(project, world.labeler)
    change_config(world.lead, project, PRESETS["per_step"].replace("recovery", "repair"))
    done = submit(rules_of(project), world.labeler, held.pk, rated(*["recovery"] * 3))
    assert done.content["process_reward"]["labels"] == [0.25] * 3
    assert world.trace(project).final.version.number == 1


def test_a_cap_stops_a_labeler(world):
    project = world.project(traces=2, cap=1)
    world.label(project, world.labeler, first_error(0))
    assert world.take(project, world.labeler) is NoWork.CAPPED


def test_taking_back_skips_does_not_pass_a_cap(world):
    project = world.project(traces=3, cap=2)
    rules, me = rules_of(project), world.labeler
    skipped = [skip_or_flag(rules, me, world.take(project, me).pk, "").pk for _ in range(3)]
    submit(rules, me, take_back(rules, me, skipped[0]).pk, first_error(0))
    take_back(rules, me, skipped[1])
    with pytest.raises(Conflict, match="past your cap"):
        take_back(rules, me, skipped[2])


def test_someone_who_leaves_frees_their_seat(world):
    project = world.project(traces=1)
    world.take(project, world.labeler)
    world.labeler.is_active = False
    free_lost_seats(world.labeler)
    assert world.trace(project).seats == 1


def test_the_tally_equals_a_count_before_and_after_folding(world):
    project = world.project(traces=5, overlap=2)
    for member, steps in ((world.labeler, (0, 0, 0)), (world.labeler2, (0, 1))):
        for step in steps:
            world.label(project, member, first_error(step))
    for _ in range(2):
        progress = progress_of(project)
        assert progress.by_status == {"open": 3, "final": 1, "disputed": 1, "flagged": 0}
        assert progress.votes_left == 5
        fold_tallies()
