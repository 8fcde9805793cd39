import html
import json
import re

import pytest
from click.testing import CliRunner

from analytics.notebook import load_annotations, process_reward_stats
from annotations.models import GoldResult, Labeler
from annotations.revisions import get_source
from annotations.rules import rules_of
from annotations.schemes import PRESETS
from annotations.suggestions import show_suggestion, suggestion_on
from annotations.work.decisions import adjudicate
from annotations.work.disputes import overruled
from annotations.work.submit import submit
from exports.offline import export
from prmplatform.projects.services import change_config, change_rules
from tests.exports.helpers import pull, say
from tests.projects.helpers import (
    BAD,
    GOLD_CHANGES,
    GOOD,
    NO_STEPS,
    RENAMED,
    TERNARY,
    answer_gold,
    renamed,
    sent,
    statuses,
)
from tests.quality.helpers import configure, known
from tests.world import rated

NO_OUTCOME = TERNARY[: TERNARY.index("  - name: outcome")]
EDITOR = "/o/acme/p/p/settings/config/"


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


@pytest.mark.parametrize(("text", "answer", "score"), GOLD_CHANGES.values(), ids=GOLD_CHANGES)
def test_gold_is_graded_fairly_after_a_change(world, text, answer, score):
    answer_gold(world, text, answer)
    assert GoldResult.objects.get().score == score
    assert bool(Labeler.objects.get(member=world.labeler).paused) == (score < 0.8)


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
