"""Stored reports over REST and on pages: their figures, files and readers."""

import csv
import html
import io
import re
from datetime import UTC, datetime

import pytest

from analytics.kinds import KINDS
from annotations.models import Annotation, Assignment, Purpose, Source, Trace
from annotations.models.quality import GoldResult, Review
from annotations.revisions import NewRevision, get_source, record
from annotations.rules import rules_of
from tests.exports.helpers import say
from tests.world import plain, rated

PAGES = "/o/acme/p/p/reports/"
# The other two need a sample or scores, and have tests of their own.
ANY_PROJECT = [kind for kind in KINDS if kind not in ("compare", "reward_model")]
GOOD = rated("correct", "correct", "correct", outcome="success")
BAD = rated("incorrect", "incorrect", "incorrect", outcome="failure")
MIXED = rated("correct", "neutral", "incorrect", outcome="failure")


def ask(api, kind, **options):
    return api.post("projects/p/reports/", {"kind": kind, "options": options})


def report(api, kind, **options):
    return api.result(ask(api, kind, **options))


def judge(project, name, trace, answers):
    rules = rules_of(project)
    content = rules.config.derive(answers, trace.content)
    record(get_source(project, "model", name), rules.version, NewRevision(trace.pk, content))


@pytest.fixture
def project(world):
    """Two people agree on t0, t1 and a trace that then becomes gold, and differ all over t2."""
    records = [plain(f"t{i}", agent_model=["=1+1", "<b>"][i % 2], team="x") for i in range(3)]
    made = world.project("ternary", traces=[*records, plain("secret", lab="gold")], overlap=2)
    for first, second in [(GOOD, GOOD), (MIXED, MIXED), (GOOD, BAD), (BAD, BAD)]:
        world.label(made, world.labeler, first)
        gold = world.label(made, world.labeler2, second)
    Trace.objects.filter(pk=gold.trace_id).update(purpose=Purpose.GOLD)
    GoldResult.objects.create(
        project=made,
        member=world.labeler2,
        assignment=gold,
        purpose=Purpose.GOLD,
        expected=gold.annotation.current,
        score=0.75,
        created_at=gold.finished_at,
    )
    judge(made, "@judge", world.trace(made, "t0"), GOOD)
    judge(made, "@judge", world.trace(made, "t1"), BAD)
    return made


def options_for(kind):
    return {"source": "@judge"} if kind == "best_of_n" else {}


def test_two_labelers_who_differ_on_every_step_never_agree(world):
    made = world.project("ternary", traces=1, overlap=2)
    world.label(made, world.labeler, GOOD)
    world.label(made, world.labeler2, BAD)
    result = report(world.api(world.lead), "agreement")
    assert result["percent_agreement"] == result["first_error_exact_agreement"] == 0
    assert [(row["id"], row["status"]) for row in result["most_disputed"]] == [("t0", "disputed")]
    page = world.browser(world.lead).get(f"{PAGES}{result['report']}/").text
    assert "Adjudicate" in page and "100.0%</a>" not in page.split('id="labels"')[0]


def test_two_people_who_share_no_trace_have_no_coefficient_and_are_told_why(world):
    made = world.project("ternary", traces=2)
    world.label(made, world.labeler, GOOD)
    world.label(made, world.labeler2, BAD)
    result = report(world.api(world.lead), "agreement")
    assert result["alpha_nominal"] is result["pairs"][0]["cohen_kappa"] is None
    page = world.browser(world.lead).get(f"{PAGES}{result['report']}/").text
    assert "No step has two or more labels." in page and "share no labeled step" in page


@pytest.mark.parametrize("preset", ["first_error", "edit"])
def test_every_kind_builds_and_shows_in_a_project_without_labels(world, preset):
    made = world.project(preset, traces=1)
    get_source(made, "model", "@judge")
    api, browser = world.api(world.lead), world.browser(world.lead)
    for kind in ANY_PROJECT:
        pk = report(api, kind, **options_for(kind))["report"]
        assert browser.get(f"{PAGES}{pk}/").status_code == 200
        assert api.get(f"projects/p/reports/{pk}/csv/").status_code == 200


def test_only_votes_on_work_count(world, project):
    api = world.api(world.lead)
    assert report(api, "agreement")["n_traces"] == 3
    Annotation.objects.filter(trace__external_id="t2", source__member=world.labeler).update(
        counts=False
    )
    assert report(api, "agreement")["percent_agreement"] == 1


def test_errors_group_by_a_metadata_field_whatever_its_name(world):
    made = world.project("per_step", traces=[plain("a", **{"7": "x"}), plain("b")])
    answer = rated("correct", "incorrect", "correct")
    category = rules_of(made).config.step_scheme.categories[0]
    answer["process_reward"]["step_details"]["1"]["error_category"] = category
    for _ in range(2):
        world.label(made, world.labeler, answer)
    result = report(world.api(world.lead), "errors", group_by="7")
    assert list(result["groups"]) == ["(none)", "x"]
    assert result["error_categories"] == {category: 2}


