import random
import re
from datetime import timedelta

import pytest
from django.utils import timezone

from annotations.models import GoldResult, Labeler
from annotations.rules import rules_of
from annotations.work import gold as serving
from annotations.work.decisions import adjudicate, reopen
from annotations.work.purposes import set_purpose
from annotations.work.queue import NoWork
from annotations.work.submit import save_draft, skip_or_flag, submit
from tenants.errors import Conflict
from tests.formats.files import lines
from tests.quality.helpers import RIGHT, WRONG, configure, known, run_out
from tests.world import rated


def test_only_traces_with_a_known_answer_become_gold(world):
    project = world.project(traces=2)
    pks = [world.trace(project, id).pk for id in ("t0", "t1")]
    adjudicate(rules_of(project), world.reviewer, pks[0], RIGHT)
    api = world.api(world.lead)

    done = api.post("projects/p/quality/traces/", {"traces": pks, "purpose": "gold"})

    assert done.json() == {"changed": 1, "no_answer": 1}
    [row] = api.get("projects/p/quality/traces/", {"purpose": "gold"}).json()["results"]
    assert (row["id"], row["is_served"], row["explanation"]) == ("t0", True, None)


def test_gold_comes_at_its_rate_with_uneven_gaps(world):
    random.seed(1)
    project = world.project(traces=24)
    known(world, project, "gold", 8)
    configure(world, project, gold_rate=0.25)
    served = [world.label(project, world.labeler, RIGHT).purpose for _ in range(24)]
    places = [place for place, purpose in enumerate(served) if purpose == "gold"]
    assert 5 <= len(places) <= 7
    assert len({b - a for a, b in zip(places, places[1:], strict=False)}) > 1


@pytest.mark.parametrize("rate", [0.02, 0.1, 0.5])
def test_the_share_of_gold_is_the_rate_in_the_long_run(world, rate):
    random.seed(1)
    project = world.project()
    configure(world, project, gold_rate=rate)
    world.take(project, world.labeler)
    labeler, turns = Labeler.objects.get(), 0
    for _ in range(20_000):
        if serving.gold_is_due(labeler):
            turns += 1
            labeler.gold_due -= 1
        serving.count_towards_gold(labeler)
    assert turns / 20_000 == pytest.approx(rate, rel=0.03)


def test_gold_is_not_served_once_the_work_has_run_out(world):
    project = world.project(traces=0)
    known(world, project, "gold")
    configure(world, project, gold_rate=1)
    assert world.take(project, world.labeler) is NoWork.EMPTY


@pytest.mark.parametrize("role", ["labeler", "reviewer"])
def test_gold_and_work_look_alike_on_every_page_and_route(world, role):
    project = world.project(traces=2)
    known(world, project, "gold")
    configure(world, project, gold_rate=1)
    member = getattr(world, role)
    api, pages = world.api(member), world.browser(member)

    def all_they_see():
        taken = api.post("projects/p/queue/next/")
        pk, trace = taken.json()["id"], taken.json()["trace"]
        paths = [f"assignments/{pk}/", f"traces/{trace['pk']}/", f"traces/?id={trace['id']}"]

        def look():
            over_rest = [*paths, f"assignments/{pk}/feedback/"]
            on_pages = [*paths[:2], f"feedback/{pk}/", f"disputes/{trace['pk']}/"]
            return [api.get(f"projects/p/{path}") for path in over_rest] + [
                pages.get(f"/o/acme/p/p/{path}") for path in on_pages
            ]

        seen = [taken, *look()]
        seen.append(api.post(f"projects/p/assignments/{pk}/submit/", {"annotations": WRONG}))
        texts = [f"{r.status_code} {r.content.decode()}" for r in (*seen, *look())]
        # Ids, times and CSRF tokens differ between any two traces.
        varying = rf"\w{{64}}|\b{trace['id']}\b|(?<=[ \":/])\d[\d.:TZ+-]*"
        return trace["id"], [text[:4] + re.sub(varying, "_", text[4:]) for text in texts]

    (gold_id, gold), (work_id, work) = all_they_see(), all_they_see()

    assert (gold_id, work_id) == ("gold0", "t0")
    assert gold == work


def test_changing_an_answer_and_submitting_twice_leaves_one_gold_result(world):
    project = world.project(traces=1)
    known(world, project, "gold")
    configure(world, project, gold_rate=1)
    taken = world.label(project, world.labeler, WRONG)
    assert GoldResult.objects.get().score == 0
    for _ in range(2):
        submit(rules_of(project), world.labeler, taken.pk, RIGHT)
    assert GoldResult.objects.get().score == 1
    trace = world.trace(project, "gold0")
    assert (trace.votes, trace.origin) == (0, "reference")


def test_a_score_is_the_share_of_steps_and_outcome_that_match(world):
    project = world.project("ternary", traces=1)
    known(world, project, "gold", answer=rated("correct", "neutral", "correct", outcome="success"))
    configure(world, project, gold_rate=1)
    world.label(project, world.labeler, rated("correct", "correct", "correct", outcome="success"))
    assert GoldResult.objects.get().score == 0.75


def test_mending_a_gold_answer_mends_the_scores(world):
    project = world.project(traces=1)
    [trace] = known(world, project, "gold")
    configure(world, project, gold_rate=1)
    world.label(project, world.labeler, WRONG)
    adjudicate(rules_of(project), world.lead, trace.pk, WRONG)
    assert GoldResult.objects.get().score == 1


