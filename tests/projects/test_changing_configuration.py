import html
import importlib
import json
import re

import pytest
from click.testing import CliRunner
from django.apps import apps
from django.db import connection

from analytics.notebook import load_annotations, process_reward_stats
from annotations.models import GoldResult, Labeler, Trace
from annotations.revisions import NewRevision, get_source, record
from annotations.rules import rules_of
from annotations.schemes import PRESETS, consensus
from annotations.suggestions import show_suggestion, suggestion_on
from annotations.work.decisions import adjudicate
from annotations.work.disputes import overruled
from annotations.work.submit import submit
from exports.offline import export
from jobs import runner
from jobs.models import Job
from prmplatform.projects.services import change_config, change_rules
from tenants.rls import tenant
from tests.exports.helpers import pull, say
from tests.quality.helpers import configure, known
from tests.world import first_error, rated

TERNARY = PRESETS["ternary"]
RENAMED = (
    TERNARY.replace("name: outcome", "name: result")
    .replace("name: process_reward", "name: steps")
    .replace("incorrect", "harmful")
)
NO_STEPS = "annotation_schemes:\n  - {name: outcome, annotation_type: outcome}\n"
NO_OUTCOME = TERNARY[: TERNARY.index("  - name: outcome")]
GOOD, BAD = ("correct",) * 3, ("correct", "incorrect", "incorrect")
EDITOR = "/o/acme/p/p/settings/config/"


def renamed(labels, outcome):
    steps = rated(*(label.replace("incorrect", "harmful") for label in labels))["process_reward"]
    return {"steps": steps, "result": {"label": outcome}}


@pytest.fixture
def voted(world):
    """t0 differs in its outcome, t1 in its steps, and t2 is agreed."""
    project = world.project("ternary", traces=3, overlap=2)
    for member, votes in (
        (world.labeler, [(GOOD, "success"), (GOOD, "success"), (BAD, "failure")]),
        (world.labeler2, [(GOOD, "failure"), (BAD, "success"), (BAD, "failure")]),
    ):
        for labels, outcome in votes:
            world.label(project, member, rated(*labels, outcome=outcome))
    return project


def statuses(project):
    return list(
        Trace.objects.filter(project=project).order_by("pk").values_list("status", flat=True)
    )


@pytest.mark.parametrize(
    "text",
    [RENAMED, NO_STEPS, NO_OUTCOME, PRESETS["first_error"]],
    ids=["renamed", "no steps", "no outcome", "other mode"],
)
def test_no_change_of_configuration_ends_a_dispute_or_strips_a_final(world, voted, text):
    api, final = world.api(world.lead), world.trace(voted, "t2").final_id
    rows = pull(api, "trl_prm").lines()
    change_config(world.lead, voted, text)
    change_rules(world.lead, voted, consensus="majority")

    assert statuses(voted) == ["disputed", "disputed", "final"]
    assert world.trace(voted, "t2").final_id == final
    assert pull(api, "trl_prm").lines() == rows != []
    for id in ("t0", "t1"):
        page = world.browser(world.reviewer).get(
            f"/o/acme/p/p/disputes/{world.trace(voted, id).pk}/"
        )
        assert "The answers differ" in page.text


def test_a_decision_from_before_a_rename_is_out_of_date_and_not_wrong(world, voted):
    api, path = world.api(world.lead), f"projects/p/traces/{world.trace(voted).pk}/adjudication/"
    body = {"based_on": api.get(path).json()["edition"]}
    change_config(world.lead, voted, RENAMED)
    refused = api.post(path, body | {"annotations": rated(*GOOD, outcome="success")})
    assert (refused.status_code, refused.json()["current"]["decision"]) == (409, None)


def test_a_dispute_about_an_optional_outcome_starts_as_an_open_choice(world, voted):
    change_config(world.lead, voted, TERNARY + "    required: false\n")
    page = world.browser(world.reviewer).get(f"/o/acme/p/p/disputes/{world.trace(voted).pk}/")
    assert '"outcome": {"disputed": true}' in page.text


def test_a_merged_final_keeps_the_labels_of_a_removed_scheme(world):
    project = world.project("ternary", traces=1, overlap=4, consensus="majority")
    for odd, name in enumerate("abc"):
        labels = ["neutral" if step == odd else "correct" for step in range(3)]
        say(world, project, "t0", name, rated(*labels, outcome="success"))
    change_config(world.lead, project, NO_STEPS)
    change_rules(world.lead, project, overlap=3)
    final = world.trace(project).final
    assert (final.annotation.kind, final.labels, final.outcome) == ("consensus", [*GOOD], "success")


