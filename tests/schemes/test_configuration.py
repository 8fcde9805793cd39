import re
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from annotations.schemes import PRESETS, ConfigError, parse_config
from tests.effort import examples
from tests.schemes.samples import config_of
from tests.shared_data import shared

STEPS = "annotation_schemes:\n- {name: s, annotation_type: process_reward, %s}"


def test_the_manuals_example_is_accepted_with_nothing_ignored():
    manual = (Path(__file__).parents[2] / "docs/configuration.md").read_text(encoding="utf-8")
    config = parse_config(re.search("```yaml(.*?)```", manual, re.DOTALL)[1])
    assert (len(config.schemes), config.ignored) == (3, [])


@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_has_the_documented_settings_and_nothing_ignored(name):
    documented = shared(f"configs/{name}.yaml").read_text()
    assert yaml.safe_load(PRESETS[name]) == yaml.safe_load(documented)
    assert parse_config(PRESETS[name]).ignored == []


def test_keys_that_mean_nothing_here_are_listed():
    config = parse_config(shared("configs/lenient.yaml").read_text())
    assert config.step_scheme.mode == "first_error"
    assert config.ignored == [
        "port",
        "annotation_schemes.0.per_step",
        "annotation_schemes.0.keyboard_shortcuts.partially_correct",
        "annotation_schemes.0.keyboard_shortcuts.unnecessary",
    ]


def test_a_file_saved_on_windows_reads_the_same():
    saved = "\ufeff" + PRESETS["ternary"].replace("\n", "\r\n")
    assert parse_config(saved).description == parse_config(PRESETS["ternary"]).description


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("", "annotation_schemes"),
        ("a: [1\nb: 2", "line 2"),
        ("a: 1\na: 2", "line 2"),
        ("a: !!python/object:os.system x", "line 1"),
        ("a: &a [*a]", "config"),
        ("[" * 5000, "config"),
        ("#" * 100_001, "config"),
        ("annotation_schemes: [{annotation_type: span}]", "0.annotation_type"),
        (STEPS % "mode: sometimes", "0.mode"),
        (STEPS % "first_error: {error_color: red}", "0.first_error.error_color"),
        (STEPS % "first_error: {allow_no_error: maybe}", "0.first_error.allow_no_error"),
        (STEPS % "keyboard_shortcuts: {correct: j}", "0.keyboard_shortcuts"),
        (STEPS % "keyboard_shortcuts: {correct: ctrl+1}", "0.keyboard_shortcuts.correct"),
        (STEPS % "per_step: {labels: [{value: a, score: 1}, {value: b, score: nan}]}", "1.score"),
        (STEPS % "per_step: {labels: [{value: a, score: 1}, {value: a, score: 0}]}", ".labels"),
        ("annotation_schemes: [{annotation_type: text}, {annotation_type: text}]", "1.name"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_wrong_value_is_refused_with_its_place(text, place):
    with pytest.raises(ConfigError) as refusal:
        parse_config(text)
    [found] = refusal.value.errors
    assert found.endswith(place)


def test_a_colour_that_yaml_took_for_a_comment_is_explained():
    with pytest.raises(ConfigError, match="colour in quotes"):
        parse_config(PRESETS["first_error"].replace("'#22c55e'", "#22c55e"))


def test_labels_that_look_like_booleans_or_numbers_stay_as_written():
    config = parse_config("annotation_schemes: [{annotation_type: radio, labels: [yes, no, +1]}]")
    assert config.schemes[0].values == ["yes", "no", "+1"]


def test_allow_neutral_gives_three_labels_in_the_project_s_words():
    text = STEPS % "mode: per_step, allow_neutral: true, reward_labels: {correct: Valid}"
    labels = parse_config(text).step_scheme.labels
    assert [(x.display, x.score) for x in labels] == [
        ("Valid", 1),
        ("Neutral", 0),
        ("Incorrect", -1),
    ]


def test_labels_without_a_shortcut_get_the_free_digits():
    text = STEPS % "mode: per_step, allow_neutral: true, keyboard_shortcuts: {neutral: 1}"
    assert parse_config(text).step_scheme.keys == {"neutral": "1", "correct": "2", "incorrect": "3"}


def test_only_keys_that_differ_from_the_plain_format_become_read_options():
    config = config_of({"annotation_type": "trajectory_edit", "steps_key": "turns"})
    assert config.read_options == {"steps_key": "turns"}


WORDS = st.sampled_from(
    [
        "mode",
        "per_step",
        "first_error",
        "labels",
        "value",
        "score",
        "name",
        "keyboard_shortcuts",
        "correct",
        "size",
        "1",
    ]
)
VALUES = st.recursive(
    st.none() | WORDS | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=4),
    max_leaves=10,
)
TYPES = st.sampled_from(["process_reward", "trajectory_edit", "radio", "likert", "outcome"])


@examples(150)
@given(TYPES, st.dictionaries(WORDS, VALUES, max_size=4))
def test_any_block_is_either_described_or_refused_with_a_place(kind, block):
    try:
        assert config_of(block | {"annotation_type": kind}).description[0]["type"] == kind
    except ConfigError as refusal:
        assert all(place.startswith(("annotation_schemes.0", "line")) for place in refusal.errors)