def test_scores_also_follow_an_imported_answer_and_one_given_while_it_was_work(world):
    project, api = world.project(traces=1), world.api(world.lead)
    [trace] = known(world, project, "gold")
    configure(world, project, gold_rate=1)
    world.label(project, world.labeler, WRONG)
    line = {"id": "gold0", "source": "reference", "kind": "reference", "annotations": WRONG}
    api.result(api.upload("projects/p/label-imports/", lines(line)))
    assert GoldResult.objects.get().score == 1

    rules = rules_of(project)
    set_purpose(world.lead, rules, [trace.pk], "work")
    adjudicate(rules, world.lead, trace.pk, RIGHT)
    set_purpose(world.lead, rules, [trace.pk], "gold")
    assert GoldResult.objects.get().score == 0


def test_gold_whose_answer_is_gone_is_neither_served_nor_resumed(world):
    project = world.project(traces=3)
    rules, trace = rules_of(project), world.trace(project)
    adjudicate(rules, world.lead, trace.pk, RIGHT)
    set_purpose(world.lead, rules, [trace.pk], "gold")
    configure(world, project, gold_rate=1)
    run_out(world.take(project, world.labeler))
    reopen(rules, world.lead, trace.pk)
    assert world.take(project, world.labeler).purpose == "work"
    assert world.take(project, world.labeler2).purpose == "work"


def test_flagged_gold_reaches_the_lead_and_counts_against_nobody(world):
    project = world.project(traces=2)
    [trace] = known(world, project, "gold")
    configure(world, project, gold_rate=1)
    world.label(project, world.labeler2, WRONG)
    flagged = world.take(project, world.labeler)
    skip_or_flag(rules_of(project), world.labeler, flagged.pk, "Cut off", flag=True)

    assert world.take(project, world.reviewer).purpose == "work"
    assert not GoldResult.objects.exists()
    [row] = world.api(world.lead).get("projects/p/quality/traces/").json()["results"]
    assert (row["is_served"], row["flags"]) == (False, ["Cut off"])
    adjudicate(rules_of(project), world.lead, trace.pk, RIGHT)
    assert GoldResult.objects.get().score == 0


def test_nobody_gets_gold_that_they_adjudicated(world):
    project = world.project(traces=2)
    rules, trace = rules_of(project), world.trace(project)
    adjudicate(rules, world.reviewer, trace.pk, RIGHT)
    set_purpose(world.lead, rules, [trace.pk], "gold")
    configure(world, project, gold_rate=1)
    assert world.take(project, world.reviewer).purpose == "work"


def test_a_trace_made_gold_while_it_is_open_is_graded(world):
    project = world.project(traces=1)
    rules, held = rules_of(project), world.take(project, world.labeler)
    adjudicate(rules, world.lead, held.trace_id, RIGHT)
    set_purpose(world.lead, rules, [held.trace_id], "gold")
    assert not submit(rules, world.labeler, held.pk, RIGHT).late
    assert GoldResult.objects.get().score == 1


def test_poor_gold_pauses_only_after_the_minimum_and_a_resume_starts_afresh(world):
    project = world.project(traces=1)
    known(world, project, "gold", 4)
    configure(world, project, gold_rate=1, min_accuracy=0.5, min_gold=3)
    for answer in (WRONG, WRONG, RIGHT):
        world.label(project, world.labeler, answer)
    assert world.take(project, world.labeler) is NoWork.PAUSED

    path = f"projects/p/quality/labelers/{world.labeler.pk}/"
    row = world.api(world.lead).send("PATCH", path, {"paused": False}).json()

    assert (row["paused"], row["gold_traces"]) == (False, 3)
    assert row["gold_accuracy"] == pytest.approx(1 / 3)
    world.label(project, world.labeler, WRONG)
    assert world.take(project, world.labeler).purpose == "work"


def test_a_pause_frees_the_seat_and_keeps_the_draft_for_their_return(world):
    project = world.project(traces=1)
    rules, held = rules_of(project), world.take(project, world.labeler)
    api, path = world.api(world.lead), f"projects/p/quality/labelers/{world.labeler.pk}/"
    api.send("PATCH", path, {"paused": True, "reason": "Talk to me"})

    save_draft(rules, world.labeler, held.pk, WRONG)
    with pytest.raises(Conflict, match="Talk to me"):
        submit(rules, world.labeler, held.pk, RIGHT)

    assert world.trace(project).seats == 1
    api.send("PATCH", path, {"paused": False})
    assert world.take(project, world.labeler).draft == WRONG


def test_a_personal_cap_replaces_the_projects(world):
    project = world.project(traces=3, cap=1)
    path = f"/o/acme/p/p/quality/labelers/{world.labeler.pk}/"
    world.browser(world.lead).post(path, {"action": "cap", "cap": 2})
    for _ in range(2):
        world.label(project, world.labeler, RIGHT)
    assert world.take(project, world.labeler) is NoWork.CAPPED


def test_a_labelers_own_accuracy_moves_only_overnight(world):
    project = world.project(traces=1)
    known(world, project, "gold")
    configure(world, project, gold_rate=1)
    world.label(project, world.labeler, RIGHT)
    api = world.api(world.labeler)
    today = api.get("projects/p/figures/").json()
    assert (today["traces"], today["gold_traces"], today["gold_accuracy"]) == (1, 0, None)
    GoldResult.objects.update(created_at=timezone.now() - timedelta(days=1))
    assert api.get("projects/p/figures/").json()["gold_accuracy"] == 1


def test_settings_are_shares_over_rest_and_percentages_on_the_page(world):
    world.project()
    api = world.api(world.lead)
    assert (
        "gold_rate" in api.send("PATCH", "projects/p/quality/", {"gold_rate": 5}).json()["errors"]
    )
    typed = {"gold_rate": 7.5, "min_accuracy": 70, "min_gold": 5, "pass_mark": 80, "review_rate": 0}
    world.browser(world.lead).post("/o/acme/p/p/quality/", typed)
    assert api.get("projects/p/quality/").json()["gold_rate"] == 0.075
