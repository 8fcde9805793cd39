import csv
import io
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest
from django.utils import timezone

from annotations.models import WorkTime
from annotations.rules import rules_of
from annotations.work.submit import save_draft, submit
from tenants.models import Organization, ProjectAccess, User
from tenants.spreadsheet import inert
from tests.quality.helpers import known
from tests.world import first_error

JANUARY = {"from": "2026-01-01", "to": "2026-01-31"}


@pytest.fixture
def clock(monkeypatch):
    class Clock:
        now = datetime(2026, 1, 31, 16, 40, tzinfo=UTC)

        def pass_(self, seconds):
            self.now += timedelta(seconds=seconds)

    made = Clock()
    monkeypatch.setattr(timezone, "now", lambda: made.now)
    return made


def worked(project, member, day, seconds=3600):
    start = datetime(2026, 1, day, 12, tzinfo=UTC)
    WorkTime.objects.create(
        project=project, member=member, start=start, seconds=seconds, traces=1, steps=3
    )


def lines(world, member, **query):
    return world.api(member).get("timesheet/", JANUARY | query).json()["lines"]


def test_work_30_seconds_idle_10_minutes_reopen_and_work_30_is_a_minute(world, clock):
    project = world.project(traces=1, lease_seconds=300)
    rules, held = rules_of(project), world.take(project, world.labeler)
    clock.pass_(30)
    save_draft(rules, world.labeler, held.pk, None, active_seconds=30)
    clock.pass_(600)
    assert world.take(project, world.labeler).pk == held.pk
    clock.pass_(30)
    done = submit(rules, world.labeler, held.pk, first_error(0), active_seconds=30)
    assert done.assignment.active_seconds == 60
    assert [(x["active_seconds"], x["traces"]) for x in lines(world, world.labeler)] == [(60, 1)]


def test_no_more_is_credited_than_has_passed_even_with_two_tabs(world, clock):
    project = world.project(traces=2)
    tabs = world.label(project, world.labeler, first_error(0)), world.take(project, world.labeler)
    clock.pass_(40)
    for tab in tabs:
        save_draft(rules_of(project), world.labeler, tab.pk, None, active_seconds=9999)
    assert lines(world, world.labeler)[0]["active_seconds"] == 40


def test_a_reviewers_time_counts(world, clock):
    project = world.project(traces=1)
    world.label(project, world.labeler, first_error(0))
    world.api(world.lead).post(f"projects/p/quality/labelers/{world.labeler.pk}/reviews/")
    api = world.api(world.reviewer)
    pk = api.post("projects/p/reviews/next/").json()["id"]
    clock.pass_(20)
    api.post(f"projects/p/reviews/{pk}/accept/", {"active_seconds": 15})
    assert lines(world, world.reviewer)[0]["active_seconds"] == 15


def paid(world, member):
    return sum(line["active_seconds"] for line in lines(world, member))


def disputes(world, count):
    project = world.project(traces=count, overlap=2)
    for step, member in enumerate((world.labeler, world.labeler2)):
        pks = [world.label(project, member, first_error(step)).trace_id for _ in range(count)]
    world.api(world.lead).post(f"projects/p/quality/labelers/{world.labeler.pk}/reviews/")
    return pks


def test_no_second_is_paid_twice_across_disputes_reviews_and_projects(world, clock):
    leases = [f"projects/p/traces/{pk}/adjudication/lease/" for pk in disputes(world, 3)]
    other, api = world.project(slug="q", traces=1), world.api(world.reviewer)
    review = api.post("projects/p/reviews/next/").json()["id"]
    draft = f"projects/q/assignments/{world.take(other, world.reviewer).pk}/draft/"
    paths = [*leases, f"projects/p/reviews/{review}/hold/", draft]
    for seconds in (0, 10):
        clock.pass_(seconds)
        for path in paths:
            assert api.send("PUT", path, {"active_seconds": seconds}).status_code < 300
    assert paid(world, world.reviewer) == 10


@pytest.mark.parametrize("kind", ["reviews", "disputes"])
def test_time_is_paid_when_a_reviewer_moves_on(world, clock, kind):
    disputes(world, 2)
    pages = world.browser(world.reviewer)
    after = pages.post(f"/o/acme/p/p/{kind}/next/").url.split("/")[-2]
    clock.pass_(20)
    pages.post(f"/o/acme/p/p/{kind}/next/", {"after": after, "active_seconds": 20})
    assert paid(world, world.reviewer) == 20


