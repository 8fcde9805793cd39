"""The logs of agent programs, evaluations and training runs, and benchmarks with labels."""

import json
import struct
import zlib

import pytest
import zstandard

from exports.writing.chat import Chat
from tests.formats import log_samples as logs
from tests.formats.files import PNG, lines, one_trace, pairs, read, zipped
from tests.formats.log_samples import HEADER, SAMPLE, node, text
from tests.formats.samples import ANSWER, ANSWERS, RESULT, TASK, TOOL, USER
from traceformats.reading import Refusal, read_record
from traceformats.steptext import content_text
from traceformats.trace import to_json


def messages(item):
    return [step.message for step in item.trace.steps]


@pytest.mark.parametrize("name", logs.RUNS)
def test_one_run_reads_alike_in_every_log(name):
    format, content = logs.RUNS[name]
    trace = one_trace(content, format)
    assert (trace.task, trace.steps[-1].message) == (TASK, ANSWER)
    assert pairs(trace) == [[("tides", RESULT)], []]
    assert read(content)[0].warnings == []


def zstandard_zip(files):
    """Written by hand, as zipfile cannot before Python 3.14."""
    body = index = b""
    for name, content in files.items():
        packed = zstandard.compress(content[:9]) + zstandard.compress(content[9:])
        sizes = (zlib.crc32(content), len(packed), len(content), len(name))
        about = struct.pack("<5H3L2H", 63, 0, 93, 0, 33, *sizes, 0)
        index += b"PK\1\2?\0" + about + struct.pack("<3H2L", 0, 0, 0, 0, len(body)) + name.encode()
        body += b"PK\3\4" + about + name.encode() + packed
    end = struct.pack("<4H2LH", 0, 0, len(files), len(files), len(index), len(body), 0)
    return body + index + b"PK\5\6" + end


EVAL = {
    "_journal/start.json": lines(HEADER),
    "samples/a/1_epoch_1.json": lines(SAMPLE),
    "samples/a/1_epoch_2.json": lines(SAMPLE | {"epoch": 2, "scores": {"match": {"value": "I"}}}),
    "summaries.json": lines([{"id": "a/1", "epoch": 1}]),
    "header.json": lines(HEADER),
}


@pytest.mark.parametrize("pack", [zipped, zstandard_zip])
def test_each_epoch_of_an_inspect_sample_is_an_attempt_with_its_score(pack):
    found = read(pack(EVAL), "run.eval")
    assert [(i.trace.task_id, i.trace.agent_model) for i in found] == [("tides/a/1", "m")] * 2
    assert [(i.trace.metadata["reward"], i.reference.outcome) for i in found] == [(1, 1), (0, -1)]
    assert found[0].trace == read(logs.RUNS["inspect"][1])[0].trace


def test_an_inspect_sample_in_chunks_reads_like_a_whole_one():
    first, *rest = logs.INSPECT_CHAT
    shell = {key: SAMPLE[key] for key in SAMPLE.keys() - {"messages", "attachments"}}
    files = {
        "sample": shell | {"message_refs": [[0, 1], [2, 5]]},
        "messages/0": [first | {"content": "attachment://0"}, ANSWERS],
        "messages/2": rest,
        "attachments/0": [TASK],
        "events/stats": {},
    }
    files = {f"samples/a/1_epoch_1/{name}.json": lines(value) for name, value in files.items()}
    files["header.json"] = lines(HEADER)
    whole = one_trace(lines(HEADER | {"samples": [SAMPLE]}), "inspect")
    assert one_trace(zipped(files), "inspect") == whole
    del files["samples/a/1_epoch_1/messages/2.json"]
    [problem] = read(zipped(files))
    assert "Upload the whole .eval file" in problem.message


def test_a_changed_byte_in_a_zstandard_zip_is_noticed():
    with pytest.raises(Refusal, match="damaged"):
        read(zstandard_zip(EVAL).replace(b'{"id": "a', b'{"id": "b'))


def test_inspect_keeps_errors_and_leaves_out_examples_and_encrypted_reasoning():
    hidden = {"type": "reasoning", "reasoning": "gAAAA", "redacted": True, "summary": "Look."}
    searched = {"type": "tool_use", "id": "s", "name": "search", "arguments": "{}", "result": "A."}
    chat = [
        {"role": "user", "content": "1+1?", "source": "input"},
        {"role": "assistant", "content": "2", "source": "input"},
        USER,
        logs.INSPECT_CHAT[1] | {"content": [hidden, searched]},
        TOOL | {"content": "", "error": {"type": "timeout", "message": "Too slow."}},
    ]
    failed = {"error": {"message": "The sandbox stopped."}}
    item, problem = read(
        lines(HEADER | {"samples": [logs.sample(m, **failed) for m in (chat, [])]})
    )
    [step] = item.trace.steps
    assert (item.trace.task, step.reasoning) == (TASK, "Look.")
    assert [(r.content, r.is_error) for r in step.results] == [("Too slow.", True), ("A.", False)]
    assert item.trace.closing[0].content == "The sandbox stopped."
    assert "Sample a/1 (epoch 1)" in problem.message and "sandbox" in problem.message


