from datetime import UTC, datetime, timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from annotations.models import (
    Assignment,
    Batch,
    CountedWork,
    Gate,
    ReviewerLease,
    Rules,
    Trace,
    WorkTime,
)
from annotations.rules import rules_of
from annotations.work import decisions, reviews
from jobs import runner
from jobs.models import Job
from tenants.models import Organization
from tests.quality.helpers import configure
from tests.world import first_error

JANUARY = {"from": "2026-01-01", "to": "2026-01-31"}
FEBRUARY = {"from": "2026-02-01", "to": "2026-02-28"}
MARCH = {"from": "2026-03-01", "to": "2026-03-31"}


class Books:
    """An hour with 10 traces and 100 steps on the last day of January, and one on the next day."""

    def __init__(self, world):
        self.world, self.project, self.api = world, world.project(), world.api(world.owner)
        for start in (datetime(2026, 1, 31, 23, tzinfo=UTC), datetime(2026, 2, 1, 1, tzinfo=UTC)):
            work = {"start": start, "seconds": 3600, "traces": 10, "steps": 100}
            WorkTime.objects.create(project=self.project, member=world.labeler, **work)

    def rate(self, **parts):
        made = self.api.post(
            "projects/p/rates/", {"currency": "eur", "since": "2026-01-01"} | parts
        )
        assert made.status_code == 201, made.content
        return made.json()["id"]

    def close(self, last):
        return self.api.post("pay-periods/", {"last": last}).status_code

    def amounts(self, days, member=None):
        sheet = self.world.api(member or self.world.owner).get("timesheet/", days).json()
        return [line["amount"] for line in sheet["lines"]]


@pytest.fixture
def books(world):
    return Books(world)


def test_the_parts_of_a_rate_add_up(books):
    books.rate(per_step="0.0125")
    assert books.amounts(JANUARY) == ["1.25"]
    books.rate(hourly="10", per_trace="0.5", per_step="0.0125")
    assert books.amounts(JANUARY) == ["16.25"]
    assert books.api.post("projects/p/rates/", {"currency": "EUR"}).status_code == 400
    page = books.world.browser(books.world.labeler).get("/o/acme/timesheet/", JANUARY).text
    assert "0.50 a trace" in page and "0.0125 a step" in page


def test_a_closed_period_never_changes_and_the_difference_is_a_line_in_the_next(books):
    books.rate(hourly="10")
    assert [books.close(day) for day in ("2999-01-01", "2026-01-31", "2026-01-31")] == [
        400,
        201,
        409,
    ]
    closed = books.api.get("timesheet/", JANUARY).json()
    books.rate(hourly="11")
    pk = books.rate(hourly="12")
    assert books.amounts(FEBRUARY, books.world.labeler) == ["12.00", "2.00"]
    assert books.amounts(FEBRUARY, books.world.labeler2) == []
    assert books.close("2026-02-28") == 201
    books.api.send("DELETE", f"projects/p/rates/{pk}/")
    assert books.api.get("timesheet/", JANUARY).json() == closed
    assert books.amounts(FEBRUARY) == ["12.00", "2.00"]
    assert books.amounts(MARCH) == ["-12.00", "-12.00"]
    page = books.world.browser(books.world.lead).get("/o/acme/p/p/quality/rates/").text
    assert "The rates for 1 Feb 2026 to 28 Feb 2026 were changed" in page


@pytest.mark.parametrize("zone", ["America/New_York", "Asia/Tokyo"])
def test_a_new_time_zone_pays_no_hour_twice_and_loses_none(books, zone):
    books.rate(hourly="10")
    books.close("2026-01-31")
    Organization.objects.update(time_zone=zone)
    assert (books.amounts(JANUARY), books.amounts(FEBRUARY)) == (["10.00"], ["10.00"])


def test_erasing_a_project_keeps_the_totals_of_closed_and_open_days(books):
    books.rate(hourly="10")
    books.close("2026-01-31")
    books.api.result(books.api.post("projects/p/erase/", {"confirm": "p"}))
    books.close("2026-02-28")
    for member in (books.world.owner, books.world.labeler):
        assert (books.amounts(JANUARY, member), books.amounts(FEBRUARY, member)) == (["10.00"],) * 2
    assert books.amounts(JANUARY, books.world.outsider) == []


