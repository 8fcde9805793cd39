import json
from pathlib import Path

import datasets
import pytest

from exports.formats import FORMATS
from exports.writing.cases import ExportedLabels, ExportedTrace, Mark
from exports.writing.format import Snapshot, write
from tests.exports.helpers import LABELS_AND_EDITS, chat, edited, pull, say
from tests.world import first_error, plain, rated

# Each is a way in which guessed types alter arguments.
ARGUMENTS = [
    {"day": "2026-03-02", "n": 1},
    {"day": "2026-03-03", "n": 2.5},
    {"flag": "true", "n": "12", "filter": {"city": "Zürich", "tags": []}},
    {"flag": True, "nothing": None, "id": 2**62, "text": "a\u0000b\u2028c"},
    {},
]


def load(folder):
    datasets.disable_progress_bars()
    return datasets.load_dataset(str(folder), cache_dir=str(folder.with_name(f"{folder.name}-hf")))


def arguments_in(row):
    if "conversations" in row:
        calls = [turn["value"] for turn in row["conversations"] if turn["from"] == "function_call"]
        return [json.loads(call)["arguments"] for call in calls]
    columns = ("messages", "prompt", "completion", "chosen")
    messages = [message for column in columns for message in row.get(column, [])]
    found = [c["function"]["arguments"] for m in messages for c in m.get("tool_calls", [])]
    return [json.loads(text) for text in found] if "messages" in row else found


@pytest.mark.parametrize("container", ["jsonl", "parquet"])
def test_datasets_gives_back_the_arguments_as_they_went_in(world, api, tmp_path, container):
    tools = [{"type": "function", "function": {"name": "f", "parameters": {"type": "object"}}}]
    records = [chat(f"t{i}", ("f", a), tools=tools * (i % 2)) for i, a in enumerate(ARGUMENTS)]
    project = world.project(config=LABELS_AND_EDITS, traces=records)
    for record in records:
        answer = rated("correct", "incorrect") | edited((1, "action", "Better."))
        say(world, project, record["id"], world.labeler, answer)
    for format in ("trl_kto", "trl_dpo", "trl_sft", "openai_sft", "sharegpt"):
        rows = load(pull(api, format, container=container).save(tmp_path / format))["train"]
        last_steps = [row for row in rows if row.get("step_index", 1) == 1]
        # As text, since True == 1 == 1.0.
        assert repr([arguments_in(row)[0] for row in last_steps]) == repr(ARGUMENTS), format
    rows = load(pull(api, "trl_prm", container=container).save(tmp_path / "prm"))["train"]
    assert [row["completions"][0] for row in rows] == [
        f"Call: f {json.dumps(a)}" for a in ARGUMENTS
    ]
    assert (rows[0]["labels"], rows[0]["scores"]) == ([True, False], [1.0, -1.0])


def test_a_file_loads_when_only_its_last_row_has_a_note_and_tools(tmp_path):
    """The first 10 MB, from which `datasets` would guess the types, hold neither."""

    def case(number, last):
        call = {"name": "f", "arguments": '{"b": [1]}' if last else '{"a": "x"}'}
        tools = [{"type": "function", "function": {"name": "f"}}] if last else []
        task = "Go on. " * 900
        trace = {"id": f"t{number}", "task": task, "steps": [{"calls": [call]}], "tools": tools}
        content = {"p": {"step_details": {"0": {"notes": "Only here"} if last else {}}}}
        mark = Mark("a", "human", content, ExportedLabels(["ok"], [1.0], [1]), final=True)
        return ExportedTrace(trace["id"], number, json.dumps(trace).encode, None, [mark])

    format, folder = FORMATS["trl_kto"], tmp_path / "kto"
    folder.mkdir()
    cases = (case(number, number == 1_999) for number in range(2_000))
    written = write("trl_kto", format, format.options(), Snapshot(cases, {}), folder)
    assert written.files[0]["bytes"] > 11 << 20
    rows = load(folder)["train"]
    assert [arguments_in(rows[i]) for i in (0, -1)] == [[{"a": "x"}], [{"b": [1]}]]
    assert (len(rows), rows[0]["tools"], json.loads(rows[-1]["tools"])[0]["function"]) == (
        2_000,
        None,
        {"name": "f"},
    )


def test_a_step_opens_with_the_previous_result(world, api):
    project = world.project("ternary", traces=[chat("t0", ("f", {"a": 1}), ("g", {}))])
    say(world, project, "t0", world.labeler, rated("correct", "neutral", "incorrect"))
    (row,) = pull(api, "trl_prm", neutral="skip").lines()
    assert (row["prompt"], row["labels"]) == ("User: Task t0\n", [True, False])
    assert row["completions"] == [
        'Call: f {"a": 1}',
        "Result: Result 0\nCall: g {}\nResult: Result 1\nAssistant: Done.",
    ]


@pytest.mark.parametrize("text", ['{"a": ', '{"a": NaN}', f'{{"a": {2**64}}}', '"\\ud83d"', "[]"])
def test_arguments_that_cannot_be_an_object_stay_text_and_are_counted(world, api, text):
    project = world.project(traces=[chat("t0", ("f", text))])
    say(world, project, "t0", world.labeler, first_error(0))
    export = pull(api, "trl_kto")
    assert export.lines()[1]["prompt"][1:] == [
        {"role": "assistant", "content": f"f({text})"},
        {"role": "user", "content": "Result 0"},
    ]
    assert export.stats["calls_written_as_text"] == 1


