"""The run of `samples.py` again, as agent frameworks and tracing tools write it."""

# ruff: noqa: E501

import json

from tests.formats.files import lines
from tests.formats.samples import (
    ANSWER,
    ANSWERS,
    ARGUMENTS,
    ASKS,
    CALL,
    CHAT,
    IN,
    OUT,
    RESULT,
    TASK,
    USER,
    generation,
    run,
    span,
)

PORT = json.loads(ARGUMENTS)
CONTENTS = [
    {"parts": [{"text": TASK, "function_call": None}]},
    {"role": "model", "parts": [{"text": None, "functionCall": {"name": "tides", "args": PORT}}]},
    {"role": "user", "parts": [{"functionResponse": {"name": "tides", "response": RESULT}}]},
    {"role": "model", "parts": [{"text": ANSWER}, {"thoughtSignature": "c2ln"}]},
]
CONVERSE = [
    {"role": "user", "content": [{"text": TASK}, {"cachePoint": {"type": "default"}}]},
    {"role": "assistant", "content": [{"toolUse": {"toolUseId": "c1", "name": "tides", "input": PORT}}]},
    {"role": "user", "content": [{"toolResult": {"toolUseId": "c1", "content": [{"text": RESULT}]}}]},
    {"role": "assistant", "content": [{"text": ANSWER}]},
]  # fmt: skip
LANGCHAIN = [
    {"type": "human", "content": TASK},
    {"type": "AIMessageChunk", "content": "", "tool_calls": [{"id": "c1", "name": "tides"}]},
    {"type": "tool", "data": {"content": RESULT, "tool_call_id": "c1"}},
    {"lc": 1, "id": ["langchain", "AIMessage"], "kwargs": {"content": ANSWER}},
]
USE = {"toolCallId": "c1", "toolName": "tides"}
VERCEL = [
    USER,
    {"role": "assistant", "content": [{"type": "tool-call", **USE, "input": PORT}]},
    {"role": "tool", "content": [{"type": "tool-result", **USE, "output": {"type": "text", "value": RESULT}}]},
    ANSWERS,
]  # fmt: skip
AUTOGEN = [
    {"type": "TextMessage", "source": "user", "content": TASK},
    {"type": "ThoughtEvent", "source": "pilot", "content": "Look it up."},
    {"type": "ToolCallRequestEvent", "source": "pilot", "content": [{"id": "c1", "name": "tides"}]},
    {"type": "ToolCallExecutionEvent", "source": "pilot", "content": [{"call_id": "c1", "content": RESULT}]},
    {"type": "ToolCallSummaryMessage", "source": "pilot", "content": RESULT},
    {"type": "TextMessage", "source": "clerk", "content": ANSWER},
]  # fmt: skip
REACT = f"Thought: Look it up.\nFunction Name: tides\nFunction Input: {ARGUMENTS}"
ASKED = {"gen_ai.input.messages": json.dumps([USER]), "gen_ai.output.messages": json.dumps([ASKS])}
ANSWERED = {"gen_ai.input.messages": json.dumps(CHAT[:3]), "gen_ai.output.messages": ANSWER}
OPERATION = "gen_ai.operation.name"


def chat(number, attributes, **more):
    return span(number, {OPERATION: "chat", **attributes}, **more)


def inside(parent, observation, **more):
    return observation | {"parent_observation_id": str(parent), **more}


def tags(attributes):
    return [{"key": key, "value": value} for key, value in attributes.items()]


def log(number, name, body):
    return {"traceId": "0xa", "spanId": f"0x{number}", "eventName": f"gen_ai.{name}", "body": body}


def mlflow(number, kind, given, reply):
    fields = {"spanType": kind, "spanInputs": given, "spanOutputs": reply}
    return span(number, {f"mlflow.{k}": json.dumps(v) for k, v in fields.items()}, name="tides")


def parts(kind, *given):
    return {"kind": kind, "instructions": "Be brief." * (kind == "request"), "parts": list(given)}


