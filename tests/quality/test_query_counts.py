import pytest

from annotations.guidelines.services import publish
from annotations.rules import rules_of
from annotations.work.queue import next_assignment
from annotations.work.submit import submit
from tests.quality.helpers import RIGHT, configure, known


@pytest.mark.parametrize(
    ("chosen", "queries"),
    [
        ({}, 13),
        ({"gold_rate": 1e-9, "review_rate": 1e-9, "min_accuracy": 0.8}, 13),
        ({"serve_practice": True}, 14),
    ],
)
def test_submit_and_next_pays_only_for_the_control_that_acts(
    world, django_assert_num_queries, chosen, queries
):
    project = world.project(traces=3)
    known(world, project, "gold")
    publish(world.lead, project, "Be fair.")
    configure(world, project, **chosen)
    rules, held = rules_of(project), world.take(project, world.labeler)
    with django_assert_num_queries(queries):
        done = submit(rules, world.labeler, held.pk, RIGHT, active_seconds=1)
        next_assignment(rules, world.labeler, done.labeler)


def test_the_quality_pages_cost_the_same_for_more_people(world, django_assert_max_num_queries):
    people = [world.person(f"p{i}") for i in range(5)]
    project = world.project(traces=5)
    known(world, project, "gold", 3)
    configure(world, project, review_rate=1)
    for person in people:
        world.label(project, person, RIGHT)
    pages = world.browser(world.lead)
    for path in ("p/p/quality/", "p/p/quality/traces/", "p/p/reviews/", "timesheet/"):
        with django_assert_max_num_queries(24):
            assert pages.get(f"/o/acme/{path}").status_code == 200