def test_time_is_paid_once_when_the_action_is_refused(world, clock):
    disputes(world, 1)
    api, labeler = world.api(world.reviewer), world.api(world.labeler)
    path = f"projects/p/reviews/{api.post('projects/p/reviews/next/').json()['id']}/"
    held = world.take(world.project(slug="q", traces=1), world.labeler)
    clock.pass_(20)
    world.api(world.lead).post(f"{path}accept/")
    clock.pass_(100)

    assert api.post(f"{path}accept/", {"active_seconds": 20}).status_code == 409
    wrong = {"annotations": first_error(99), "active_seconds": 7}
    assert labeler.post(f"projects/q/assignments/{held.pk}/submit/", wrong).status_code == 400

    assert (paid(world, world.reviewer), paid(world, world.labeler)) == (20, 7)


def test_at_utc_plus_8_a_submit_at_17_utc_on_31_january_is_1_february(world, clock):
    Organization.objects.update(time_zone="Asia/Singapore")
    clock.pass_(1200)
    world.label(world.project(traces=1), world.labeler, first_error(0))
    api, pages = world.api(world.lead), world.browser(world.lead)
    both = {"from": "2026-01-31", "to": "2026-02-01", "period": "day"}

    assert lines(world, world.lead) == []
    assert api.get("timesheet/").json()["lines"][0]["period"] == "2026-02-01"
    assert "\n2026-02-01,labeler@" in api.get("timesheet/csv/", both).text
    assert "1 Feb 2026" in pages.get("/o/acme/timesheet/", both).text


def test_a_rate_holds_from_its_day_and_a_personal_one_comes_first(world):
    project = world.project()
    api = world.api(world.lead)
    for rate in (
        {"hourly": "10", "since": "2026-01-05"},
        {"hourly": "30.50", "since": "2026-01-20", "person": "labeler@acme.test"},
        {"hourly": "12", "since": "2026-01-21", "person": None},
    ):
        assert api.post("projects/p/rates/", rate | {"currency": "eur"}).status_code == 201
    for day in (2, 10, 11, 25):
        worked(project, world.labeler, day, 1800)
    worked(project, world.labeler2, 25)

    sheet = api.get("timesheet/", JANUARY).json()

    assert [(x["hours"], x["amount"]) for x in sheet["lines"]] == [
        *((1, "12.00"), (0.5, None), (1, "10.00"), (0.5, "15.25"))
    ]
    assert [x["starts"][-2:] for x in sheet["lines"]] == ["21", "01", "05", "20"]
    assert sheet["amounts"] == {"EUR": "37.25"}
    weeks = [x["period"] for x in lines(world, world.labeler, period="week")]
    assert weeks == ["2026-01-01", "2026-01-05", "2026-01-19"]


def test_people_see_their_own_time_and_leads_that_of_their_projects(world):
    project, other = world.project(), world.project(slug="q")
    for member in (world.labeler, world.labeler2):
        worked(project, member, 3)
    worked(other, world.labeler, 3)
    ProjectAccess.objects.filter(project=other).delete()

    assert [x["project"] for x in lines(world, world.labeler)] == ["p", "q"]
    assert lines(world, world.labeler, person="labeler2@acme.test") == []
    assert lines(world, world.reviewer) == lines(world, world.outsider) == []
    assert [x["project"] for x in lines(world, world.lead)] == ["p", "p"]
    narrowed = world.api(world.owner, project_ids=[other.pk]).get("timesheet/", JANUARY)
    assert [x["project"] for x in narrowed.json()["lines"]] == ["q"]


def test_practice_is_paid_and_counted_apart_from_work(world):
    project = world.project(traces=1)
    known(world, project, "practice")
    for _ in range(2):
        world.label(project, world.labeler, first_error(0))
    [line] = world.api(world.labeler).get("timesheet/").json()["lines"]
    assert (line["traces"], line["steps"], line["practice_traces"]) == (1, 3, 1)


def test_a_name_is_inert_in_csv_and_unchanged_in_json(world):
    worked(world.project(), world.labeler, 3)
    User.objects.filter(pk=world.labeler.user_id).update(name="=1+1")
    file = world.browser(world.lead).get("/o/acme/timesheet/", JANUARY | {"csv": 1})
    [row] = csv.DictReader(io.StringIO(file.content.decode("utf-8-sig")))
    assert (row["name"], row["hours"]) == ("'=1+1", "1.0")
    assert lines(world, world.lead)[0]["name"] == "=1+1"


def test_only_text_that_would_run_is_changed():
    assert all(inert(text) == f"'{text}" for text in ("@x", "+1", "-x", " =1", "\t1", "\uff1d1"))
    assert all(inert(cell) == cell for cell in (-1, Decimal("-1.5"), None, "a=b", ""))


def test_a_bad_range_or_filter_names_its_field(world):
    api = world.api(world.lead)
    for query, field in (
        ({"from": "2026-02-01", "to": "2026-01-01"}, "to"),
        ({"from": "2020-01-01", "to": "2026-01-01"}, "to"),
        ({"to": "9999-12-31"}, "from"),
        ({"form": "2026-01-01"}, "form"),
    ):
        assert list(api.get("timesheet/", query).json()["errors"]) == [field]
