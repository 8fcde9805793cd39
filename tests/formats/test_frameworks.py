"""The message dialects of agent frameworks, bare and inside the spans of tracing tools."""

import base64
import json

import pytest

from tests.formats.files import PNG, lines, one_trace, pairs, read
from tests.formats.framework_samples import (
    ANSWERED,
    ASKED,
    AUTOGEN,
    CONTENTS,
    CONVERSE,
    FRAMEWORK_SAMPLES,
    LANGCHAIN,
    OPERATION,
    USE,
    VERCEL,
    WITHOUT_MODEL_CALLS,
    chat,
    mlflow,
)
from tests.formats.samples import ANSWER, ANSWERS, CHAT, IN, RESULT, TASK, USER, generation, span
from tests.shared_data import shared
from traceformats.reading import read_record

PICTURE = base64.b64encode(PNG).decode()
DATA_URL = f"data:image/png;base64,{PICTURE}"


def is_the_run(trace):
    said = (trace.task, [step.message for step in trace.steps], trace.steps[1].context)
    return said == (TASK, ["", ANSWER], []) and pairs(trace) == [[("tides", RESULT)], []]


def one_step(*blocks):
    item = read_record({"messages": [USER, {"role": "assistant", "content": list(blocks)}]})
    assert item.warnings == []
    return item.trace.steps[0]


@pytest.mark.parametrize("name", FRAMEWORK_SAMPLES)
def test_one_run_reads_alike_from_every_framework_and_gives_no_warning(name):
    format, content = FRAMEWORK_SAMPLES[name]
    trace = one_trace(content, format)
    assert is_the_run(trace), trace
    assert read(content)[0].warnings == []


@pytest.mark.parametrize("messages", [CHAT, CONTENTS, CONVERSE, LANGCHAIN, VERCEL])
def test_a_dialect_reads_alike_in_every_container(messages):
    sides = list(enumerate([(messages[:1], messages[1]), (messages[:3], messages[3])]))
    spans = [chat(n, {"input.value": json.dumps(i), "output.value": o}) for n, (i, o) in sides]
    recorded = {"info": {}, "data": {"spans": [mlflow(n, "LLM", *side) for n, side in sides]}}
    for records in spans, [generation(n, *side) for n, side in sides], [recorded]:
        [item] = read(lines(*records))
        assert (is_the_run(item.trace), item.warnings) == (True, [])


@pytest.mark.parametrize(
    "pattern",
    ["langfuse-[acenrt]*", "otel-a*", "phoenix*", "jaeger*", "mlflow*", "adk*", "autogen*",
     "bedrock*", "gemini-request*", "harmony*", "langchain*", "pydantic*", "vercel*"],
)  # fmt: skip
def test_small_files_of_each_framework_give_the_same_two_steps(pattern):
    files = list(shared("data/small-inputs").glob(pattern))
    assert files
    for file in files:
        [item] = read(file.read_bytes())
        first, last = item.trace.steps
        [call] = first.calls
        assert (item.trace.task, item.warnings) == ("When does the kiln finish?", []), file.name
        assert (call.name, json.loads(call.arguments)) == ("kiln_status", {"kiln": 2})
        assert "Kiln 2 cools until 16:40" in call.result.content
        assert (first.message, last.message, last.context) == ("", "It is ready at 16:40.", [])
        assert bool(first.reasoning) == ("will know" in file.read_text())
        assert (first.context[0].role == "system") == ("pottery" in file.read_text())


@pytest.mark.parametrize("name", WITHOUT_MODEL_CALLS)
def test_spans_without_model_calls_give_steps_and_say_so(name):
    [item] = read(WITHOUT_MODEL_CALLS[name])
    assert is_the_run(item.trace)
    [warning] = item.warnings
    assert warning.startswith(("The spans include no model call", "This trace has no observations"))


def test_spans_that_say_nothing_are_refused_with_their_kinds():
    [silent] = read(lines(chat(1, {}), chat(2, {}), span(3, {}, name="GET /")))
    assert "content capture" in silent.message
    assert silent.message.endswith('The spans are: chat (2), "GET /" (1).')
    [no_calls] = read(lines(span(1, {OPERATION: "embeddings"})))
    assert no_calls.message == "The spans include no model call. The spans are: embeddings (1)."


def test_a_call_whose_span_stays_open_around_a_subagent_is_still_a_step():
    trace = one_trace(
        lines(
            chat(1, ASKED),
            chat(2, ANSWERED | {"gen_ai.output.messages": [ANSWERS]}, parent_id="0x1"),
        ),
        "otel",
    )
    assert is_the_run(trace)


def test_a_call_inside_an_unrelated_one_is_a_step_of_its_own():
    other = generation(2, [{"role": "user", "content": "Is that polite?"}], "Yes.")
    records = generation(1, [USER], ANSWER), other | {"parentObservationId": "1"}
    assert [s.message for s in one_trace(lines(*records), "langfuse").steps] == [ANSWER, "Yes."]


