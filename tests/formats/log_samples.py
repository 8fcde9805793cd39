"""The run of `samples.py`, as agent programs, evaluations and training runs log it."""

# ruff: noqa: E501

import json

from tests.formats.files import lines
from tests.formats.samples import (
    ANSWER,
    ANSWERS,
    ASKS,
    CALL,
    CHAT,
    RESULT,
    TASK,
    TOOL,
    USER,
    WRITTEN,
)

PORT = {"port": "Brest"}
FLAT_CALL = {"id": "c1", "name": "tides", "arguments": json.dumps(PORT)}
FLAT_ASKS = {"role": "assistant", "tool_calls": [FLAT_CALL]}


def text(words):
    return {"type": "text", "text": words}


def choice(message):
    return {"finish_reason": "stop", "index": 0, "message": message}


def exchange(second, given, reply):
    about = {"start_time": f"2025-01-01T00:00:0{second}Z"}
    return about | {"request": {"messages": given}, "response": {"choices": [choice(reply)]}}


def node(parent, message, sampled=False):
    return {"parent": parent, "message": message, "sampled": sampled}


def response(id, output):
    return {"functionResponse": {"id": id, "name": "tides", "response": {"output": output}}}


def sample(messages, **more):
    about = {"id": "a/1", "epoch": 1, "input": TASK, "target": RESULT, "output": {}}
    return about | {"messages": messages, **more}


def episode(nodes, **more):
    trace = {"id": "t1", "task": {"key": "k", "data": {"prompt": TASK}}, "nodes": nodes, **more}
    return {"id": "e1", "env": {"id": "tides"}, "task": trace["task"], "traces": [trace]}


def verl(prompt, output, **more):
    return {"input": prompt, "output": output, "gts": RESULT, "score": 1.0, "step": 3, **more}


HEADER = {"version": 2, "eval": {"task": "tides", "model": "m"}}
INSPECT_CHAT = [
    {"role": "user", "content": "attachment://ab", "source": "input"},
    {"role": "assistant", "content": "", "tool_calls": [{"id": "c1", "function": "tides", "arguments": PORT}]},
    TOOL | {"function": "tides"},
    ANSWERS,
]  # fmt: skip
SAMPLE = sample(INSPECT_CHAT, attachments={"ab": TASK}, scores={"match": {"value": "C"}})
MODEL_EVENTS = [
    {"event": "model", "input_refs": [[0, 1]], "output": {"choices": [choice(INSPECT_CHAT[1])]}},
    {"event": "model", "input_refs": [[0, 3]], "output": {"choices": [choice(ANSWERS)]}},
    {"event": "span_begin", "type": "scorers"},
    {"event": "model", "output": {"choices": [choice(ANSWERS | {"content": "GRADE: C"})]}},
]
NODES = [node(None, USER), node(0, FLAT_ASKS, True), node(1, TOOL), node(2, ANSWERS, True)]
SESSION = {"sessionId": "s", "projectHash": "00"}
GEMINI = [
    {"id": "1", "type": "user", "content": [{"text": TASK}]},
    {"id": "2", "type": "gemini", "content": "", "toolCalls": [
        {"id": "c1", "name": "tides", "args": PORT, "result": [response("c0", "Other."), response("c1", RESULT)]}]},
    {"id": "3", "type": "user", "content": [response("c1", RESULT)]},
    {"id": "4", "type": "info", "content": "An update of the program is available."},
    {"id": "5", "type": "gemini", "content": ANSWER},
]  # fmt: skip
PARTS = [
    {"type": "step-start"},
    {"type": "tool", "callID": "c1", "tool": "tides", "state": {"status": "completed", "input": PORT, "output": RESULT}},
    {"type": "step-start"},
    text(ANSWER),
]  # fmt: skip
OPENCODE = [
    {"info": {"id": "m1", "role": "user"}, "parts": [text(TASK)]},
    {"info": {"id": "m2", "role": "assistant"}, "parts": PARTS},
]
OPENCODE_2 = [
    {"id": "msg_1", "type": "user", "time": {}, "text": TASK},
    {"id": "msg_2", "type": "model-switched", "time": {}, "model": {"id": "m"}},
    {"id": "msg_3", "type": "assistant", "time": {}, "model": {"id": "m"}, "content": [
        {"type": "tool", "id": "c1", "name": "tides", "state": {"status": "completed", "input": PORT, "content": [text(RESULT)]}}]},
    {"id": "msg_4", "type": "assistant", "time": {}, "content": [text(ANSWER)]},
]  # fmt: skip
CHECKPOINT = [
    {"role": "user", "parts": [{"text": "This is the Gemini CLI. We are setting up the context for our chat."}]},
    {"role": "model", "parts": [{"text": "Got it. Thanks for the context!"}]},
    {"role": "user", "parts": [{"text": TASK}]},
    {"role": "model", "parts": [{"functionCall": {"name": "tides", "args": PORT}}]},
    {"role": "user", "parts": [{"functionResponse": {"name": "tides", "response": RESULT}}]},
    {"role": "model", "parts": [{"text": ANSWER}]},
]  # fmt: skip
USES = {"role": "assistant", "content": [{"type": "tool_use", "id": "c1", "name": "tides"}]}
PRINTED_CALL = "ToolCall(id='c1', function=Function(arguments='{}', name='tides'), type='function')"
DETAILS = text("<environment_details>\nNo open tabs\n</environment_details>")
CLINE_TASK = {"role": "user", "content": [text(f"<task>\n{TASK}\n</task>"), DETAILS]}
ANSWERED = f"<tool_response>\n{RESULT}\n</tool_response>"