def test_work_that_was_open_during_a_rename_agrees_with_later_work(world):
    project = world.project("ternary", traces=1, overlap=2)
    begun = world.take(project, world.labeler)
    change_config(world.lead, project, RENAMED)
    world.label(project, world.labeler2, renamed(BAD, "failure"))
    submit(rules_of(project), world.labeler, begun.pk, rated(*BAD, outcome="failure"))
    assert statuses(project) == ["final"]


def test_swapped_names_with_equal_bytes_are_a_dispute(world):
    project = world.project("ternary", traces=1, overlap=2)
    world.label(project, world.labeler, rated(*GOOD, outcome="success"))
    swap = {"correct": "neutral", "neutral": "correct"}
    change_config(
        world.lead, project, re.sub(r"\b(correct|neutral)\b", lambda m: swap[m[0]], TERNARY)
    )
    world.label(project, world.labeler2, rated(*GOOD, outcome="success"))
    assert statuses(project) == ["disputed"]


def test_filters_reports_and_exports_use_the_new_names_and_scores(world, voted, tmp_path):
    api = world.api(world.lead)
    before = pull(api, "csv")
    change_config(world.lead, voted, RENAMED.replace("score: -1", "score: -0.5"))
    world.add(voted, [{"id": "new", "steps": ["a", "b", "c"]}])
    for member in (world.labeler, world.labeler2):
        world.label(voted, member, renamed(BAD, "failure"))

    for label in ("harmful", "incorrect"):
        found = api.get("projects/p/traces/", {"label": label}).json()["results"]
        assert [trace["id"] for trace in found] == ["t2", "new"]
    old = api.get(f"projects/p/traces/{world.trace(voted, 't2').pk}/").json()["annotations"][0]
    assert (old["scheme_version"], old["annotations"]["outcome"]) == (1, {"label": "failure"})
    assert old["current_annotations"]["steps"]["labels"] == [1, -0.5, -0.5]
    agreement = json.dumps(api.result(api.post("projects/p/reports/", {"kind": "agreement"})))
    assert ("harmful" in agreement, "incorrect" in agreement) == (True, False)

    full = pull(api, "csv")
    table = next(iter(full.files.values()))
    assert (table.count(b"harmful,-0.5"), table.count(b"incorrect")) == (4, 0)
    assert pull(api, "csv", since=before.id).stats["exported"] == 2
    assert pull(api, "csv", since=full.id).stats["exported"] == 0

    download = pull(api, "annotations").save(tmp_path / "download")
    CliRunner().invoke(export, ["-i", str(download), "-f", "csv", "-o", str(tmp_path / "csv")])
    assert (tmp_path / "csv" / next(iter(full.files))).read_bytes() == table
    curve = process_reward_stats(load_annotations(download), None)["groups"]["(none)"][
        "reward_curve"
    ]
    assert [point["mean"] for point in curve] == [1, 0.5, 0]

    other = world.project(slug="other", config=RENAMED, overlap=2)
    api.result(api.upload("projects/other/imports/", (download / "annotations.jsonl").read_bytes()))
    assert statuses(other) == statuses(voted)


def test_a_rename_overrules_nobody(world, voted):
    change_config(world.lead, voted, RENAMED)
    adjudicate(rules_of(voted), world.lead, world.trace(voted, "t1").pk, renamed(BAD, "success"))
    assert [vote.trace.external_id for vote in overruled(world.labeler, voted)] == ["t1"]
    assert not overruled(world.labeler2, voted)


def test_a_review_shows_the_vote_under_the_new_names(world):
    project = world.project("ternary", traces=1)
    configure(world, project, review_rate=1)
    world.label(project, world.labeler, rated(*BAD, outcome="failure"))
    change_config(world.lead, project, RENAMED[: RENAMED.index("  - name: result")])
    api = world.api(world.reviewer)
    review = api.post("projects/p/reviews/next/").json()
    steps = review["annotations"]["steps"]
    assert steps["step_details"]["1"] == {"label": "harmful"}
    page = world.browser(world.reviewer).get(f"/o/acme/p/p/reviews/{review['id']}/")
    assert json.loads(html.unescape(page.context["editor"]))["answer"] == {"steps": steps}
    same = api.post(
        f"projects/p/reviews/{review['id']}/correct/", {"annotations": {"steps": steps}}
    )
    assert "This is the labeler's answer" in same.json()["detail"]


