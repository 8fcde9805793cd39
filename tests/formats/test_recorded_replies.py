"""What tracers do to a model's reply, and what stands beside the calls."""

import json

import pytest

from tests.formats.files import lines, pairs, read
from tests.formats.framework_samples import LANGCHAIN, USE
from tests.formats.samples import ANSWER, RESULT, USER, generation


def test_a_reply_in_json_is_not_shown_again_as_history():
    written = '{"port":"Brest"}'
    history = [USER, {"role": "assistant", "content": written}, {"role": "user", "content": "Go."}]
    [item] = read(lines(generation(1, [USER], written), generation(2, history, ANSWER)))
    assert [message.content for message in item.trace.steps[1].context] == ["Go."]


def test_a_structured_reply_keeps_all_of_its_fields():
    reply = {"plan": "Ask first", "message": ANSWER}
    [item] = read(lines(generation(1, [USER], reply)))
    assert json.loads(item.trace.steps[0].message) == reply


def test_reasoning_beside_a_bare_reply_is_its_reasoning():
    [item] = read(lines(generation(1, [USER], {"content": ANSWER, "reasoning": "Ask first"})))
    assert (item.trace.steps[0].reasoning, item.trace.steps[0].message) == ("Ask first", ANSWER)


@pytest.mark.parametrize(
    "tool", [{"name": "tides", "input_schema": {}}, {"toolSpec": {"name": "tides"}}]
)
def test_a_tool_that_is_listed_as_a_message_is_a_definition(tool):
    [item] = read(lines(generation(1, [USER, {"role": "tool", "content": tool}], ANSWER)))
    assert [tool["function"]["name"] for tool in item.trace.tools] == ["tides"]
    assert len(item.trace.steps[0].context) == 1


def test_a_list_of_observations_gives_each_of_its_traces():
    found = [generation(1, [USER], ANSWER), generation(2, [USER], ANSWER) | {"trace_id": "b"}]
    items = read(lines({"traces": [{"id": "a"}, {"id": "b"}], "observations": found}))
    assert [(item.trace.id, len(item.trace.steps)) for item in items] == [("a", 1), ("b", 1)]


@pytest.mark.parametrize(("prompt", "warnings"), [("Use the tide tables of the port.", 0), ("", 1)])
def test_a_retrieved_document_is_missed_unless_a_prompt_has_it(prompt, warnings):
    found = generation(1, "", [{"page_content": "the tide tables of the port"}])
    asked = generation(2, [{"role": "system", "content": prompt}, USER], ANSWER)
    [item] = read(lines(found | {"type": "RETRIEVER"}, asked))
    assert len(item.warnings) == warnings


def test_a_stream_of_langgraph_updates_is_one_run():
    nodes = zip(("agent", "tools", "agent"), LANGCHAIN[1:], strict=True)
    [item] = read(lines(*({node: {"messages": [message]}} for node, message in nodes)))
    assert pairs(item.trace) == [[("tides", RESULT)], []]


def test_a_call_that_the_user_denied_has_the_reason_as_its_error():
    part = {"type": "dynamic-tool", **USE, "state": "output-denied", "approval": {"reason": "No."}}
    [item] = read(lines([USER, {"role": "assistant", "parts": [part]}]))
    assert [(r.content, r.is_error) for r in item.trace.steps[0].results] == [("No.", True)]
