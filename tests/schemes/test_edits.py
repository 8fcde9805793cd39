import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotations.schemes import AnswerError, apply_edits, first_edited_call
from annotations.schemes.textdiff import with_line_ends_of, with_newlines
from tests.effort import examples
from tests.schemes.samples import EDIT, chat, config_of, edited
from traceformats.reading import read_record
from traceformats.steptext import action_text

PLAIN = read_record(
    {
        "id": "t1",
        "task_description": "When is high tide in Brest?",
        "steps": [{"action": "tides(prot='Brest')", "observation": "unknown argument"}],
        "final_answer": "No\r\nidea.",
    }
).trace


def stored(answer, trace, config=EDIT):
    return config.edits(config.derive(answer, trace))


def test_an_edit_is_stored_with_its_original_and_distances():
    assert stored(edited((0, "tides(port='Brest')")), PLAIN) == [
        {
            "step_index": 0,
            "field": "action",
            "original_text": "tides(prot='Brest')",
            "edited_text": "tides(port='Brest')",
            "edit_distance_chars": 2,
            "edit_distance_words": 1,
            "reason": "",
        }
    ]


def test_line_ends_are_no_edit_and_an_edit_keeps_the_original_ones():
    assert stored(edited((None, "No\nidea.", "final_answer")), PLAIN) == []
    [edit] = stored(edited((None, "No\nidea!", "final_answer")), PLAIN)
    assert (edit["edited_text"], edit["edit_distance_chars"]) == ("No\r\nidea!", 1)


@examples(200)
@given(st.text("ab\r\n", max_size=10), st.text("ab\r\n", max_size=10))
def test_restoring_line_ends_changes_nothing_else(original, text):
    assert with_newlines(with_line_ends_of(original, text)) == with_newlines(text)
    assert with_line_ends_of(original, with_newlines(original)) == original


def test_the_last_message_of_a_chat_has_one_editor():
    assert [t.step_index for t in EDIT.edit_scheme.targets(chat())] == [0, 1]
    [edit] = stored(edited((None, "At noon.", "final_answer")), chat())
    assert (edit["step_index"], edit["field"]) == (1, "action")


@pytest.mark.parametrize(
    ("edits", "place"),
    [
        ([(0, 'tides({"port": Brest})')], "0.edited_text"),
        ([(0, "")], "0.edited_text"),
        ([(9, "x")], "0.step_index"),
        ([(0, "x", "thought")], "0.field"),
        ([(1, "a"), (None, "b", "final_answer")], "1.field"),
        ([(1, "x" * 200_001)], "0.edited_text"),
    ],
)
def test_a_wrong_edit_is_refused_by_its_field(edits, place):
    with pytest.raises(AnswerError) as refusal:
        EDIT.derive(edited(*edits), chat())
    assert list(refusal.value.errors) == [f"corrected_trajectory.edits.{place}"]


def test_broken_json_has_to_be_mended_but_a_script_stays_free_text():
    with pytest.raises(AnswerError, match="not JSON"):
        EDIT.derive(edited((0, 'tides({"port": "Cork)')), chat('{"port": "Brest'))
    assert stored(edited((0, "tides(ls -l)")), chat("ls"))[0]["edit_distance_chars"] == 3


def test_a_reason_can_be_required():
    scheme = {"name": "corrected_trajectory", "annotation_type": "trajectory_edit"}
    config = config_of(scheme | {"require_reason_on_edit": True})
    with pytest.raises(AnswerError, match="edits.0.reason"):
        config.derive(edited((1, "At noon.")), chat())


@pytest.mark.parametrize(
    ("call", "warning"),
    [
        ('tides({"port": "Cork", "days": 2})', ""),
        ('tide({"port": "Cork"})', "The trace defines no tool named tide."),
        ('tides({"prot": "Cork"})', "tides needs “port”. tides has no argument “prot”."),
        ('tides({"port": "Cork", "days": true})', "tides.days should be of type integer."),
    ],
)
def test_a_call_that_departs_from_the_tool_schema_is_kept_with_a_warning(call, warning):
    warnings = EDIT.warnings(EDIT.derive(edited((0, call)), chat()), chat())
    assert "".join(warnings.values()) == warning


def test_the_corrected_trace_keeps_digits_and_ids_and_says_where_results_go_stale():
    trace, call = chat(), 'tides({"port": 12345678901234567890123})'
    edits = stored(edited((1, "At noon."), (0, call)), trace)
    corrected = apply_edits(trace, edits)
    assert [action_text(step) for step in corrected.steps] == [call, "At noon."]
    assert corrected.steps[0].calls[0].id == "c1"
    assert trace == chat()
    assert (first_edited_call(trace, edits), first_edited_call(trace, edits[1:])) == (0, None)


def test_a_corrected_plain_step_keeps_its_own_keys():
    edits = stored(edited((0, "tides('Brest')"), (None, "06:12", "final_answer")), PLAIN)
    corrected = apply_edits(PLAIN, edits)
    assert corrected.steps[0].fields == {
        "action": "tides('Brest')",
        "observation": "unknown argument",
    }
    assert (action_text(corrected.steps[0]), corrected.final_answer) == ("tides('Brest')", "06:12")
    assert first_edited_call(PLAIN, edits) == 0