FRAMEWORK_SAMPLES = {
    "gemini batch": ("gemini", lines({"key": "k", "request": {"contents": CONTENTS[:3]},
        "response": {"candidates": [{"content": CONTENTS[3]}]}})),
    "bedrock log": ("bedrock", lines({"modelId": "m", "input": {"inputBodyJson": {"messages": CONVERSE[:3]}},
        "output": {"outputBodyJson": {"output": {"message": CONVERSE[3]}}}})),
    "bedrock blocks": ("message-list", lines(CONVERSE)),
    "langchain list": ("message-list", lines(LANGCHAIN)),
    "langgraph state": ("agent-state", lines({"values": {"messages": LANGCHAIN}})),
    "vercel model messages": ("message-list", lines(VERCEL)),
    "vercel ui": ("openai-chat", lines({"messages": [USER, {"role": "assistant", "parts": [
        {"type": "tool-tides", "toolCallId": "c1", "state": "output-available", "output": RESULT},
        {"type": "data-progress", "data": 1}, {"type": "text", "text": ANSWER}]}]})),
    "vercel ui without parts": ("message-list", lines([
        USER, ANSWERS | {"toolInvocations": [USE | {"step": 0, "args": PORT, "result": RESULT}]}])),
    "harmony": ("message-list", lines([
        {"role": "developer", "content": [{"type": "developer_content", "instructions": "Be brief."}]}, USER,
        {"role": "assistant", "channel": "analysis", "content": "Look it up."},
        {"role": "assistant", "channel": "commentary", "recipient": "functions.tides", "content": ARGUMENTS},
        {"author": {"role": "tool", "name": "functions.tides"}, "content": RESULT},
        ANSWERS | {"channel": "final"}])),
    "pydantic ai": ("message-list", lines([
        parts("request", {"part_kind": "user-prompt", "content": TASK}),
        parts("response", {"part_kind": "tool-call", "tool_name": "tides", "tool_call_id": "c1"}),
        parts("request", {"part_kind": "tool-return", "tool_call_id": "c1", "content": RESULT}),
        parts("response", {"part_kind": "text", "content": ANSWER})])),
    "autogen result": ("openai-chat", lines({"messages": AUTOGEN})),
    "autogen team": ("agent-state", lines({"agent_states": {"manager": {"message_thread": AUTOGEN}}})),
    "adk session": ("agent-state", lines({"events": [
        {"author": "user", "content": CONTENTS[0]},
        {"author": "pilot", "partial": True, "content": {"parts": [{"text": "At"}]}},
        *({"author": "pilot", "content": content} for content in CONTENTS[1:])]})),
    "langfuse with vercel's wrapper": ("langfuse", lines(
        generation(1, {"prompt": TASK}, ANSWER),
        inside(1, generation(2, [USER], [USE | {"input": ARGUMENTS}])),
        inside(1, generation(3, VERCEL[:3], ANSWER)))),
    "langfuse with agno's printed messages": ("langfuse", lines(
        generation(1, {"messages": [f"role='user' content='{TASK}'"]}, {"choices": [{"message": ASKS}]})
        | {"metadata": json.dumps({"attributes": {f"{IN}.role": "user", f"{IN}.content": TASK}})},
        inside(1, generation(2, f"user: {TASK}", "None")),
        generation(3, f"user: {TASK}\nassistant: \ntool: {RESULT}", ANSWER))),
    "langfuse with koog's calls as text": ("langfuse", lines(
        generation(1, [USER], [{"role": "assistant", "content": json.dumps([CALL])}]),
        generation(2, [USER, {"role": "tool", "content": json.dumps([CALL])}, {"role": "tool", "content": RESULT}], ANSWER))),
    "langfuse with beeai's events": ("langfuse", lines({
        "trace": {"id": "a", "output": repr({"role": "assistant", "text": ANSWER})},
        "observations": [
            generation(1, [{"role": "user", "text": TASK}], None), generation(2, None, None),
            generation(3, [USER, {"role": "assistant", "text": f"{REACT}\nFunction Output: {RESULT}\n"}], None)]})),
    "langfuse with a tool as a plain span": ("langfuse", lines(
        generation(1, [USER], ASKS), generation(2, PORT, RESULT) | {"type": "SPAN", "name": "tool.tides"},
        generation(3, None, ANSWER))),
    "langfuse with koog's calls as content": ("langfuse", lines(
        generation(1, [USER], [{"role": "assistant", "content": [CALL]}]),
        generation(2, [USER, {"role": "tool", "content": [CALL]}, {"role": "tool", "content": RESULT}], ANSWER))),
    "langfuse with semantic kernel's events": ("langfuse", lines(*(
        generation(n, CHAT[:n], {"gen_ai.event.content": json.dumps({"message": CHAT[n], "tool_calls": []})})
        for n in (1, 3)))),
    "langfuse with a whole loop in one call": ("langfuse", lines(generation(1, [USER], CHAT[1:]))),
    "langfuse with gemini running the tools": ("langfuse", lines(generation(1, {"contents": TASK},
        {"candidates": [{"content": CONTENTS[3]}], "automatic_function_calling_history": CONTENTS[:3]}))),
    "llamaindex blocks": ("message-list", lines([
        {"role": "user", "blocks": [{"block_type": "text", "text": TASK}]},
        {"role": "assistant", "blocks": [{"block_type": "thinking", "content": "Look it up."},
            {"block_type": "tool_call", "tool_name": "tides", "tool_kwargs": PORT}]},
        *CHAT[2:]])),
    "dotnet contents": ("message-list", lines([
        USER, {"role": "assistant", "contents": [{"$type": "functionCall", "name": "tides", "callId": "c1"},
            {"type": "Microsoft.Extensions.AI.TextReasoningContent", "content": {"text": "", "protectedData": "c2ln"}}]},
        {"role": "tool", "contents": [{"$type": "functionResult", "callId": "c1", "result": RESULT}]}, ANSWERS])),
    "autogen without types": ("message-list", lines([
        {"source": m["source"], "content": m["content"], "models_usage": None}
        for m in (AUTOGEN[0], {"source": "pilot", "content": [CALL["function"]]}, AUTOGEN[3], AUTOGEN[5])])),
    "langchain of javascript": ("message-list", lines([
        {"lc_kwargs": {}, **{k: v for k, v in m.items() if k != "role"}} for m in (*CHAT[:3], ANSWERS | {"tool_calls": []})])),
    "senders in place of roles": ("openai-chat", lines({"messages": [
        {"sender": "User", "message": TASK}, *CHAT[1:3], {"sender": "bot", "message": ANSWER}]})),
    "gemini history": ("agent-state", lines({"history": [USER, *CONTENTS[1:]]})),
    "adk eval set": ("agent-state", lines({"eval_cases": [{"conversation": [{
        "user_content": CONTENTS[0], "final_response": CONTENTS[3], "intermediate_data": {
            "tool_uses": [{"name": "tides", "args": PORT}], "tool_responses": [{"name": "tides", "response": RESULT}]}}]}]})),
    "agent executor": ("agent-state", lines({"input": TASK, "output": ANSWER,
        "intermediate_steps": [[{"tool": "tides", "tool_input": PORT, "log": "Look it up."}, RESULT]]})),
    "autogen chat from its proxy's side": ("multi-agent", lines({"chat_history": [
        USER | {"role": "assistant", "name": "user_proxy"}, ASKS | {"name": "pilot"}, CHAT[2],
        ANSWERS | {"role": "user", "name": "pilot"}]})),
    "spans of javascript": ("otel", lines(*(
        {"_spanContext": {"traceId": "a", "spanId": str(n)}, "startTime": [9, n * 1000], "attributes": {OPERATION: "chat", **said}}
        for n, said in ((2, ANSWERED), (1, ASKED))))),
    "spans in clickhouse": ("otel", lines(*(
        {"TraceId": "a", "SpanId": str(n), "Timestamp": n, "SpanAttributes": {OPERATION: "chat", **said}}
        for n, said in ((2, ANSWERED), (1, ASKED))))),
    "a data frame by column": ("langfuse", lines({
        key: {"0": generation(1, [USER], ASKS)[key], "1": generation(2, CHAT[:3], ANSWER)[key]}
        for key in generation(1, [], "")})),
    "elided events inside a call": ("otel", lines(chat(1, ASKED), chat(3, ANSWERED),
        chat(2, {}, parent_id="0x1", events=[{"name": "gen_ai.choice", "attributes": {"content": "<elided>"}}]))),
    "langsmith with a wrapped client": ("langsmith", lines(run(0, "chain", {"input": TASK}, {}, child_runs=[
        run(1, "llm", {"messages": [USER]}, ASKS), run(2, "llm", {"messages": [USER]}, ASKS, parent_run_id="1"),
        run(3, "llm", {"messages": CHAT[:3]}, ANSWERS)]))),
    "vercel spans": ("otel", lines(
        span(1, {"ai.operationId": "ai.streamText", "ai.prompt": json.dumps({"prompt": TASK})}),
        span(2, {"ai.operationId": "ai.streamText.doStream", "ai.prompt.messages": json.dumps([USER]),
                 "ai.response.toolCalls": json.dumps([USE])}),
        span(3, {"ai.operationId": "ai.toolCall", "ai.toolCall.id": "c1", "ai.toolCall.result": json.dumps(RESULT)}),
        span(4, {"ai.operationId": "ai.streamText.doStream", "ai.response.text": ANSWER}))),
    "adk spans": ("otel", lines(
        span(1, {"gen_ai.request.model": "m", "gcp.vertex.agent.llm_request": json.dumps({"contents": CONTENTS[:1]}),
                 "gcp.vertex.agent.llm_response": json.dumps({"content": CONTENTS[1]})}),
        span(2, {OPERATION: "generate_content"}, parent_id="0x1"),
        span(3, {OPERATION: "execute_tool", "gen_ai.tool.name": "(merged tools)"}),
        chat(4, {"gcp.vertex.agent.llm_request": json.dumps({"contents": CONTENTS[:3]}), "gen_ai.output": ANSWER}))),
    "spans without a kind": ("otel", lines(span(1, ASKED), span(2, ANSWERED))),
    "cloudwatch": ("otel", lines(*(
        chat(n, {}, span_events=[{"body": {"input": {"messages": given}, "output": {"messages": [
            {"role": "assistant", "content": json.dumps({"choices": [{"message": reply}]})}]}}}])
        for n, given, reply in [(1, [USER], ASKS), (2, CHAT[:3], ANSWERS)]))),
    "two instrumentations": ("otel", lines(
        chat(1, ASKED, end_time="2025-01-01T00:00:03Z"), chat(2, ASKED, name="other"), chat(4, ANSWERED))),
    "calls as python prints them": ("otel", lines(
        chat(1, ASKED | {"gen_ai.output.messages": [{"role": "assistant", "parts": [{"type": "text",
            "content": "ResponseFunctionToolCall(arguments='{}', call_id='c1', name='tides', type='function_call')"}]}]}),
        chat(2, ANSWERED))),
    "messages as log records": ("otel", lines(
        chat(1, {}), log(1, "user.message", {"content": TASK}), log(1, "choice", {"message": ASKS}),
        chat(2, {}), log(2, "tool.message", {"id": "c1", "content": RESULT}), log(2, "choice", {"message": ANSWERS}))),
    "phoenix table": ("otel", lines(*(
        {"context.trace_id": "a", "context.span_id": str(n), "span_kind": "LLM", "start_time": n, "attributes.output.value": said,
         "attributes.llm.input_messages": [{"message.role": role, "message.content": content}],
         "attributes.llm.output_messages": None if said else [{"message": {"role": "assistant", "tool_calls": [{"tool_call": CALL}]}}]}
        for n, role, content, said in [(1, "user", TASK, None), (2, "tool", RESULT, ANSWER)]))),
    "jaeger": ("otel", lines({"data": [{"traceID": "a", "spans": [
        {"traceID": "a", "spanID": str(n), "startTime": n, "tags": tags({OPERATION: "chat", **said})}
        for n, said in enumerate([ASKED, ANSWERED])]}]})),
    "mlflow": ("mlflow", lines({"info": {"request_id": "tr-1"}, "data": {"spans": [
        mlflow(1, "CHAT_MODEL", [LANGCHAIN[:1]], {"generations": [[{"message": LANGCHAIN[1]}]]}),
        mlflow(2, "TOOL", PORT, RESULT), mlflow(3, "LLM", {"messages": [USER]}, ANSWER)]}})),
}  # fmt: skip

# These are read with a warning, as no model call tells what the agent saw.
WITHOUT_MODEL_CALLS = {
    "langfuse's table of traces": lines(
        {"id": "a", "timestamp": "", "bookmarked": False, "input": TASK, "output": {"messages": CHAT}}),
    "tool runs": lines(
        span(1, {"openinference.span.kind": "AGENT", "input.value": TASK, "output.value": ANSWER}),
        span(2, {OPERATION: "execute_tool", "gen_ai.output": RESULT}, name="execute_tool tides")),
    "turns in the agent's output": lines(
        span(1, {"openinference.span.kind": "AGENT", "input.value": TASK,
                 f"{OUT}.role": "assistant", f"{OUT}.tool_calls.0.tool_call.function.name": "tides",
                 "llm.output_messages.1.message.role": "assistant", "llm.output_messages.1.message.content.0": ANSWER}),
        span(2, {"openinference.span.kind": "TOOL", "tool.name": "tides", "output.value": RESULT})),
}  # fmt: skip