def test_the_task_is_the_argument_of_a_traced_function():
    header = {"id": "a", "input": {"args": [TASK], "kwargs": {}}}
    record = {"trace": header, "observations": [generation(1, "Some template", ANSWER)]}
    assert one_trace(lines(record), "langfuse").task == TASK


def test_a_plain_trace_stays_plain_beside_a_chat_history():
    assert read_record({"steps": ["a"], "chat_history": CHAT}).trace.style == "plain"


def test_of_several_choices_the_first_is_the_step_and_the_others_are_named():
    choices = [ANSWERS, {"role": "assistant", "content": "Some time in the morning."}]
    replies = [choice | {"finish_reason": "stop"} for choice in choices]
    [item] = read(lines(chat(1, ASKED | {"gen_ai.output.messages": replies})))
    assert item.trace.steps[0].message == ANSWER
    assert "several choices" in item.warnings[0]
    assert "Some time in the morning." in item.warnings[1]


@pytest.mark.parametrize(
    "block",
    [
        {"inlineData": {"mimeType": "image/png", "data": base64.urlsafe_b64encode(PNG).decode()}},
        {"image": {"format": "png", "source": {"bytes": PICTURE}}},
        {"type": "image", "image": PICTURE},
        {"type": "file", "mediaType": "image/png", "url": DATA_URL},
        {"type": "blob", "modality": "image", "content": PICTURE},
    ],
)
def test_a_picture_is_a_picture_in_every_dialect(block):
    item = read_record({"messages": [{"role": "user", "content": [block]}, ANSWERS]})
    assert (list(item.images.values()), item.warnings, item.trace.task) == ([PNG], [], "")


def test_an_openinference_picture_is_not_text():
    part = f"{IN}.contents.0.message_content"
    given = {f"{IN}.role": "user", f"{part}.type": "image", f"{part}.image.image.url": DATA_URL}
    [item] = read(lines(chat(1, given | {"output.value": ANSWER})))
    assert (list(item.images.values()), item.warnings, item.trace.task) == ([PNG], [], "")


def test_a_document_is_marked_and_its_bytes_are_not_shown():
    block = {"inline_data": {"mime_type": "application/pdf", "data": PICTURE}}
    item = read_record({"messages": [{"role": "user", "parts": [block]}, ANSWERS]})
    assert (item.trace.task, len(item.warnings)) == ("[inline_data]", 1)


def test_text_that_cites_its_sources_stays_one_sentence():
    cited = {"type": "text", "text": "at 06:12", "citations": [{"cited_text": "06:12 " * 20}]}
    step = one_step({"type": "text", "text": "It is "}, cited, {"type": "text", "text": "."})
    assert step.message == "It is at 06:12."


def test_a_tool_that_the_provider_ran_is_a_call_with_its_result():
    step = one_step(
        {"type": "server_tool_call", "id": "s", "name": "search", "server_tool_call": {"q": "B"}},
        {"type": "server_tool_call_response", "id": "s", "server_tool_call_response": RESULT},
        {"executableCode": {"code": "print(6)"}},
        {"codeExecutionResult": {"outcome": "OUTCOME_OK", "output": "6"}},
    )
    found = [(call.name, call.arguments, call.result.content) for call in step.calls]
    assert found == [("search", '{"q": "B"}', RESULT), ("code_execution", "print(6)", "6")]


def test_tools_that_a_search_found_are_its_result_and_join_the_definitions():
    search = {"type": "tool_search_call", "call_id": "s", "arguments": {"query": "sea"}}
    found = {"type": "tool_search_output", "call_id": "s", "tools": [{"name": "tides"}]}
    trace = read_record({"input": TASK, "output": [search, found], "tools": [{"name": "a"}]}).trace
    assert pairs(trace) == [[("tool_search", '[{"name": "tides"}]')]]
    assert [tool["function"]["name"] for tool in trace.tools] == ["a", "tides"]


def test_a_failed_vercel_tool_is_an_error():
    part = USE | {"type": "dynamic-tool", "state": "output-error", "errorText": "No such port"}
    [step] = read_record({"messages": [{"role": "assistant", "parts": [part]}]}).trace.steps
    assert (step.results[0].content, step.results[0].is_error) == ("No such port", True)


def test_speakers_are_shown_only_where_there_are_several():
    def speakers(messages):
        return [step.speaker for step in read_record({"messages": messages}).trace.steps]

    assert (speakers(AUTOGEN), speakers(AUTOGEN[:-1])) == (["pilot", "clerk"], [""])


def test_a_chat_takes_its_first_error_from_the_named_field():
    item = read_record({"messages": CHAT, "bad_step": 1}, first_error_key="bad_step")
    assert (item.reference.scores, item.trace.metadata) == ({0: 1, 1: -1}, {})