def test_examples_end_at_the_first_edited_call(world, api):
    record = chat("t0", ("f", {"a": 0}), ("f", {"a": 1}), ("f", {"a": 2}))
    project = world.project(config=LABELS_AND_EDITS, traces=[record])
    edits = edited((1, "action", 'f({"a": 9})'), (2, "action", "g({})"), (3, "action", "Late."))
    say(world, project, "t0", world.labeler, rated("incorrect", "incorrect") | edits)

    export = pull(api, "trl_dpo")
    (pair,) = export.lines()
    assert export.stats["edits_after_an_edited_call"] == 2
    assert [message["role"] for message in pair["prompt"]] == ["user", "assistant", "tool"]
    assert arguments_in(pair) == [{"a": 0}, {"a": 9}]
    assert pair["rejected"][0]["tool_calls"][0]["function"]["arguments"] == {"a": 1}
    assert pull(api, "trl_sft").lines()[0]["completion"] == pair["chosen"]
    (line,) = pull(api, "openai_sft").lines()
    assert [message.get("weight") for message in line["messages"]] == [None, 0, None, 1]
    (line,) = pull(api, "sharegpt").lines()
    assert [turn["from"] for turn in line["conversations"]] == [
        *("human", "function_call", "observation", "function_call")
    ]


def test_an_edited_thought_and_final_answer_each_make_a_pair(world, api):
    project = world.project(config=LABELS_AND_EDITS, traces=[plain("t0", 1, final_answer="5")])
    edits = edited((0, "thought", "Better."), (None, "final_answer", "4"))
    say(world, project, "t0", world.labeler, edits)
    thought, answer = pull(api, "trl_dpo").lines()
    assert thought["chosen"][0]["reasoning_content"] == "Better."
    assert answer["prompt"][1] == thought["chosen"][0]
    assert (answer["chosen"][0]["content"], answer["rejected"][0]["content"]) == ("4", "5")
    without = pull(api, "trl_dpo", reasoning="omit")
    assert (len(without.lines()), without.stats["edits_without_effect"]) == (1, 1)


def test_whole_traces_are_those_known_to_have_no_error(world, api):
    project = world.project("ternary", traces=[chat(id, ("f", {})) for id in "abcd"])
    say(world, project, "a", world.labeler, rated("correct", "neutral", outcome="success"))
    say(world, project, "b", world.labeler, rated("correct", "incorrect", outcome="success"))
    say(world, project, "c", world.labeler, rated("correct", None))
    say(world, project, "d", world.labeler, rated("correct", "correct", outcome="failure"))
    assert pull(api, "trl_sft").left_out == {"unedited": 4}
    export = pull(api, "trl_sft", whole_traces=True)
    (row,) = export.lines()
    assert [message["role"] for message in row["completion"]] == ["assistant", "tool", "assistant"]
    assert (row["trace_id"], export.left_out) == ("a", {"has_error": 3})


def test_a_split_keeps_each_task_on_one_side_and_follows_its_seed(world, api, tmp_path):
    records = [plain(f"t{i}", 1, task_id=f"task{i // 2}") for i in range(24)]
    project = world.project(traces=records)
    for record in records:
        say(world, project, record["id"], world.labeler, first_error(None))
    export = pull(api, "trl_kto", split=0.4)
    sides = load(export.save(tmp_path / "kto"))
    train, test = ({int(id[1:]) // 2 for id in sides[s]["trace_id"]} for s in ("train", "test"))
    assert train and test and train | test == set(range(12)) and not train & test
    assert pull(api, "trl_kto", split=0.4, seed=1).files["test.jsonl"] != export.files["test.jsonl"]
    lines = (export.files["train.jsonl"] + export.files["test.jsonl"]).splitlines()
    assert export.stats["row_bytes"]["max"] == max(map(len, lines))
    assert "`max_length`" in Path(tmp_path / "kto" / "README.md").read_text()


def test_a_step_that_would_fail_the_whole_file_goes_only_into_parquet(world, api):
    project = world.project(traces=[plain("t0", 1), chat("long", answer="word " * 200_000)])
    for id in ("t0", "long"):
        say(world, project, id, world.labeler, first_error(None))
    assert pull(api, "trl_kto").left_out == {"too_long": 1}
    assert pull(api, "trl_kto", container="parquet").listed["train.parquet"]["rows"] == 2


def test_sharegpt_keeps_the_reasoning_before_a_call(world, api):
    record = chat("t0", ("tides", {"port": "Brest"}))
    record["messages"][1]["reasoning_content"] = "Look it up."
    project = world.project("edit", traces=[record])
    say(world, project, "t0", world.labeler, edited((1, "action", "At 04:12.")))
    call = '{"name":"tides","arguments":{"port":"Brest"}}'
    for reasoning, thought in [("inline", "<think>\nLook it up.\n</think>\n\n"), ("omit", "")]:
        (line,) = pull(api, "sharegpt", reasoning=reasoning).lines()
        assert line["conversations"][1] == {"from": "function_call", "value": thought + call}


def test_a_correction_is_its_own_turn_and_the_question_is_asked_once(world, api):
    question = {"role": "user", "content": "Which gate?"}
    hello, wrong = ({"role": "assistant", "content": text} for text in ("Hello.", "Gate 0."))
    orders = {"greets": [hello, question, wrong], "twice": [question, hello, wrong]}
    project = world.project("edit", traces=[{"id": k, "messages": m} for k, m in orders.items()])
    for id in orders:
        say(world, project, id, world.labeler, edited((1, "action", "Gate 4.")))
    shared = pull(api, "sharegpt").lines()
    assert [[turn["value"] for turn in line["conversations"]] for line in shared] == [
        ["", "Hello.", "Which gate?", "Gate 4."],
        ["Which gate?", "Hello.", "", "Gate 4."],
    ]
    assert [line["prompt"].count(question) for line in pull(api, "trl_sft").lines()] == [1, 1]
