from datetime import timedelta

import pytest
from django.utils import timezone

from annotations.models import WorkTime
from annotations.rules import rules_of
from annotations.work.submit import skip_or_flag
from tests.quality.helpers import RIGHT, known
from tests.world import first_error, plain


@pytest.fixture
def project(world):
    """Of ten traces with overlap 2: one final, one disputed, one in progress."""
    project = world.project(traces=10, overlap=2)
    for member, steps in ((world.labeler, (0, 0)), (world.labeler2, (0, 1))):
        for step in steps:
            world.label(project, member, first_error(step))
    world.take(project, world.labeler)
    return project


def test_the_expected_finish_follows_from_the_pace_and_the_missing_votes(world, project):
    yesterday = timezone.now() - timedelta(days=1)
    WorkTime.objects.filter(member=world.labeler).update(start=yesterday)
    shown = world.api(world.client).get("projects/p/progress/").json()
    assert shown["traces"] == {"total": 10, "open": 8, "disputed": 1, "flagged": 0, "final": 1}
    assert (shown["in_progress"], shown["votes_left"], shown["per_day"]) == (1, 16, 2)
    assert shown["expected_finish"] == str(timezone.localdate() + timedelta(days=8))


def test_only_votes_set_the_pace(world):
    project = world.project(traces=4)
    known(world, project, "practice", 2)
    served = [world.label(project, world.labeler, RIGHT).purpose for _ in range(3)]
    assert served == ["practice", "practice", "work"]
    assert world.api(world.lead).get("projects/p/progress/").json()["per_day"] == 1


def test_a_project_without_work_has_no_pace(world):
    world.project(traces=1)
    shown = world.api(world.lead).get("projects/p/progress/").json()
    assert (shown["per_day"], shown["expected_finish"]) == (None, None)


def test_the_lead_sees_people_and_skips_and_the_customer_only_progress(world, project):
    held = world.take(project, world.labeler)
    skip_or_flag(rules_of(project), world.labeler, held.pk, "<i>Too long</i>")
    lead, client = (world.browser(m).get("/o/acme/p/p/").text for m in (world.lead, world.client))
    for shown in (lead, client):
        assert 'Flagged</span><span class="stat-value">0<' in shown
    assert "10% of 10" in lead and "10% of 10" in client
    assert "labeler@acme.test" in lead and "&lt;i&gt;Too long" in lead
    assert "labeler@" not in client and "Too long" not in client


@pytest.mark.parametrize(("path", "queries"), [("", 26), ("traces/", 23), ("disputes/", 19)])
def test_busy_pages_take_a_fixed_number_of_queries(
    world, project, django_assert_num_queries, path, queries
):
    browser = world.browser(world.lead)
    world.add(project, [plain(f"more{i}") for i in range(20)])
    for member, step in ((world.labeler, 0), (world.labeler2, 1)) * 3:
        world.label(project, member, first_error(step))
    with django_assert_num_queries(queries):
        assert browser.get(f"/o/acme/p/p/{path}").status_code == 200
