"""The habits of single frameworks and tracers, each in the smallest file that shows it."""

import json

import pytest

from tests.formats.files import lines, pairs, read
from tests.formats.samples import (
    ANSWER,
    ANSWERS,
    ASKS,
    BLOCKS,
    CALL,
    CHAT,
    RESULT,
    TASK,
    TOOL,
    USER,
    generation,
    span,
)

KIND, OPERATION = "openinference.span.kind", "gen_ai.operation.name"


def spanned(number, kind, given, output, **attributes):
    sides = {"input.value": given, "output.value": output}
    written = {key: v if isinstance(v, str) else json.dumps(v) for key, v in sides.items() if v}
    return span(number, {KIND: kind, **written, **attributes})


def logged(number, name, content):
    return {"trace_id": "0xa", "span_id": f"0x{number}", "eventName": name, "body": content}


def adk_events():
    asked = {"role": "user", "parts": [{"text": TASK, "function_call": None}]}
    call = {"role": "model", "parts": [{"text": None, "function_call": {"name": "tides"}}]}
    result = {
        "role": "user",
        "parts": [{"function_response": {"name": "tides", "response": RESULT}}],
    }
    answer = {"role": "model", "parts": [{"text": ANSWER}]}
    for number, (*given, reply) in enumerate([(asked, call), (asked, call, result, answer)], 1):
        yield span(number, {OPERATION: "generate_content"})
        yield from (logged(number, "gen_ai.user.message", {"content": c}) for c in given)
        yield logged(number, "gen_ai.choice", {"content": reply})


def ingested(kind, **body):
    return {"id": "event", "type": kind, "body": body}


def chunks(*deltas):
    return [{"choices": [{"delta": delta}]} for delta in deltas] + [{"choices": []}]


REPLY = "llm.output_messages.0.message"
RETOLD = [
    {"role": "tool-call", "content": f"Calling tools:\n{[CALL]}"},
    {"role": "tool-response", "content": RESULT},
]
CREW = {"raw": ANSWER, "pydantic": None, "json_dict": None, "tasks_output": [{"messages": CHAT}]}
RUNS = {
    "adk log records": list(adk_events()),
    "smolagents": [
        spanned(1, "AGENT", {"task": TASK, "stream": False, "reset": True}, ANSWER),
        spanned(2, "LLM", [USER], ASKS),
        spanned(3, "LLM", [USER, *RETOLD], ANSWERS),
    ],
    "crewai": [
        spanned(1, "CHAIN", None, CREW),
        spanned(2, "TOOL", "{}", RESULT, **{"tool.name": "tides"}),
    ],
    "langchain without classes": [
        spanned(1, "CHAIN", {"messages": [{"kwargs": {"type": "human", "content": TASK}}]}, None),
        spanned(2, "LLM", {"prompts": [TASK]}, ASKS),
        spanned(
            3, "TOOL", "{}", {"content": RESULT, "tool_call_id": "c1"}, **{"tool.name": "tides"}
        ),
        spanned(4, "LLM", {"prompts": [TASK]}, ANSWERS),
    ],
    "smolagents memory": [{"messages": [USER, ASKS | {"tool_calls": []}, *RETOLD, ANSWERS]}],
    "logfire": [
        span(
            n,
            {
                "gen_ai.request.model": "m",
                "request_data": {"messages": CHAT[:n]},
                "response_data": {"message": CHAT[n]},
            },
        )
        for n in (1, 3)
    ],
    "home-made attributes": [
        span(1, {"llm.model": "m", "llm.prompt": TASK, "llm.response": json.dumps(ASKS)}),
        span(2, {"tool.name": "tides", "tool.input": "{}", "tool.result": RESULT}),
        span(3, {"llm.model": "m", "llm.prompt": TASK, "llm.response": ANSWER}),
    ],
    "sentry": [
        span(
            1,
            {
                OPERATION: "chat",
                "gen_ai.request.messages": json.dumps([USER]),
                "gen_ai.response.tool_calls": json.dumps([CALL]),
            },
        ),
        span(2, {OPERATION: "execute_tool", "tool.name": "tides", "gen_ai.tool.output": RESULT}),
        span(3, {OPERATION: "chat", "gen_ai.response.text": json.dumps([ANSWER])}),
    ],
    "mlflow agent": [
        spanned(1, "AGENT", {"request": {"input": [USER]}}, None),
        spanned(2, "LLM", {"n": 1}, {"n": 2}, **{"mlflow.chat.messages": json.dumps(CHAT[:2])}),
        spanned(3, "LLM", CHAT[:3], {"choices": [{"message": ANSWERS | {"role": "user"}}]}),
    ],
    "langfuse ingestion": [
        {"batch": [ingested("generation-update", id="1", output=ASKS, input=None, traceId="a")]},
        ingested("trace-create", id="a", input=TASK),
        ingested("generation-create", id="1", traceId="a", startTime=1, input=[USER]),
        ingested("generation-create", id="2", traceId="a", startTime=2, input=CHAT[:3]),
        {"batch": [ingested("generation-update", id="2", output=ANSWER), ingested("sdk-log")]},
    ],
    "chunks of a stream": [
        generation(
            1, [USER], chunks({"tool_calls": [CALL | {"index": 0}]}, {"tool_calls": [{"index": 0}]})
        ),
        generation(2, CHAT[:3], chunks(*({"content": letter} for letter in ANSWER))),
    ],
    "openinference functions and completions": [
        span(
            1,
            {
                KIND: "LLM",
                "llm.prompts.0.prompt.text": TASK,
                f"{REPLY}.role": "assistant",
                f"{REPLY}.function_call_name": "tides",
            },
        ),
        spanned(2, "TOOL", "{}", {"output": RESULT, "kwargs": {}}, **{"tool.name": "tides"}),
        span(3, {KIND: "LLM", "llm.choices.0.completion.text": ANSWER}),
    ],
    "langgraph command, and an embedding": [
        generation(1, [TASK], {"count": 1}) | {"model": "text-embedding-3-small"},
        generation(2, [USER], ASKS),
        generation(3, {}, {"update": {"messages": [TOOL]}}) | {"type": "TOOL", "name": "tides"},
        generation(4, [USER], ANSWER),
    ],
    "pairs, and camel case": [
        {
            "messages": [
                ["human", TASK],
                {
                    "role": "assistant",
                    "content": [{"type": "toolCall", "id": "c1", "name": "tides"}],
                },
                {"role": "toolResult", "toolCallId": "c1", "content": RESULT},
                ["ai", ANSWER],
            ]
        }
    ],
    "claude agent sdk": [{"messages": [{"type": m["role"], "message": m} for m in BLOCKS]}],
}


