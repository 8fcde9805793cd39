"""Files of a shape of their own: following what the reader says gives the right trace."""

import pytest

from tests.formats.files import lines, pairs, read
from tests.formats.samples import ANSWER, ANSWERS, RESULT, USER
from traceformats.reading import Refusal


def as_advised(content, name="file.json"):
    with pytest.raises(Refusal) as refusal:
        read(content, name)
    return [item.trace for item in read(content, name, options=refusal.value.suggestion)]


def test_a_tool_and_a_result_under_other_names_are_pointed_out():
    content = lines({"steps": [{"thought": "Ask.", "tool": "tides", "result": RESULT}]})
    tool, result = read(content)[0].warnings
    assert ("tool_key" in tool, "observation_key" in result) == (True, True)
    assert not read(content, options={"tool_key": "tool", "observation_key": "result"})[0].warnings


def test_columns_that_people_named_get_a_mapping_that_finds_each_part():
    table = (
        b"Episode,Step #,Agent Thought,Agent Action,Env Response\n"
        b"1,1,Hm.,look,A quay.\n1,2,Hm.,wait,High tide.\n"
    )
    step = as_advised(table, "runs.csv")[0].steps[1]
    assert (step.reasoning, step.message, step.results[0].content) == ("Hm.", "wait", "High tide.")


def test_the_wrong_file_of_a_cline_task_names_the_right_one():
    with pytest.raises(Refusal, match="api_conversation_history"):
        read(lines([{"ts": 1, "type": "say", "say": "text", "text": ANSWER}]))


def test_the_advice_for_a_log_of_events_gives_a_trace_for_each_session():
    said = {"user_message": "High tide?", "tool_call": "tides()", "tool_result": RESULT}
    events = [
        {"about": {"session": session}, "event": kind, "data": {"text": f"{text} {session}"}}
        for session in "ab"
        for kind, text in said.items()
    ]
    first, second = as_advised(lines(*events))
    assert (first.task, second.steps[0].results[0].content) == ("High tide? a", f"{RESULT} b")


def test_the_advice_for_lists_side_by_side_names_each_of_them():
    run = {"thoughts": ["Hm."], "actions": ["tides()"], "observations": [RESULT]}
    [step] = as_advised(lines(run))[0].steps
    assert (step.reasoning, step.message, step.results[0].content) == ("Hm.", "tides()", RESULT)


def test_the_parts_of_a_step_that_is_a_list_are_named_by_their_places():
    content = lines({"steps": [["tides()", RESULT]]})
    assert "step_text_key" in read(content)[0].message
    [step] = read(content, options={"step_text_key": "0", "observation_key": "1"})[0].trace.steps
    assert (step.message, step.results[0].content) == ("tides()", RESULT)


def test_a_bare_list_of_browser_use_steps_is_one_run():
    entry = {"model_output": {"action": [{"wait": {}}]}, "state": {"interacted_element": []}}
    [item] = read(lines([entry | {"result": [{"extracted_content": RESULT}]}] * 2))
    assert pairs(item.trace) == [[("wait", RESULT)]] * 2


def test_a_record_of_another_format_among_plain_ones_keeps_its_own():
    plain, chat = {"steps": [{"content": "Ask."}]}, {"steps": [USER, ANSWERS]}
    styles = [item.trace.style for item in read(lines(plain, plain, chat, plain))]
    assert styles == ["plain", "plain", "chat", "plain"]
