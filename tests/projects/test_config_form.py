import pytest

from annotations.schemes import PRESETS, ConfigError, parse_config
from prmplatform.projects.catalog import KINDS
from prmplatform.projects.config_form import ConfigForm
from prmplatform.projects.document import problems_in

FIRST = "annotation_schemes.0."


def submit(text, changes=None, action="save"):
    """What the form writes when a browser sends it back with these changes."""
    shown = {field.name: field.value() for field in ConfigForm(text)}
    changed = {FIRST + place: value for place, value in (changes or {}).items()}
    assert changed.keys() <= shown.keys()
    sent = {name: value for name, value in (shown | changed).items() if value is not False}
    return ConfigForm(text, sent).text_after(action)


@pytest.mark.parametrize("preset", PRESETS)
def test_an_untouched_form_leaves_the_text_alone(preset):
    assert submit(PRESETS[preset]) == PRESETS[preset]


def test_a_renamed_label_keeps_its_key_and_the_rest_is_kept():
    changes = {"per_step.labels.2.value": "no", "per_step.allow_notes": False}
    config = parse_config(submit("port: 8000\n" + PRESETS["ternary"], changes))
    assert config.step_scheme.keys == {"correct": "1", "neutral": "3", "no": "2"}
    assert not config.step_scheme.per_step.allow_notes
    assert config.step_scheme.per_step.error_propagation
    assert config.ignored == ["port"]


def test_a_removed_label_takes_its_key_with_it():
    config = parse_config(submit(PRESETS["ternary"], action="remove-label:0:1"))
    assert (list(config.step_scheme.by_value), config.ignored) == (["correct", "incorrect"], [])


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_scheme_can_be_added_and_removed(kind):
    start = "annotation_schemes:\n  - {annotation_type: outcome, name: outcome}\n"
    added = submit(start, action=f"add-scheme:{kind}")
    assert type(parse_config(added).schemes[1]) is KINDS[kind].model
    assert len(parse_config(submit(added, action="remove-scheme:1")).schemes) == 1


def test_labels_that_were_only_implied_can_be_edited():
    scheme = "{annotation_type: process_reward, mode: per_step, allow_neutral: true}"
    text = f"annotation_schemes: [{scheme}]"
    config = parse_config(submit(text, {"per_step.labels.1.display": "Fine"}, "add-label:0"))
    labels = config.step_scheme.labels
    assert [label.score for label in labels] == [1, 0, -1, 0]
    assert (labels[1].display, config.ignored) == ("Fine", [])


def test_a_wrong_value_is_shown_again_at_its_field():
    text = submit(PRESETS["per_step"], {"per_step.labels.1.score": "half"})
    form = ConfigForm(text)
    form.show(problems_in(text))
    field = form[FIRST + "per_step.labels.1.score"]
    assert field.value() == "half"
    assert "number" in field.errors[0]


def test_a_problem_names_its_line_and_place():
    text = PRESETS["ternary"].replace("score: 0", "score: none")
    line = text.splitlines().index("          score: none") + 1
    (problem,) = problems_in(text)
    assert str(problem).startswith(f"Line {line}, score: ")


@pytest.mark.parametrize(
    "text",
    ["", "[", "annotation_schemes: [3]", f"a: &a {'x' * 50_000}\nb: [{'*a,' * 5000}]"],
    ids=len,
)
def test_text_that_is_no_configuration_makes_no_form(text):
    with pytest.raises(ConfigError):
        ConfigForm(text)