@pytest.mark.parametrize(("score", "outcome"), [(1, 1), (0.5, 0), (-1, -1), (7, None)])
def test_a_reward_is_kept_as_a_number(score, outcome):
    item = read_record(logs.verl(TASK, ANSWER, score=score))
    assert item.trace.metadata["reward"] == score
    assert (item.reference and item.reference.outcome) == outcome


def test_what_a_grader_or_an_environment_knows_is_ground_truth():
    graded = read_record(logs.verl(TASK, ANSWER, acc=0, feedback="Expected 06:12.")).trace
    assert graded.metadata == {"step": 3, "reward": 1}
    assert graded.ground_truth == {"ground_truth": RESULT, "acc": 0, "feedback": "Expected 06:12."}
    info = {"solution": RESULT, "oai_tools": [{"name": "tides"}]}
    trace = read_record({"prompt": TASK, "completion": ANSWER, "reward": 1, "info": info}).trace
    assert (trace.ground_truth, len(trace.tools)) == ({"info": {"solution": RESULT}}, 1)


def test_each_response_that_verl_generated_is_an_attempt():
    row = {"prompt": [USER], "reward_model": {"ground_truth": RESULT}}
    one, two = (i.trace for i in read(lines(row | {"responses": ["Hm.</think>Six.", "Six."]})))
    assert (one.task, one.steps[0].reasoning, one.steps[0].message) == (TASK, "Hm.", "Six.")
    assert one.task_id == two.task_id and one.id != two.id
    assert one.ground_truth == {"reward_model": row["reward_model"]}


def test_a_rollout_that_failed_at_once_is_rejected_with_its_error():
    with pytest.raises(Refusal, match="It ended with: Timed out"):
        read_record({"prompt": [USER], "completion": None, "reward": 0, "error": "Timed out."})


def test_inspects_early_tool_errors_are_kept_and_an_output_of_its_own_is_missed():
    messages = [USER, logs.INSPECT_CHAT[1], TOOL | {"content": "", "tool_error": "Timed out."}]
    output = {"choices": [logs.choice(ANSWERS | {"content": "The tide is at six."})]}
    item = read_record(logs.sample(messages, output=output))
    assert pairs(item.trace) == [[("tides", "Timed out.")]]
    assert [warning[-30:] for warning in item.warnings] == [' output: "The tide is at six."']


def test_gemini_clis_log_of_prompts_is_refused_with_the_file_to_take():
    line = {"sessionId": "s", "messageId": 0, "type": "user", "message": TASK, "timestamp": ""}
    with pytest.raises(Refusal, match='folder "chats"'):
        read(lines([line]))


def test_verl_takes_a_role_at_the_end_of_a_line_for_a_word():
    written = "Ask the user\nor the\nmodel\nuser\nfor it."
    assert messages(read_record(logs.verl(f"user\n{TASK}\nassistant\n", written))) == [written]


def test_verl_finds_the_results_inside_a_search_agents_turn():
    written = f"<search>tides</search>\n\n<information>{RESULT}</information>\n\n{ANSWER}"
    item = read_record(logs.verl(TASK, written))
    assert messages(item) == ["<search>tides</search>", ANSWER]
    assert item.trace.steps[0].results[0].content == RESULT


def test_a_branch_of_a_verifiers_trace_does_not_repeat_the_conversation():
    thought = logs.FLAT_ASKS | {"reasoning_content": "Look."}
    nodes = [node(None, USER), node(0, thought, True), node(0, logs.FLAT_ASKS), node(2, TOOL)]
    rewards = {"a": {"score": 1, "weight": 0.5}, "b": {"score": 0.25}, "c": None}
    item = read_record(logs.episode([*nodes, node(3, ANSWERS, True)], rewards=rewards))
    assert pairs(item.trace) == [[("tides", RESULT)], []]
    assert (item.trace.steps[1].context, item.trace.metadata["reward"]) == ([], 0.75)