@pytest.mark.parametrize("name", RUNS)
def test_the_run_comes_out_whole(name):
    [item] = read(lines(*RUNS[name]))
    trace = item.trace
    assert (trace.task, pairs(trace)) == (TASK, [[("tides", RESULT)], []])
    assert [[m.content for m in step.context] for step in trace.steps] == [[TASK], []]
    assert trace.steps[1].message == ANSWER
    assert len(item.warnings) == (name == "crewai")  # which has no model calls


def test_a_reply_whose_closing_tag_was_added_later_is_not_shown_again():
    history = [USER, {"role": "assistant", "content": "<code>tides()\n</code>"}, RETOLD[1]]
    calls = spanned(1, "LLM", [USER], "<code>tides()\n"), spanned(2, "LLM", history, ANSWER)
    first, second = read(lines(*calls))[0].trace.steps
    assert (first.results[0].content, second.context) == (RESULT, [])


def test_claude_codes_spans_give_its_commands_and_their_failures():
    about = {"gen_ai.request.model": "m", "gen_ai.tool.call.id": "c1"}
    tool = {"span.type": "tool", "tool_name": "Bash", "full_command": "tides", **about}
    failed = {"status": {"code": 2, "message": "Failed."}, "parent_id": "0x1"}
    printed = [{"name": "tool.output", "attributes": {"output": RESULT}}]
    spans = (
        span(1, tool, events=printed),
        span(2, about, name="claude_code.tool.execution", **failed),
    )
    [step] = read(lines(*spans))[0].trace.steps
    [call] = step.calls
    assert (call.name, call.arguments) == ("Bash", "tides")
    assert (call.result.content, call.result.is_error) == (RESULT, True)


def test_spans_without_content_are_refused_with_their_error():
    call = span(1, {OPERATION: "chat"}, status={"code": 2, "message": "Overloaded."})
    [problem] = read(lines(call, spanned(2, "TOOL", "{}", "{}")))
    assert "content capture" in problem.message
    assert "Overloaded." in problem.message


