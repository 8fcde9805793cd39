"""Files of a shape of one's own."""

import io
import json
import random

import pytest

from tests.formats.files import lines, pairs, read, zipped
from tests.formats.samples import ANSWER, ANSWERS, CHAT, RESULT, TASK, USER
from tests.formats.test_fuzzing import ODD, ROUNDS, ends_well, places
from traceformats.detection import UnknownFormat
from traceformats.mapping.mapper import Mapper
from traceformats.mapping.options import Mapping
from traceformats.reading import Limits, Refusal, read_record, read_traces
from traceformats.trace import Problem

STEPS = [{"thought": "Look.", "action": "tides()", "observation": RESULT}, {"action": ANSWER}]
DEEP = [
    {"mind": {"why": "Look."}, "did": {"text": "tides()"}, "saw": {"stdout": RESULT}},
    {"did": {"text": ANSWER}},
]
ROWS = [
    {"run_id": run, "step": n, "question": TASK} | STEPS[n] for n in (1, 0) for run in ("a", "b")
]


def runs(**fields):
    return [{"id": id, "task": TASK, **fields} for id in "ab"]


def renamed(records, **names):
    return [{names.get(key, key): value for key, value in record.items()} for record in records]


# Each holds the runs "a" and "b".
EVIDENT = {
    "steps in an object": runs(result={"steps": STEPS}),
    "runs in a list": [{"export": {"runs": runs(steps=STEPS)}}],
    "runs under their ids": [{"runs": {f"{n}": run for n, run in enumerate(runs(steps=STEPS))}}],
    "attempts of a task": [{"task": TASK, "attempts": [{"id": i, "steps": STEPS} for i in "ab"]}],
    "a row for each step": ROWS,
    "rows with reasoning": renamed(ROWS, thought="reasoning"),
    "rows without numbers": [{k: v for k, v in r.items() if k != "step"} for r in ROWS[::-1]],
}
ADVISED = {
    "other names": [{"runs": runs(moves=STEPS)}],
    "a deep list": runs(log={"inner": {"moves": STEPS}}),
    "JSON in a text": runs(blob=json.dumps({"moves": STEPS})),
    "deep fields": [{"runs": [{"info": {"id": i, "goal": TASK}, "turns": DEEP} for i in "ab"]}],
    "rows with other names": renamed(ROWS, run_id="game", action="command", observation="output"),
}


def assert_both_runs(found):
    assert sorted(item.trace.id for item in found) == ["a", "b"]
    for item in found:
        one, two = item.trace.steps
        assert (item.trace.task, one.reasoning, one.message) == (TASK, "Look.", "tides()")
        assert (one.results[0].content, two.message, item.warnings) == (RESULT, ANSWER, [])


@pytest.mark.parametrize("shape", EVIDENT)
def test_a_shape_with_one_meaning_needs_no_mapping(shape):
    assert_both_runs(read(lines(*EVIDENT[shape])))


@pytest.mark.parametrize("shape", ADVISED)
def test_the_mapping_that_a_refusal_gives_reads_the_file(shape):
    content = lines(*ADVISED[shape])
    with pytest.raises(UnknownFormat) as refusal:
        read(content)
    options = json.loads(str(refusal.value).partition("given as options: ")[2])
    assert_both_runs(read(content, options=options))


def test_a_file_without_steps_gets_no_advice_to_name_them():
    with pytest.raises(Refusal, match="fields: a, b. No list of steps"):
        read(lines({"a": 1, "b": True}))


@pytest.mark.parametrize("steps_key", ["moves", "runs.moves", "runs[].moves"])
def test_naming_the_steps_finds_the_runs_around_them(steps_key):
    assert_both_runs(read(lines(*ADVISED["other names"]), options={"steps_key": steps_key}))


def test_runs_that_are_named_as_steps_are_rejected_with_the_right_names():
    [problem] = read(lines(*ADVISED["other names"]), options={"steps_key": "runs"})
    assert 'runs_key to "runs" and steps_key to "moves"' in problem.message