def test_a_suggestion_is_shown_in_the_labels_of_the_open_assignment(world):
    project = world.project("ternary", traces=2)
    begun = world.take(project, world.labeler)
    say(world, project, "t1", "judge", rated(*BAD), "model")
    change_config(world.lead, project, RENAMED)
    say(world, project, "t0", "judge", renamed(BAD, "failure"), "model")
    rules = rules_of(project)
    rules.suggestion_source, rules.blind_share = get_source(project, "model", "judge"), 0
    assert show_suggestion(rules, begun)["steps"][1]["label"] == "incorrect"
    assert suggestion_on(rules, world.trace(project, "t1"))["steps"][1]["label"] == "harmful"


GOLD_CHANGES = {
    "a new score": (TERNARY.replace("score: -1", "score: -0.5"), rated(*BAD, outcome="failure"), 1),
    "a wrong answer": (RENAMED, renamed(GOOD, "failure"), 0.5),
    "new names": (RENAMED, renamed(BAD, "failure"), 1),
    "a removed label": (
        re.sub(r" +- value: incorrect\n(.*\n){3}", "", TERNARY),
        rated("correct", "neutral", "neutral", outcome="failure"),
        1,
    ),
    "another mode": (PRESETS["first_error"], first_error(1), 1),
}


def answer_gold(world, text, answer):
    project = world.project("ternary", traces=1)
    known(world, project, "gold", answer=rated(*BAD, outcome="failure"))
    configure(world, project, gold_rate=1, min_accuracy=0.8, min_gold=1)
    change_config(world.lead, project, text)
    assert world.label(project, world.labeler, answer).purpose == "gold"
    return project


@pytest.mark.parametrize(("text", "answer", "score"), GOLD_CHANGES.values(), ids=GOLD_CHANGES)
def test_gold_is_graded_fairly_after_a_change(world, text, answer, score):
    answer_gold(world, text, answer)
    assert GoldResult.objects.get().score == score
    assert bool(Labeler.objects.get(member=world.labeler).paused) == (score < 0.8)


def upgrade(world):
    name = "annotations.migrations.0002_settle_again_after_renames"
    with tenant(world.stranger.org_id), connection.schema_editor() as editor:
        importlib.import_module(name).queue_jobs(apps, editor)
    job = Job.objects.get(kind="resettle")
    runner.run(job.org_id, job.pk)
    job.refresh_from_db()
    assert job.state == "succeeded"


@pytest.mark.parametrize("text", [RENAMED, NO_STEPS], ids=["renamed", "no steps"])
def test_an_upgrade_mends_the_finals_that_the_first_release_corrupted(world, voted, text):
    world.project(slug="unchanged")
    version = change_config(world.lead, voted, text)
    for trace in Trace.objects.all():
        # The release compared the votes by the new names alone, and stored what was left.
        votes = [annotation.current.content for annotation in trace.annotations.all()]
        if (left := consensus(version.config, votes, rule="unanimous")) is not None:
            source = get_source(voted, "consensus", "consensus")
            final = record(source, version, NewRevision(trace.pk, left)).revision_pk
            Trace.objects.filter(pk=trace.pk).update(status="final", origin="agreed", final=final)
    assert statuses(voted).count("final") == 2
    assert len(world.trace(voted, "t2").final.content) == 1

    upgrade(world)

    assert statuses(voted) == ["disputed", "disputed", "final"]
    final = world.trace(voted, "t2").final
    assert (final.labels, final.outcome) == ([*BAD], "failure")


def test_an_upgrade_grades_gold_again(world):
    answer_gold(world, *GOLD_CHANGES["a new score"][:2])
    GoldResult.objects.update(score=0.5)  # the release matched only the unchanged scores
    upgrade(world)
    assert GoldResult.objects.get().score == 1


def test_an_upgrade_lifts_only_the_pauses_that_wrong_grades_caused(world):
    project = answer_gold(world, *GOLD_CHANGES["a new score"][:2])
    world.label(project, world.labeler2, rated(*GOOD, outcome="success"))
    GoldResult.objects.update(score=0.25)
    Labeler.objects.update(pause="accuracy")
    upgrade(world)
    paused = Labeler.objects.exclude(pause="").values_list("member", flat=True)
    assert list(paused) == [world.labeler2.pk]


