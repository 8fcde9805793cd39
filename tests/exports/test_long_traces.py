import io
import json
import re
from collections import Counter

import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotations.traces import sizes
from exports import preview
from exports.writing import dataset, pairs
from exports.writing.chat import Chat
from exports.writing.histories import Histories
from exports.writing.output import encode
from exports.writing.shortening import shorten
from tests.exports.helpers import chat, pull, say
from tests.world import first_error
from traceformats.trace import Call, Message, Result, Step, Trace


def long_chat(id, steps, size, **fields):
    record = chat(id, *[("read", {"n": n}) for n in range(steps)], **fields)
    for message in record["messages"]:
        if message["role"] == "tool":
            message["content"] = f"start {'x' * size} end"
    return record


@pytest.fixture
def project(world, monkeypatch):
    monkeypatch.setattr(dataset, "MAX_LINE", 5000)
    records = [long_chat("long", 6, 2000, task_id="a"), long_chat("short", 1, 10, task_id="a")]
    project = world.project(traces=records)
    for record in records:
        say(world, project, record["id"], world.labeler, first_error(None))
    return project


def test_the_cards_code_loads_the_rows_that_went_to_parquet(api, project, tmp_path, monkeypatch):
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "cache")
    monkeypatch.setattr("datasets.config.HF_HUB_OFFLINE", True)
    export = pull(api, "trl_sft", whole_traces=True)
    assert (export.left_out, export.stats["rows_in_parquet"]) == ({}, 1)
    assert "-long.parquet" in export.warnings[0]
    code = re.search(r"```python\n(.*?)```", export.files["README.md"].decode(), re.S)[1]
    names = {"FOLDER": str(export.save(tmp_path / "both"))}
    exec(code, names)
    assert list(names["data"]["train"]["trace_id"]) == ["short", "long"]
    only_long = pull(api, "trl_prm", trace_id="long").save(tmp_path / "long")
    assert list(names["load_dataset"](str(only_long))["train"]["trace_id"]) == ["long"]


def test_a_row_that_is_freed_early_reaches_parquet_whole(api, project, monkeypatch):
    def rows():
        file = pull(api, "trl_prm", container="parquet").files["train.parquet"]
        return pq.read_table(io.BytesIO(file)).to_pylist()

    usual = rows()
    monkeypatch.setattr("exports.writing.parquet.ROW_GROUP_BYTES", 5000)
    assert rows() == usual and [len(row["completions"]) for row in usual] == [7, 2]


def test_shortening_brings_every_step_into_json_lines(api, project):
    whole = pull(api, "trl_kto")
    assert whole.stats["rows_too_long"] == 4 and "max_history_bytes" in whole.warnings[0]
    cut = pull(api, "trl_kto", max_result_chars=200, max_history_bytes=1000)
    rows = cut.lines()
    assert (len(rows), cut.warnings, cut.stats["results_shortened"]) == (9, [], 6)
    marked = [row for row in rows if "earlier steps cut" in row["prompt"][0]["content"]]
    assert len(marked) == cut.stats["histories_shortened"] == 4
    task, *latest = marked[-1]["prompt"]
    assert task["content"] == "Task a\n\n[… 4 earlier steps cut …]"
    assert [message["role"] for message in latest] == ["assistant", "tool"] * 2
    assert re.fullmatch(r"start x+\n\[… \d+ characters cut …\]\nx+ end", latest[-1]["content"])
    assert "6 tool results were shortened" in cut.files["README.md"].decode()


@given(st.lists(st.integers(0, 900), min_size=1, max_size=12), st.integers(1000, 3000))
def test_a_history_is_the_task_and_a_tail_within_its_limit(lengths, limit):
    steps = [Step(calls=[Call(name="f", result=Result(content="é" * n))]) for n in lengths]
    steps[0].context = [Message(role="system", content="Be"), Message(role="user", content="Do")]
    whole = Chat(Trace(id="t", steps=steps), "field")
    histories = Histories(whole, limit, Counter())
    for index in range(len(steps)):
        kept, full = histories.before(index), whole.history(index)
        assert histories.size(index) <= len(encode(kept)) <= limit
        assert (kept == full) == (len(encode(full)) <= limit)
        assert kept[1]["content"].startswith("Do") and len(kept) % 2 == 0
        assert kept[2:] == full[len(full) - len(kept) + 2 :]


@given(st.integers(100, 300), st.integers(1, 10_000))
def test_a_shortened_text_says_how_much_is_missing(limit, more):
    short = shorten("x" * (limit + more), limit)
    assert len(short) <= limit
    assert short.count("x") + int(re.search(r"\d+", short)[0]) == limit + more


def test_small_budgets_of_memory_change_no_byte(world, api, project, monkeypatch):
    world.add(project, [long_chat("wrong", 2, 300, task_id="a")])
    say(world, project, "wrong", world.labeler, first_error(0))
    options = {"pairs": "scores", "max_result_chars": 100}
    usual = pull(api, "trl_dpo", **options)
    monkeypatch.setattr(sizes, "BATCH_BYTES", 1)
    monkeypatch.setattr(pairs, "_RENDERED_BYTES", 1)
    assert len(usual.lines()) == 3 and pull(api, "trl_dpo", **options).files == usual.files


def test_a_preview_stops_at_its_budget_and_shows_long_rows(api, project, monkeypatch):
    def ask(format):
        return api.post("projects/p/exports/preview/", {"format": format}).json()

    monkeypatch.setattr(preview, "MAX_SECONDS", 0)
    monkeypatch.setattr(preview, "MAX_ROW", 5000)
    steps = ask("trl_kto")
    assert (len(steps["rows"]), steps["stopped_early"], steps["not_tried"]) == (2, True, 1)
    assert steps["stats"]["rows_too_long"] == 4
    traces = ask("trl_prm")
    assert (traces["file"], traces["rows_shortened"]) == ("train-long.parquet", True)
    assert len(json.dumps(traces["rows"])) < 5000


def test_a_preview_counts_only_a_stretch_of_a_large_project(world, api, monkeypatch):
    project = world.project()
    world.add(project, [long_chat(f"t{number}", 2, 10) for number in range(6)])
    say(world, project, "t3", world.labeler, first_error(0))
    monkeypatch.setattr(preview, "MOST_COUNTED", 2)
    shown = api.post("projects/p/exports/preview/", {"format": "trl_prm"}).json()
    assert (len(shown["rows"]), shown["stats"]["exported"], shown["not_tried"]) == (1, 1, 4)


def test_an_export_without_rows_says_why_over_rest(world, api):
    world.project(traces=2)
    assert pull(api, "trl_prm").warnings == [
        "This export has no rows. Every trace was left out: Not labeled yet (2)."
    ]