def test_fields_beside_the_runs_are_named_and_do_not_change_them():
    early, late = (read(lines({"at": day, "runs": [{"steps": STEPS}]}))[0] for day in "12")
    assert early.trace == late.trace
    assert early.warnings == ['These fields beside "runs" were left out: at.']


def test_a_reply_beside_its_request_is_the_last_step():
    assert read_record({"input": {"messages": [USER]}, "output": ANSWERS}).trace.steps[0].message


def test_label_studios_earlier_labels_are_hidden_from_labelers():
    trace = read_record({"id": 7, "data": {"messages": CHAT}, "annotations": [{"x": 1}]}).trace
    assert (trace.id, trace.metadata, pairs(trace)) == ("7", {}, [[("tides", RESULT)], []])
    assert trace.ground_truth == {"labels": {"annotations": [{"x": 1}]}}


@pytest.mark.parametrize("option", ["task_key", "id_key", "steps_key", "group_key", "label_key"])
def test_a_name_that_the_file_lacks_is_refused_with_its_fields(option):
    fields = "thought, action" if option == "label_key" else "id, task, steps"
    with pytest.raises(Refusal, match=f'no field "nope" \\({option}\\).*{fields}'):
        read(lines(*runs(steps=STEPS)), options={option: "nope"})


def test_an_optional_name_is_refused_only_if_it_looks_mistyped():
    content = lines(*runs(steps=STEPS, verdict="x"))
    with pytest.raises(Refusal, match='Did you mean "verdict"'):
        read(content, options={"final_answer_key": "verdcit"})
    reading = read_traces(io.BytesIO(content), "a.json", options={"final_answer_key": "out"})
    assert len(list(reading)) == 2
    assert 'no field "out"' in reading.skipped[0].message


def test_a_mapping_is_for_the_files_of_a_zip_that_have_its_fields():
    files = {"a.json": lines({"messages": CHAT}), "b.json": lines({"q": "?", "moves": ["a"]})}
    found = read(zipped(files), options={"steps_key": "moves", "task_key": "q"})
    assert [item.trace.task for item in found] == [TASK, "?"]


@pytest.mark.parametrize(("bad", "count_from"), [(1, ""), (2, "1")])
def test_a_first_error_is_read_in_any_format(bad, count_from):
    record = {"messages": CHAT, "review": {"bad": bad}}
    item = read_record(record, first_error_key="review.bad", count_from=count_from)
    assert (item.reference.scores, item.trace.metadata) == ({0: 1, 1: -1}, {})


def test_a_tool_with_its_arguments_and_result_becomes_a_call():
    step = {"call": {"tool": "tides", "args": {"port": "Brest"}}, "out": RESULT, "ok": "Wrong"}
    names = {"tool_key": "call.tool", "arguments_key": "call.args", "observation_key": "out"}
    item = read_record({"steps": [step]}, **names, label_key="ok")
    [step] = item.trace.steps
    assert (pairs(item.trace), step.calls[0].arguments) == (
        [[("tides", RESULT)]],
        '{"port": "Brest"}',
    )
    assert (item.reference.scores, step.metadata, "ok" in step.fields) == ({0: -1}, {}, False)


def test_parts_of_steps_can_be_lists_side_by_side_and_a_label_of_0_needs_a_meaning():
    record = {"acts": ["a", "b"], "whys": ["x", "y"], "marks": [1, 0]}
    names = {"steps_key": "acts", "thought_key": "whys", "label_key": "marks"}
    with pytest.raises(Refusal, match="zero_means"):
        read_record(record, **names)
    item = read_record(record, **names, zero_means="wrong")
    assert [(step.reasoning, step.message) for step in item.trace.steps] == [("x", "a"), ("y", "b")]
    assert (item.reference.scores, item.trace.metadata) == ({0: 1, 1: -1}, {})


def test_only_the_agents_turns_are_steps():
    record = {"turns": [{"who": "Ann", "say": TASK}, {"who": "Max", "say": ANSWER}]}
    names = {"steps_key": "turns", "speaker_key": "who", "step_text_key": "say"}
    with pytest.raises(Refusal, match='"Ann".*agent_name'):
        read_record(record, **names)
    trace = read_record(record, **names, agent_name="max").trace
    assert (trace.task, [step.message for step in trace.steps]) == (TASK, [ANSWER])