RUNS = {
    "inspect": ("inspect", lines(HEADER | {"samples": [SAMPLE]})),
    "inspect, with events alone": ("inspect", lines(HEADER | {"samples": [
        sample([USER], events=MODEL_EVENTS, events_data={"messages": [USER, *INSPECT_CHAT[1:3]]})]})),
    "verl with Qwen": ("verl", lines(verl(
        f"system\nBe brief.\nuser\n{TASK}\nassistant\n<think>\n",
        f"Look.\n</think>\n<tool_call>\n{WRITTEN}\n</tool_call>user\n{ANSWERED}\nassistant\n{ANSWER}"))),
    "verl with Llama": ("verl", lines(verl(
        f"system\n\nBe briefuser\n\n{TASK}assistant\n\n",
        f"<tool_call>{WRITTEN}</tool_call>ipython\n\n{RESULT}assistant\n\n{ANSWER}"))),
    "verl with DeepSeek": ("verl", lines(verl(
        f"Be brief.<｜User｜>{TASK}<｜Assistant｜>",
        f"<tool_call>{WRITTEN}</tool_call><｜User｜>{ANSWERED}<｜Assistant｜>{ANSWER}"))),
    "verifiers episode": ("verifiers", lines(episode(NODES, rewards={"a": {"score": 1, "weight": 0.5}}))),
    "verifiers results": ("verifiers", lines({"example_id": 0, "reward": 1, "prompt": [USER], "completion": [
        {"role": "assistant", "tool_calls": [json.dumps(CALL)]}, TOOL, ANSWERS]})),
    "art group": ("art", lines({"trajectories": [
        {"reward": 1, "messages_and_choices": [USER, choice(ASKS), TOOL, choice(ANSWERS)]}]})),
    "art row": ("art", lines({"group_index": 0, "reward": 1, "metrics": None, "logs": None, "messages": [
        USER, ASKS | {"tool_calls": json.dumps([CALL]), "trainable": True}, TOOL, ANSWERS]})),
    "art exchanges": ("art", lines({"group_index": 0, "reward": 1, "messages": None, "trajectory_json": json.dumps(
        {"exchanges": {"chat_completions": [exchange(1, [USER], ASKS), exchange(2, CHAT[:3], ANSWERS)]}})})),
    "gemini object": ("gemini-cli", lines(SESSION | {"messages": GEMINI})),
    "gemini lines": ("gemini-cli", lines(SESSION, GEMINI[0], GEMINI[1] | {"toolCalls": []}, *GEMINI[1:])),
    "gemini stream": ("gemini-cli", lines(
        {"type": "init", "session_id": "s", "model": "m"}, {"type": "message", **USER},
        {"type": "tool_use", "tool_name": "tides", "tool_id": "c1", "parameters": PORT},
        {"type": "tool_result", "tool_id": "c1", "output": RESULT},
        *({"type": "message", "role": "assistant", "content": piece} for piece in (ANSWER[:3], ANSWER[3:])))),
    "opencode export": ("opencode", lines({"info": {"id": "s"}, "messages": OPENCODE})),
    "opencode messages": ("opencode", lines(OPENCODE)),
    "opencode with its notice": ("opencode", b"Exporting session: ses_1" + lines({"messages": OPENCODE})),
    "opencode storage": ("opencode", lines({"messages": [m["info"] | {"parts": m["parts"]} for m in OPENCODE]})),
    "opencode 2": ("opencode", lines({"info": {"id": "s"}, "messages": OPENCODE_2})),
    "gemini with its notice": ("gemini-cli", b"Loaded cached credentials.\n" + lines(SESSION, *GEMINI)),
    "gemini without a project": ("gemini-cli", lines({"sessionId": "s", "messages": GEMINI})),
    "gemini checkpoint": ("message-list", lines(CHECKPOINT)),
    "gemini restore point": ("agent-state", lines({"clientHistory": CHECKPOINT})),
    "cline": ("cline", lines([
        CLINE_TASK, USES,
        {"role": "user", "content": [text("[tides for 'the port of Brest'] Result:"), text(RESULT), DETAILS]},
        ANSWERS | {"content": "The story so far.", "isSummary": True}, ANSWERS])),
    "cline with joined texts": ("cline", lines([
        {"role": "user", "content": f"<task>\n{TASK}\n</task>\n\n{DETAILS['text']}"}, USES,
        {"role": "user", "content": f"[tides] Result:\n{RESULT}\n\n{DETAILS['text']}"}, ANSWERS])),
    "cline session": ("cline-session", lines({"sessionId": "s", "system_prompt": "Be brief.", "messages": [
        {"role": "user", "content": [text(f'<user_input mode="act">{TASK}</user_input>')]},
        {"role": "assistant", "content": [text("No such model.")], "metadata": {"displayOnly": True}}, USES,
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1", "content": [
            {"query": "Brest", "result": RESULT, "success": True}]}]}, ANSWERS]})),
    "verifiers with printed calls and the request again": ("verifiers", lines({"reward": 1, "prompt": [USER], "completion": [
        USER | {"tool_calls": None}, {"role": "assistant", "tool_calls": [PRINTED_CALL]}, TOOL, ANSWERS]})),
    "verifiers from a table": ("verifiers", lines(
        {"reward": 1, "prompt": json.dumps([USER]), "completion": json.dumps(CHAT[1:])})),
}  # fmt: skip