def test_an_upgrade_passes_someone_whom_wrong_grades_failed(world):
    project = world.project("ternary", traces=1)
    answer = rated(*BAD, outcome="failure")
    known(world, project, "test", answer=answer)
    configure(world, project, require_test=True)
    change_config(world.lead, project, GOLD_CHANGES["a new score"][0])
    world.label(project, world.labeler, answer)
    GoldResult.objects.update(score=0.5)
    Labeler.objects.update(qualification="failed", test_score=0.5)
    upgrade(world)
    assert list(Labeler.objects.values_list("qualification", "test_score")) == [("passed", 1)]


def test_gold_compares_one_scheme_after_another_is_put_first(world):
    def text(*names):
        schemes = [{"name": name, "annotation_type": "process_reward"} for name in names]
        return json.dumps({"annotation_schemes": schemes})

    answer = {"logic": {"first_error_step": 1}, "style": {"first_error_step": None}}
    project = world.project(traces=1)
    change_config(world.lead, project, text("logic", "style"))
    known(world, project, "gold", answer=answer)
    configure(world, project, gold_rate=1)
    change_config(world.lead, project, text("style", "logic"))
    assert world.label(project, world.labeler, answer).purpose == "gold"
    assert GoldResult.objects.get().score == 1


def test_a_patch_tells_which_rename_it_guessed_and_the_guess_can_be_undone(world):
    def patch(*labels):
        scheme = {"name": "tone", "annotation_type": "radio", "labels": labels}
        body = {"config": json.dumps({"annotation_schemes": [scheme]})}
        found = api.send("PATCH", "projects/p/", body).json()
        assert api.send("PATCH", "projects/p/", {"effects": found["effects"]}).status_code == 200
        return [(e["name"], e["action"], e["to"], e["guessed"]) for e in found["effects"]]

    project, api = world.project(traces=1), world.api(world.lead)
    assert patch("polite", "rude") == []
    world.label(project, world.labeler, {"tone": {"label": "rude"}})
    assert patch("polite", "wordy") == [("rude", "renamed", "wordy", True)]
    patch("polite", "rude")
    assert patch("polite", {"name": "wordy", "renamed_from": ""}) == [
        ("rude", "removed", "", False)
    ]


def test_the_editor_asks_before_it_takes_two_labels_for_swapped(world):
    def text(*values):
        labels = [{"value": v, "score": s} for v, s in zip(values, (1, -1), strict=True)]
        scheme = {"annotation_type": "process_reward", "per_step": {"labels": labels}}
        return json.dumps({"annotation_schemes": [scheme]})

    project = world.project(traces=1)
    change_config(world.lead, project, text("a", "b"))
    world.label(project, world.labeler, rated("a", "a", "a"))
    assert effects(world.api(world.lead), text("b", "a")) == ([("a", "renamed", "b", 1)], True)


def effects(api, text):
    found = api.post("projects/p/config/effects/", {"config": text}).json()
    listed = [(e["name"], e["action"], e["to"], e["answers"]) for e in found["effects"]]
    return listed, found["needs_confirmation"]


def test_effects_are_counted_without_saving(world, voted):
    api = world.api(world.lead)
    assert effects(api, RENAMED.replace("neutral", "unused")) == (
        [
            ("process_reward", "renamed", "steps", 6),
            ("incorrect", "renamed", "harmful", 3),
            ("outcome", "renamed", "result", 6),
        ],
        False,
    )
    assert effects(api, TERNARY.replace("score: -1", "score: 0")) == (
        [("incorrect", "rescored", "0, neutral", 3)],
        False,
    )
    assert effects(api, PRESETS["first_error"]) == (
        [("process_reward", "mode", "first_error", 6), ("outcome", "removed", "", 6)],
        True,
    )
    assert rules_of(voted).version.number == 1
    assert api.send("PATCH", "projects/p/", {"config": NO_STEPS}).json()["scheme_version"] == 2


def test_a_count_that_stops_early_hides_no_change(world, voted, monkeypatch):
    monkeypatch.setattr("prmplatform.projects.effects.MOST_CHARACTERS_READ", 1)
    assert effects(world.api(world.lead), NO_OUTCOME) == ([("outcome", "removed", "", 0)], True)


