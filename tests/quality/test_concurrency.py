"""The queue under real threads, each with its own connection to Postgres."""

import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from django.db import connection
from django.db.models import Count, Q

from annotations.models import Assignment, GoldResult, Review, Trace
from annotations.models.queue import HOLDING
from annotations.progress import progress_of
from annotations.rules import rules_of
from annotations.work import reviews
from annotations.work.queue import NoWork, next_assignment
from annotations.work.submit import save_draft, skip_or_flag, submit
from tests.quality.helpers import RIGHT, configure, known, run_out

MOST_TURNS = 400


def at_once(act, people):
    start = Barrier(len(people))

    def run(person):
        try:
            start.wait()
            return act(person)
        finally:
            connection.close()

    with ThreadPoolExecutor(len(people)) as pool:
        return list(pool.map(run, people))


def test_ten_people_ask_at_once_and_exactly_two_get_the_trace(live_world):
    people = [live_world.person(f"p{i}") for i in range(10)]
    project = live_world.project(traces=1, overlap=2)
    got = at_once(lambda person: live_world.take(project, person), people)
    assert Counter(x if isinstance(x, NoWork) else "it" for x in got) == {"it": 2, "reserved": 8}


def test_two_tabs_that_submit_gold_at_once_leave_one_annotation_and_one_result(live_world):
    world, project = live_world, live_world.project(traces=1)
    known(world, project, "gold")
    configure(world, project, gold_rate=1)
    done = at_once(lambda person: world.take(project, person), [world.labeler] * 4)

    def send(assignment):
        with world.tenant():
            submit(rules_of(project), world.labeler, assignment.pk, RIGHT)

    at_once(send, done)
    with world.tenant():
        assert Assignment.objects.get().annotation.revisions.count() == 1
        assert GoldResult.objects.count() == 1


def label_until_done(world, project, person):
    """Skips some, and lets some leases expire: those are submitted late, or taken up again."""
    luck, held, skips = random.Random(person.pk), None, 2
    for _ in range(MOST_TURNS):
        with world.tenant():
            rules, roll = rules_of(project), luck.random()
            if held is None:
                held = next_assignment(rules, person)
            elif roll < 0.15 and skips:
                skips -= 1
                skip_or_flag(rules, person, held.pk, "Not now")
                held = next_assignment(rules, person)
            elif roll < 0.35:
                run_out(held)
                held = held if roll < 0.25 else None
            elif roll < 0.45:
                save_draft(rules, person, held.pk, RIGHT)
            else:
                held = next_assignment(rules, person, submit(rules, person, held.pk, RIGHT).labeler)
        if isinstance(held, NoWork):
            return
    raise AssertionError("The queue never ran dry.")


def review_some(world, project):
    for turn in range(20):
        with world.tenant():
            rules = rules_of(project)
            review = reviews.next_review(rules, world.reviewer)
        if review:
            with world.tenant():
                decide = reviews.send_back if turn % 2 else reviews.accept
                decide(rules, world.reviewer, review.pk, comment="Look again")


def test_16_labelers_with_skips_and_expiring_leases_leave_exactly_the_overlap(live_world):
    world = live_world
    people = [world.person(f"p{i}") for i in range(16)]
    project = world.project(traces=25, overlap=3)
    known(world, project, "gold", 3)
    configure(world, project, gold_rate=0.2, review_rate=0.5)

    def act(person):
        if person is world.reviewer:
            return review_some(world, project)
        return label_until_done(world, project, person)

    at_once(act, [*people, world.reviewer])
    for person in people * 2:  # for seats freed, and work sent back, after someone had stopped
        act(person)

    with world.tenant():
        votes = Count("annotations", Q(annotations__kind="human", annotations__counts=True))
        work = Trace.objects.filter(purpose="work").annotate(cast=votes)
        assert set(work.values_list("cast", "votes", "seats", "status")) == {(3, 3, 0, "final")}
        assert progress_of(project).by_status["final"] == 25
        assert not Assignment.objects.filter(stage__in=HOLDING).exists()
        assert Assignment.objects.filter(stage="skipped").exists()
        assert GoldResult.objects.exists()
        assert Review.objects.filter(decision="sent_back").exists()