def test_a_correction_by_hand_is_added_once_and_stays_when_its_period_is_closed(books, monkeypatch):
    body = {
        "person": "labeler@acme.test",
        "amount": "-5",
        "currency": "EUR",
        "reason": "Twice paid",
    }
    first, again = (books.api.post("projects/p/corrections/", body).json() for _ in range(2))
    assert first == again and books.amounts({}) == ["-5.00"]
    assert "Twice paid" in books.world.browser(books.world.labeler).get("/o/acme/timesheet/").text
    WorkTime.objects.all().delete()
    tomorrow = timezone.now() + timedelta(days=1)
    monkeypatch.setattr(timezone, "now", lambda: tomorrow)
    assert books.close(first["day"]) == 201
    assert books.api.send("DELETE", f"projects/p/corrections/{first['id']}/").status_code == 409


def test_a_batch_shows_its_finish_and_its_cost_so_far_and_to_come(world):
    project, api, today = world.project(traces=12), world.api(world.lead), timezone.localdate()
    for name, days, ids in (("A", 1, range(8)), ("B", 9, range(8, 12))):
        due = str(today + timedelta(days=days))
        pk = api.post("projects/p/batches/", {"name": name, "due": due}).json()["id"]
        Trace.objects.filter(external_id__in=[f"t{n}" for n in ids]).update(batch=pk)
    for _ in range(2):
        world.label(project, world.labeler, first_error(0))
    Assignment.objects.update(active_seconds=360)

    def shown(*names):
        batches = api.get("projects/p/forecasts/").json()["batches"]
        return [tuple(batch[name] for name in names) for batch in batches]

    assert shown("votes_left", "days_late", "lacks_rate") == [(6, 2, True), (4, -4, False)]
    api.post("projects/p/rates/", {"hourly": "10", "per_step": "0.1", "currency": "EUR"})
    assert shown("cost", "cost_to_come") == [
        ({"EUR": "2.60"}, {"EUR": "7.80"}),
        ({}, {"EUR": "5.20"}),
    ]
    assert "2 days late" in world.browser(world.lead).get("/o/acme/p/p/traces/forecasts/").text

    assert world.browser(world.lead).get("/o/acme/p/p/quality/rates/").text.count('"EUR"') == 2

    Rules.objects.update(gate=Gate.WAITING)
    assert shown("votes_left", "at_most") == [(6, True), (4, True)]
    Rules.objects.update(gate=Gate.REACHED)
    assert shown("votes_left", "finish", "cost_to_come") == [(0, None, {})] * 2


def batch_of_all(world, **options):
    project = world.project(**options)
    project.traces.update(batch=Batch.objects.create(project=project, name="A"))
    return project


def test_a_batch_costs_the_time_of_its_reviews_and_decisions(world, monkeypatch):
    project, api = batch_of_all(world, traces=2), world.api(world.lead)
    api.post("projects/p/rates/", {"hourly": "60", "per_trace": "1", "currency": "EUR"})
    configure(world, project, review_rate=1)
    pk = world.label(project, world.labeler, first_error(0)).trace_id
    rules, now = rules_of(project), timezone.now()

    def ten_minutes_before():
        monkeypatch.setattr(timezone, "now", lambda: now)
        ReviewerLease.objects.update(last_active_at=now - timedelta(minutes=10))

    review = reviews.next_review(rules, world.reviewer)
    ten_minutes_before()
    reviews.accept(rules, world.reviewer, review.pk, active_seconds=180)
    decisions.hold(rules, world.reviewer, pk)
    ten_minutes_before()
    decisions.adjudicate(rules, world.reviewer, pk, first_error(1), active_seconds=180)

    [batch] = api.get("projects/p/forecasts/").json()["batches"]
    assert (batch["hours"], batch["review_hours"]) == (0.1, 0.1)
    assert batch["cost"] == batch["cost_to_come"] == {"EUR": "7.00"}


def test_in_a_large_project_a_job_adds_up_the_work(world, monkeypatch):
    project, api = batch_of_all(world, traces=3), world.api(world.lead)
    world.label(project, world.labeler, first_error(0))
    at_once = api.get("projects/p/forecasts/").json()["batches"]
    monkeypatch.setattr("annotations.pay.sums.ADDED_AT_ONCE", 2)

    def shown():
        with CaptureQueriesContext(connection) as queries, monkeypatch.context() as no_worker:
            no_worker.setattr("jobs.services._wake", lambda job: None)
            found = api.get("projects/p/forecasts/").json()
        assert not any("annotations_assignment" in (query["sql"] or "") for query in queries)
        return found["batches"], found["counting"]

    assert shown() == shown() == ([], True)
    runner.run(world.org.pk, Job.objects.get(kind="forecast").pk)
    world.label(project, world.labeler, first_error(0))
    assert shown() == (at_once, False)
    CountedWork.objects.update(counted_at=timezone.now() - timedelta(minutes=11))
    page = world.browser(world.lead).get("/o/acme/p/p/traces/forecasts/").text
    assert "These figures are from" in page and "being added up" in page
    assert shown()[0][0]["votes_left"] == 1