def test_every_link_of_every_report_leads_to_its_traces(world, project):
    browser = world.browser(world.lead)
    for kind in ANY_PROJECT:
        page = browser.post(f"{PAGES}new/{kind}/", options_for(kind), follow=True).text
        links = set(re.findall(r'href="([^"]+/traces/\?of=[^"]+)"', page))
        assert links and "<b>" not in page
        assert {browser.get(html.unescape(link)).status_code for link in links} == {200}
    api = world.api(world.lead)
    pk = report(api, "errors")["report"]
    behind = api.get(f"projects/p/reports/{pk}/traces/", {"of": ["position", 2]}).json()
    assert [trace["id"] for trace in behind["traces"]] == ["t1"]


def test_labelers_report_gold_rework_and_time(world, project):
    done = Assignment.objects.filter(member=world.labeler2)
    done.update(active_seconds=30)
    Review.objects.create(
        project=project,
        assignment=done.earliest("pk"),
        member=world.labeler2,
        decision="sent_back",
        decided_at=datetime.now(UTC),
    )
    people = report(world.api(world.lead), "labelers")["labelers"]
    person = people["labeler2@acme.test"]
    assert [person[k] for k in ("traces", "steps", "active_seconds")] == [3, 9, 90]
    assert [person[k] for k in ("gold_accuracy", "rework", "seconds_per_step")] == [0.75, 1, 10]
    assert person["leniency"] == -people["labeler@acme.test"]["leniency"] == -0.333333
    assert people["labeler@acme.test"]["gold_accuracy"] is None


def test_days_are_the_organizations(world, project):
    type(world.org).objects.filter(pk=world.org.pk).update(time_zone="Asia/Shanghai")
    Annotation.objects.update(created_at=datetime(2026, 1, 31, 17, tzinfo=UTC))
    api = world.api(world.lead)
    assert report(api, "labelers", to="2026-01-31")["labelers"] == {}
    february = report(api, "labelers", **{"from": "2026-02-01", "to": "2026-02-01"})
    assert february["labelers"]["labeler@acme.test"]["traces"] == 3
    assert report(api, "agreement")["over_time"][0]["start"] == "2026-02-01"


def test_a_client_sees_no_name_and_no_gold_anywhere(world, project):
    api, browser = world.api(world.client, read_only=True), world.browser(world.client)
    seen = []
    for kind in ANY_PROJECT:
        pk = report(api, kind, **options_for(kind))["report"]
        seen += [api.get(f"projects/p/reports/{pk}/{end}").text for end in ("", "csv/", "html/")]
        seen += [browser.get(f"{PAGES}{end}").text for end in (f"{pk}/", f"new/{kind}/")]
    for secret in ("labeler@", "labeler2@", "secret", "gold", "Gold"):
        assert not [text for text in seen if secret in text], secret
    assert ask(api, "delivery", gold=True).status_code == 403
    assert ask(api, "errors", group_by="lab").status_code == 400
    assert list(report(api, "labelers", pseudonyms=False)["labelers"])[0].startswith("labeler-")


def test_a_client_cannot_find_out_who_labeled_by_naming_them(world, project):
    api = world.api(world.client)
    real, unreal = (
        ask(api, "agreement", sources=[f"{n}@acme.test"]) for n in ("labeler", "nobody")
    )
    assert real.status_code == 400
    assert real.text.replace("labeler@", "nobody@") == unreal.text
    pseudonyms = [source.pseudonym for source in Source.objects.filter(kind="human")]
    assert report(api, "agreement", sources=pseudonyms)["n_traces"] == 3


def test_clients_read_only_those_reports_of_a_lead_that_hold_no_names_or_gold(world, project):
    lead, client = world.api(world.lead), world.api(world.client)
    person = "labeler@acme.test"
    private = [
        report(lead, "agreement"),
        report(lead, "labelers"),
        report(lead, "judges", sources=[person]),
        report(lead, "best_of_n", source=person),
        report(lead, "delivery", gold=True),
    ]
    shared = [
        report(lead, "agreement", sources=[person, "@judge"], pseudonyms=True),
        report(lead, "labelers", pseudonyms=True),
        *(report(lead, kind) for kind in ("errors", "judges", "delivery")),
    ]
    listed = client.get("projects/p/reports/").json()["results"]
    assert {row["id"] for row in listed} == {result["report"] for result in shared}
    for result in shared:
        text = client.get(f"projects/p/reports/{result['report']}/").text
        assert "acme.test" not in text and "gold" not in text
    for result in private:
        assert client.get(f"jobs/{result['report']}/").status_code == 404
        for end in ("", "csv/", "html/", "traces/"):
            assert client.get(f"projects/p/reports/{result['report']}/{end}").status_code == 404