BROWSING = {"history": [
    {"model_output": None, "result": [{"error": "The reply was not JSON."}], "state": {}},
    {"model_output": {"current_state": {"next_goal": "Search"}, "action": [{"input": {"text": "Brest"}}, {"click": {}}]},
     "result": [{"extracted_content": "Typed."}, {"error": "No such button."}],
     "state": {"url": "https://tides.example/", "screenshot_path": "/tmp/run/screenshots/step_1.png",
               "interacted_element": [{"node_name": "INPUT", "ax_name": "Port"}, None]},
     "state_message": f"<user_request>\n{TASK}\n</user_request>"},
]}  # fmt: skip
TEAM = {"question": TASK, "question_ID": "q", "mistake_step": "3", "mistake_reason": "Misread.", "history": [
    {"role": "human", "content": TASK},
    {"role": "Orchestrator (-> Coder)", "content": "Run it."},
    {"role": "ComputerTerminal", "content": RESULT},
    {"role": "Coder", "content": "At 21:60."},
    {"role": "Assistant", "content": "I agree."},
]}  # fmt: skip
SHEPHERD = "What is 2 - 3? Step 1: Take 2 + 0 {}\nStep 2: It is 1 - {}"
SOLUTION = {
    "input": SHEPHERD.format("ки", "ки"),
    "label": SHEPHERD.format("+", "-"),
    "task": "MATH",
}
PLANTED = {
    "modified_question": TASK,
    "modified_process": ["a", "b", "c"],
    "error_steps": [2],
    "idx": "p",
}

LOG_FILES = [content for _, content in RUNS.values()]
LOG_FILES += map(lines, (BROWSING, TEAM, SOLUTION, PLANTED))