def test_messages_that_the_tracer_hid_are_pointed_out():
    [item] = read(lines(spanned(1, "LLM", "__REDACTED__", ANSWER)))
    assert "content capture" in item.warnings[0]


def test_a_log_record_without_a_body_does_not_replace_its_span():
    note = {"trace_id": "0xa", "span_id": "0x1", "timeUnixNano": "1", "attributes": {"score": 1}}
    assert read(lines(spanned(1, "LLM", [USER], ANSWER), note))[0].trace.steps[0].message == ANSWER


def test_an_error_beside_a_tools_message_is_its_result():
    failed = TOOL | {"content": "", "error": {"type": "timeout", "message": "Timed out."}}
    [result] = read(lines({"messages": [USER, ASKS, failed]}))[0].trace.steps[0].results
    assert (result.content, result.is_error) == ("Timed out.", True)


@pytest.mark.parametrize(
    "fields",
    [
        {"thinking_blocks": [{"type": "thinking", "thinking": "Hm."}]},
        {"reasoning_details": [{"type": "reasoning.text", "text": "Hm."}]},
        {"reasoning": "Hm.", "reasoning_details": [{"text": "Hm."}]},
        {"tool_plan": "Hm."},
        {"content": [{"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}]},
    ],
)
def test_reasoning_is_found_once_where_each_provider_puts_it(fields):
    [item] = read(lines({"messages": [USER, ANSWERS | fields]}))
    assert item.trace.steps[0].reasoning == "Hm."


@pytest.mark.parametrize("output", ["The table has the tide at six.", "low", 1, {"metres": 7.5}])
def test_the_output_of_a_span_that_is_not_marked_as_a_tool_is_missed(output):
    langfuse = generation(1, [USER], ANSWER), generation(2, {}, output) | {"type": "SPAN"}
    otel = spanned(1, "LLM", [USER], ANSWER), span(2, {"output.value": output})
    for spans in (langfuse, otel):
        [warning] = read(lines(*spans))[0].warnings
        assert "not marked as a tool" in warning


@pytest.mark.parametrize("output", ["Brest", {"port": "Brest", "n": 3}, "__end__", True, "s"])
def test_an_output_that_is_in_a_prompt_or_only_steers_the_program_is_not_missed(output):
    spans = spanned(1, "LLM", [USER], ANSWER), span(2, {"output.value": output})
    assert read(lines(*spans))[0].warnings == []


def test_text_in_a_home_made_attribute_is_missed():
    own = {"app.reasoning": "The table comes first.", "db.query": "SELECT time FROM tides"}
    [warning] = read(lines(spanned(1, "LLM", [USER], ANSWER, **own)))[0].warnings
    assert warning.endswith('app.reasoning: "The table comes first."')


def test_a_reply_that_the_program_hands_to_a_tool_is_not_there_twice():
    query = "Brest tides"
    handed = spanned(1, "LLM", [USER], query), spanned(2, "TOOL", query, RESULT)
    assert read(lines(*handed))[0].warnings == []
    doubled = ASKS | {"content": CALL["function"]["arguments"]}
    assert "twice" in read(lines(spanned(1, "LLM", [USER], doubled)))[0].warnings[0]


def test_one_langfuse_batch_holds_several_traces_and_their_scores():
    batch = [ingested("generation-create", traceId=id, input=TASK, output=id) for id in "ab"]
    batch.append(ingested("score-create", traceId="b", value=1))
    found = [item.trace for item in read(lines({"batch": batch}))]
    assert [(t.id, t.steps[0].message, bool(t.ground_truth)) for t in found] == [
        ("a", "a", False),
        ("b", "b", True),
    ]


def test_a_failed_span_without_a_status_text_has_its_exception():
    raised = [{"name": "exception", "attributes": {"exception.message": "Timed out."}}]
    call = spanned(1, "LLM", [USER], None) | {"status": {"code": 2}, "events": raised}
    assert read(lines(call))[0].trace.steps[0].results[0].content == "Timed out."


def test_a_stepwise_prompt_may_be_a_list_of_messages():
    row = {"prompt": [USER], "completions": [ANSWER], "labels": [True]}
    assert read(lines(row))[0].trace.task == TASK