def test_removing_labelers_changes_no_figure(world, project):
    api = world.api(world.client)
    before = report(api, "agreement")
    for member in (world.labeler, world.labeler2):
        type(member).objects.filter(pk=member.pk).update(is_active=False)
    after = report(api, "agreement")
    assert before | {"report": 0} == after | {"report": 0}
    assert len(set(after["sources"])) == 2


def test_csv_text_is_inert_and_numbers_stay_numbers(world, project):
    api = world.api(world.lead)

    def rows(kind, **query):
        path = f"projects/p/reports/{report(api, kind)['report']}/csv/"
        answer = api.get(path, query, headers={"Accept": "text/csv"})
        return list(csv.reader(io.StringIO(answer.content.decode("utf-8-sig"))))

    assert ["Results by group: Agent model", "'=1+1", "Positive steps", "1.0"] in [
        r[:4] for r in rows("errors")
    ]
    assert rows("judges", table="judges")[1][:2] == ["'@judge", "0.666667"]
    assert "-0.333333" in rows("labelers", table="judgement")[1]
    assert "=1+1" in report(api, "errors")["groups"]


def test_the_delivery_file_needs_nothing_else(world, project):
    api = world.api(world.lead)
    answer = api.get(f"projects/p/reports/{report(api, 'delivery', gold=True)['report']}/html/")
    assert answer["Content-Disposition"].startswith("attachment")
    assert "<svg" in answer.text and "75.0%" in answer.text and "&lt;b&gt;" in answer.text
    assert not re.search(r"href=|src=|<script|url\(|@import|acme\.test", answer.text)


@pytest.mark.parametrize(
    ("kind", "options", "field"),
    [
        ("nothing", {}, "kind"),
        ("errors", {"colour": 1}, "colour"),
        ("errors", {"source": "@judge"}, "source"),
        ("errors", {"group_by": "absent"}, "group_by"),
        ("errors", {"batch": 99}, "batch"),
        ("errors", [], "options"),
        ("best_of_n", {}, "source"),
        ("agreement", {"sources": "@judge"}, "sources"),
        ("labelers", {"from": "soon"}, "from"),
        ("labelers", {"from": "2026-02-02", "to": "2026-02-01"}, "to"),
    ],
)
def test_a_wrong_option_is_named(world, kind, options, field):
    world.project()
    answer = world.api(world.lead).post("projects/p/reports/", {"kind": kind, "options": options})
    assert answer.status_code == 400
    assert field in "".join(answer.json()["errors"])


def test_one_long_trace_does_not_set_the_scale_of_the_reward_chart(world):
    made = world.project("ternary", traces=[plain("long", 9), *(plain(f"t{i}") for i in range(4))])
    world.label(made, world.labeler, rated(*["correct"] * 9, outcome="success"))
    for _ in range(4):
        world.label(made, world.labeler, GOOD)
    result = report(world.api(world.lead), "errors")
    [chart] = (table for table in KINDS["errors"].tables(result) if table.key == "reward_curves")
    assert len(result["reward_curve"]) == 9
    assert [cells[0].value for _, cells in chart.rows] == [1, 2, 3]


def test_references_are_not_counted_as_final(world):
    made = world.project("ternary", traces=8)
    for n in range(8):
        say(world, made, f"t{n}", "reference", GOOD, "reference")
    for _ in range(4):
        world.label(made, world.labeler, GOOD)
    api = world.api(world.lead)
    result = report(api, "delivery")
    tiles = {name: cells[0].value for name, cells in KINDS["delivery"].tables(result)[0].rows}
    assert tiles["Final"] == api.get("projects/p/").json()["traces"]["final"] == 4
    assert (tiles["With only a reference"], tiles["Steps in final traces"]) == (4, 12)
    file = api.get(f"projects/p/reports/{result['report']}/html/").text
    assert "count here by their reference: 4." in file
    assert not re.search(r"agent_model|\(none\)|stat-value\">–", file)


def test_a_client_reads_nobodys_hours_or_speed(world, project):
    Assignment.objects.update(active_seconds=77)
    api = world.api(world.client)
    result = report(api, "labelers")
    for person in result["labelers"].values():
        assert person["active_seconds"] is person["seconds_per_step"] is None
    assert "hours" not in api.get(f"projects/p/reports/{result['report']}/csv/").text


def test_labels_are_named_as_labelers_saw_them(world, project):
    result = report(world.api(world.lead), "agreement")
    tables = {table.key: table for table in KINDS["agreement"].tables(result)}
    shown = [label.display for label in rules_of(project).config.step_scheme.labels]
    assert [name for name, _ in tables["labels"].rows] == tables["confusion"].columns[1:] == shown