def test_a_misspelt_renamed_from_is_refused(world):
    world.project("ternary")
    text = TERNARY.replace("name: outcome", "name: result\n    renamed_from: outcom")
    refused = world.api(world.lead).send("PATCH", "projects/p/", {"config": text})
    assert (refused.status_code, "“outcom”" in refused.json()["detail"]) == (400, True)


def test_the_editor_asks_before_a_save_that_cannot_carry_answers(world, voted):
    lead, form = world.browser(world.lead), {"do": "save", "base": 1, "config": NO_OUTCOME}
    asked = lead.post(EDITOR, form)
    assert "6 answers" in asked.text
    anyway = re.search(r'id="save-anyway".* value="(.*?)"', asked.text)[1]
    assert "Not saved yet" in lead.post(EDITOR, form | {"do": anyway, "config": NO_STEPS}).text
    assert rules_of(voted).version.number == 1
    for _ in range(2):
        assert lead.post(EDITOR, form | {"do": anyway}).status_code == 302
    assert rules_of(voted).version.number == 2


def sent(page, **changes):
    """What a browser sends for a page's form."""
    shown = {field.name: field.value() for field in page.context["form"]} | changes
    return {
        name: value for name, value in shown.items() if value is not None and value is not False
    }


def test_the_form_says_what_it_renames_however_little_the_text_shows(world):
    text = "annotation_schemes: [{annotation_type: radio, name: q, labels: [a, b]}]"
    project = world.project(config=text, traces=1)
    world.label(project, world.labeler, {"q": {"label": "a"}})
    lead = world.browser(world.lead)
    page = lead.get(EDITOR)
    for action, names in (("check", "xy"), ("save", "ba")):
        typed = {f"annotation_schemes.0.labels.{i}.name": name for i, name in enumerate(names)}
        state = {"do": action, "view": "form", "base": 1, "config": page.context["text"]}
        page = lead.post(EDITOR, sent(page, **typed) | state)
    assert page.status_code == 302
    assert rules_of(project).read(world.trace(project).final).content == {"q": {"label": "b"}}


@pytest.mark.parametrize(
    ("path", "route", "first", "second"),
    [
        ("settings/", "", ("overlap", 2, 2), ("name", "Q", "Q")),
        ("quality/", "quality/", ("gold_rate", "7", 0.07), ("require_test", True, True)),
    ],
)
def test_two_leads_who_change_different_settings_both_keep_theirs(
    world, path, route, first, second
):
    world.project()
    lead, url = world.browser(world.lead), f"/o/acme/p/p/{path}"
    page = lead.get(url)
    assert 'name="shown"' in page.text
    for name, typed, _stored in (first, second):
        assert lead.post(url, sent(page, **{name: typed})).status_code == 302
    now = world.api(world.lead).get(f"projects/p/{route}").json()
    assert (now[first[0]], now[second[0]]) == (first[2], second[2])


def test_a_lead_is_told_before_replacing_another_leads_value(world):
    project = world.project()
    lead, url = world.browser(world.lead), "/o/acme/p/p/settings/"
    page = lead.get(url)
    change_rules(world.owner, project, overlap=2, cap=9, anonymous=True)
    told = lead.post(url, sent(page, overlap=3, name="Mine"))
    assert "Someone else has set this to “2”" in html.unescape(told.text)
    assert rules_of(project).overlap == 2
    lead.post(url, sent(told))
    project.refresh_from_db()
    rules = rules_of(project)
    assert (rules.overlap, rules.cap, rules.anonymous, project.name) == (3, 9, True, "Mine")


@pytest.mark.parametrize(
    ("route", "change", "expected"),
    [
        ("", {"overlap": 2}, {"overlap": 1}),
        ("", {"config": TERNARY}, {"scheme_version": 1}),
        ("quality/", {"gold_rate": 0.5}, {"gold_rate": 0}),
    ],
)
def test_a_patch_may_name_the_values_that_it_expects(world, route, change, expected):
    world.project()
    api, path = world.api(world.lead), f"projects/p/{route}"
    codes = [api.send("PATCH", path, change | {"expected": expected}).status_code for _ in range(2)]
    assert codes == [200, 409]
    assert api.send("PATCH", path, change).status_code == 200
    assert api.send("PATCH", path, {"expected": {"overlapp": 1}}).status_code == 400