def test_a_row_for_each_message_gives_a_trace_for_each_conversation():
    rows = [message | {"conversation_id": id} for id in "ab" for message in CHAT]
    found = [(item.trace.id, pairs(item.trace)) for item in read(lines(*rows))]
    assert found == [(id, [[("tides", RESULT)], []]) for id in "ab"]


def test_whole_solutions_that_share_a_run_id_stay_traces_of_their_own():
    rows = [{"run_id": "x", "step": 100, "question": q, "reasoning": "A\n\nB"} for q in "12"]
    assert [len(item.trace.steps) for item in read(lines(*rows))] == [2, 2]


def test_a_run_with_a_broken_row_is_not_imported_in_part():
    a1, b1, a0, b0 = (lines(row) for row in ROWS)
    problem, whole = read(a0 + b"{oops\n" + a1 + b0 + b1)
    assert (problem.line, whole.trace.id) == (2, "b")


def test_a_column_that_does_not_tell_runs_apart_is_rejected_and_two_can():
    rows = [row | {"task_id": "t", "try": row["run_id"]} for row in sorted(ROWS, key=str)]
    with pytest.raises(Refusal, match="does not tell the runs apart"):
        read(lines(*rows), options={"group_key": "task_id"})
    found = read(lines(*rows), options={"group_key": "task_id,try"})
    assert [(item.trace.id, item.trace.task_id) for item in found] == [("t:a", "t"), ("t:b", "t")]


def test_a_saved_mapping_applies_only_to_files_that_have_its_fields():
    def task(record):
        mapper = Mapper(saved={"steps_key": "moves", "task_key": "q", "final_answer_key": "out"})
        return read(lines(record), mapper=mapper)[0].trace.task

    assert task({"q": "Mine?", "moves": ["a"]}) == "Mine?"
    assert task({"q": "Mine?", "messages": CHAT}) == TASK


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"steps": [{}] * 2000}, "1,000 lists and objects"),
        ({"steps": ["a"] * 300}, "300 steps or messages"),
        ({"messages": [ANSWERS] * 300}, "300 steps or messages"),
    ],
)
def test_a_record_far_past_a_limit_is_rejected_before_its_steps_are_made(record, message):
    texts = {"steps": ["{[" * 2000]}
    problem, kept = read(lines(record, texts), limits=Limits(steps=10, containers=1000))
    assert message in problem.message
    assert not isinstance(kept, Problem)


def test_any_mapping_on_any_shape_ends_in_traces_or_a_clear_error():
    trl = {"trace_id": "t", "source": "s", "origin": "agreed", "prompt": [USER], "step_index": 0}
    shapes = [
        *EVIDENT.values(),
        *ADVISED.values(),
        [trl | {"completion": [ANSWERS], "label": True, "score": 1}] * 2,
        [trl | {"chosen": [ANSWERS], "rejected": CHAT[1:]}],
        [trl | {"completions": ["a", "b"], "labels": [True, False], "scores": [1, -1]}],
        [{"trace_id": "t", "steps": [{"content": "a", "label": 1}]}],
        [{"messages": [USER, ANSWERS | {"weight": 0}]}],
    ]
    options = [name for name in Mapping.__struct_fields__ if name.endswith("_key")]
    dice, survivors = random.Random(7), 0
    for _ in range(ROUNDS // 3):
        records = json.loads(json.dumps(dice.choice(shapes)))
        spots = list(places(records))
        keys = [str(key) for _, key in spots] + ["*", "", "-1"]
        for holder, key in dice.choices(spots, k=dice.randint(0, 2)):
            holder[key] = json.loads(json.dumps(dice.choice(ODD)))
        paths = (".".join(dice.choices(keys, k=dice.choice([1, 1, 2]))) for _ in options)
        names = dict(zip(dice.sample(options, dice.choice([0, 0, 1, 2, 4])), paths, strict=False))
        mapper = Mapper(saved=names) if dice.random() < 0.2 else None
        survivors += bool(ends_well(lines(*records), options=names, mapper=mapper))
    assert survivors > ROUNDS / 30
