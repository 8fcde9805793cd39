"""The files that trainers take come back in as traces with their labels."""

import msgspec
import pytest

from exports.formats import FORMATS
from exports.writing.cases import ExportedLabels, ExportedTrace, Mark
from exports.writing.format import Snapshot, write
from tests.formats.files import pairs, read, zipped
from tests.formats.samples import ANSWER, CHAT, RESULT, TASK
from traceformats.reading import read_record

TRACE = read_record({"id": "t", "messages": CHAT}).trace
EDIT = {"step_index": None, "field": "final_answer", "edited_text": "At 06:21."}


def mark(scores, source="ann", kind="human", final=True):
    polarities = [(score > 0) - (score < 0) for score in scores]
    labels = ExportedLabels(["x"] * len(scores), scores, polarities)
    return Mark(source, kind, {"e": {"edits": [EDIT]}}, labels, final=final)


@pytest.fixture
def again(tmp_path):
    def export_and_read(name, *marks, **options):
        body = msgspec.json.encode(TRACE)
        cases = [ExportedTrace("t", 1, body.__bytes__, None, list(marks))]
        write(
            name, FORMATS[name], FORMATS[name].read_options(options), Snapshot(cases, {}), tmp_path
        )
        return read(zipped({file.name: file.read_bytes() for file in tmp_path.iterdir()}))

    return export_and_read


@pytest.mark.parametrize("container", ["jsonl", "parquet"])
@pytest.mark.parametrize("name", ["trl_prm", "trl_kto"])
def test_step_labels_come_back_with_their_exact_scores(again, name, container):
    [item] = again(name, mark([0.0, -0.5]), container=container)
    assert (item.trace.id, item.trace.task, item.reference.scores) == ("t", TASK, {0: 0, 1: -0.5})
    assert (item.trace.metadata, item.trace.ground_truth, item.warnings) == ({}, None, [])
    if name == "trl_kto":
        assert pairs(item.trace) == [[("tides", RESULT)], []]


@pytest.mark.parametrize("name", ["prm", "openai_sft"])
def test_binary_labels_come_back(again, name):
    [item] = again(name, mark([-1.0, 1.0]))
    assert item.reference.scores == {0: -1, 1: 1}


@pytest.mark.parametrize("name", ["trl_prm", "trl_kto", "prm"])
def test_a_models_labels_never_become_a_reference(again, name):
    [item] = again(name, mark([1.0, -1.0], "judge", "model", final=False), labels="judge")
    assert item.reference is None
    assert item.warnings == ["A model gave these labels, so the trace was imported without them."]


def test_each_labelers_rows_are_a_trace_of_their_own(again):
    votes = mark([1.0, 1.0], "ann", final=False), mark([1.0, -1.0], "bo", final=False)
    found = {i.trace.id: i.reference.scores[1] for i in again("trl_kto", *votes, labels="all")}
    assert found == {"t:ann": 1, "t:bo": -1}


def test_a_corrected_step_and_its_original_are_two_labeled_traces(again):
    found = again("trl_dpo", mark([1.0, -1.0]), container="parquet")
    assert [(item.trace.steps[1].message, item.reference.scores) for item in found] == [
        ("At 06:21.", {1: 1}),
        (ANSWER, {1: -1}),
    ]


@pytest.mark.parametrize("name", ["trl_sft", "sharegpt"])
def test_a_corrected_trace_comes_back(again, name):
    [item] = again(name, mark([1.0, -1.0]))
    assert (item.trace.steps[1].message, item.warnings) == ("At 06:21.", [])