def test_each_history_of_an_art_trajectory_is_a_trace_with_its_reward():
    history = {"messages_and_choices": [USER, ANSWERS]}
    found = read(lines(history | {"reward": 0.5, "additional_histories": [history]}))
    assert [item.trace.metadata["reward"] for item in found] == [0.5, 0.5]
    assert found[0].trace.id != found[1].trace.id


def test_cline_calls_written_as_xml_are_calls():
    xml = "<write_to_file>\n<path>a</path>\n<content>\n<content></content>\n</content>\n"
    xml += "</write_to_file>"
    reply = {"role": "assistant", "content": [text(f"<thinking>Save.</thinking>\nSaving.\n{xml}")]}
    denied = text("[write_to_file for 'a'] Result:\nThe user denied this operation.")
    content = lines([logs.CLINE_TASK, reply, {"role": "user", "content": [denied]}])
    [step] = one_trace(content, "cline").steps
    assert (step.reasoning, step.message) == ("Save.", "Saving.")
    assert json.loads(step.calls[0].arguments) == {"path": "a", "content": "<content></content>"}
    assert step.results[0].is_error


def test_a_browser_use_step_has_its_actions_results_and_screenshot():
    [item] = read(zipped({"history.json": lines(logs.BROWSING), "screenshots/step_1.png": PNG}))
    [step] = item.trace.steps
    assert pairs(item.trace) == [[("input", "Typed."), ("click", "No such button.")]]
    assert (item.trace.task, step.reasoning) == (TASK, "Next goal: Search")
    assert (step.web.element, item.images[step.web.screenshot.sha256]) == ("<input> Port", PNG)
    assert step.context[0].content == "The reply was not JSON."


def test_each_turn_of_several_agents_is_a_step_with_its_speaker():
    item = read_record(logs.TEAM)
    steps = item.trace.steps
    assert [step.speaker for step in steps] == ["Orchestrator (-> Coder)", "Coder", "Assistant"]
    assert steps[0].results[0].content == RESULT
    assert (item.reference.scores, item.reference.notes) == ({0: 1, 1: -1}, {1: "Misread."})
    assert item.trace.metadata == {}
    assert read(lines(logs.TEAM["history"]))[0].trace.steps == steps


@pytest.mark.parametrize(
    ("turns", "speakers"),
    [
        ([("user", "Ann"), ("user", "Coder"), ("user", "Critic")], ["Coder", "Critic"]),
        ([("user", ""), ("planner", ""), ("coder", "")], ["planner", "coder"]),
        ([("user", "Ann"), ("user", "Bo"), ("user", "Cy"), ("assistant", "Bot")], [""]),
        ([("user", ""), ("thought", ""), ("action", ""), ("assistant", "")], [""]),
    ],
)
def test_people_and_kinds_of_turns_are_not_taken_for_agents(turns, speakers):
    chat = [{"role": role, "name": name, "content": role + name} for role, name in turns]
    assert [step.speaker for step in read_record({"messages": chat}).trace.steps] == speakers


def test_exports_name_the_speaker_only_where_there_is_one():
    trace = read_record(logs.TEAM).trace
    assert content_text(trace.steps[1]) == "Coder: At 21:60."
    assert Chat(trace, "field").turns[0].message["name"] == "Orchestrator_-_Coder"
    alone = read_record({"messages": [USER, ANSWERS]}).trace
    assert "speaker" not in to_json(alone)["steps"][0]
    assert Chat(alone, "field").turns[0].message == ANSWERS


@pytest.mark.parametrize(("place", "scores"), [(2, {0: -1}), (0, None), (9, None), ("x", None)])
def test_a_mistake_that_is_no_agents_turn_gives_a_warning(place, scores):
    item = read_record(logs.TEAM | {"mistake_step": place})
    assert (item.reference and item.reference.scores) == scores
    assert "no agent's message" in item.warnings[0]


def test_math_shepherds_signs_are_told_from_those_of_the_sums():
    item = read_record(logs.SOLUTION)
    assert messages(item) == ["Step 1: Take 2 + 0", "Step 2: It is 1 -"]
    assert (item.trace.task, item.reference.scores) == ("What is 2 - 3?", {0: 1, 1: -1})
    assert item.warnings == []


@pytest.mark.parametrize(
    ("errors", "scores"), [([2], [1, -1, 1]), ([], [1, 1, 1]), ([3, 4], [1, 1, -1]), ([4], None)]
)
def test_prmbench_counts_its_errors_from_one(errors, scores):
    item = read_record(logs.PLANTED | {"error_steps": errors})
    assert (item.reference and list(item.reference.scores.values())) == scores
    assert len(item.warnings) == (4 in errors)
