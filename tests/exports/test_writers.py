"""The pure writers, on generated cases and on every public trace file."""

import json
import tracemalloc
from itertools import combinations
from pathlib import Path

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from exports.formats import FORMATS
from exports.writing.cases import ExportedLabels, ExportedTrace, Mark, Row
from exports.writing.format import Snapshot, write
from exports.writing.options import Paired
from exports.writing.output import Output, encode
from exports.writing.pairs import pair_by_score
from tests.effort import examples
from tests.exports.helpers import chat, strict
from tests.shared_data import shared
from traceformats.reading import read_record, read_traces
from traceformats.trace import Parsed

quick = examples(25)


def final(scores, edits=()):
    polarities = [(score > 0) - (score < 0) for score in scores]
    verdict = ExportedLabels(["x"] * len(scores), scores, polarities)
    return Mark("a", "human", {"e": {"edits": list(edits)}}, verdict, final=True)


@quick
@given(st.randoms(use_true_random=True), st.integers(0, 260), st.integers(1, 8), st.integers(0, 9))
def test_the_pairs_are_those_with_the_largest_gaps_however_large_the_task(random, size, most, gap):
    scores = [random.randint(-400, 400) / 100 for _ in range(size)]
    rows = [
        Row(ExportedTrace(str(i), 1, None, None), final([score])) for i, score in enumerate(scores)
    ]
    options = Paired(max_pairs_per_task=most, min_score_gap=gap)
    pairs = pair_by_score(rows, Output(Path(), {}), options, lambda row: row.verdict.scores[0])
    gaps = (round(abs(a - b), 9) for a, b in combinations(scores, 2))
    wanted = sorted((one for one in gaps if one and one >= gap), reverse=True)[:most]
    assert [round(pair.sides[0] - pair.sides[1], 9) for pair in pairs] == wanted


@quick
@given(st.text(st.sampled_from('a\n\r\x0b\x1c\x85\u2028\u2029é¨\\"\0')))
def test_any_text_takes_one_line_and_comes_back(text):
    (line,) = encode([text]).decode().splitlines()
    assert strict(line) == [text]


@pytest.mark.parametrize("name", FORMATS)
def test_memory_does_not_grow_with_the_number_of_traces(name, tmp_path, monkeypatch):
    monkeypatch.setattr("exports.writing.pieces.PIECE", 1024)  # Both files fill it.

    trace = read_record(chat("t", ("look", {"page": 1}), answer="word " * 400)).trace
    trace.patch = "diff --git a/w b/w\n" * 100
    edit = {"step_index": None, "field": "final_answer", "edited_text": "Checked."}

    def cases(count):
        for number in range(count):
            trace.id = trace.task_id = trace.steps[0].message = str(number)
            mark = final([1.0, number % 2 - 0.5], [edit])
            yield ExportedTrace(
                trace.id, number // 2, msgspec.json.encode(trace).__bytes__, None, [mark]
            )

    def peak(count):
        format, folder = FORMATS[name], tmp_path / str(count)
        folder.mkdir()
        tracemalloc.start()
        try:
            written = write(
                name, format, format.read_options({}), Snapshot(cases(count), {}), folder
            )
            assert written.stats["exported"] == count
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    # A trace has 4 KB. A few numbers for each are allowed, such as its rows' lengths.
    assert (peak(600) - peak(100)) / 500 < 400


def public_cases():
    manifest = shared("data/traces/manifest.json")
    for path in sorted(manifest.parent.glob("*/*.*")):
        with path.open("rb") as file:
            traces = [item.trace for item in read_traces(file, path.name) if type(item) is Parsed]
        for trace in traces[:2]:
            scores = [1.0] * len(trace.steps)
            yield trace, final(scores)
            last = {"step_index": None, "field": "final_answer", "edited_text": "Checked."}
            if trace.style == "chat":
                yield trace, final(scores, [last])


def test_every_format_takes_every_public_trace(tmp_path):
    found = [(trace.id, msgspec.json.encode(trace), mark) for trace, mark in public_cases()]
    assert len(found) > 50
    lines = {}
    for name, format in FORMATS.items():
        cases = [
            ExportedTrace(id, 1, body.__bytes__, lambda _: {}, [mark]) for id, body, mark in found
        ]
        whole = {"whole_traces": True} if "whole_traces" in format.options.model_fields else {}
        if name == "trl_kto":  # each row repeats the history, which takes long
            cases = [case for case in cases if len(case.trace.steps) < 20]
        (folder := tmp_path / name).mkdir()
        written = write(name, format, format.read_options(whole), Snapshot(cases, {}), folder)
        assert written.stats["traces"] == len(cases)
        if name in ("sharegpt", "openai_sft"):
            lines[name] = list(map(json.loads, (folder / "train.jsonl").read_text().splitlines()))

    assert min(map(len, lines.values())) > 50
    for line in lines["sharegpt"]:
        speakers = [turn["from"] for turn in line["conversations"]]
        assert set(speakers[::2]) <= {"human", "observation"} and len(speakers) % 2 == 0
        assert set(speakers[1::2]) <= {"gpt", "function_call"}
    for line in lines["openai_sft"]:
        earlier, last = line["messages"][:-1], line["messages"][-1]
        asked = [call["id"] for message in earlier for call in message.get("tool_calls", [])]
        answered = [message["tool_call_id"] for message in earlier if message["role"] == "tool"]
        assert (sorted(asked), last["role"], last["weight"]) == (sorted(answered), "assistant", 1)
