"""The check of every trace against its record."""

import base64
import json
import random

import pytest

from tests.formats.files import lines, read
from tests.formats.samples import ANSWERS, ASKS, CALL, CHAT, SAMPLES, TOOL, USER
from tests.shared_data import shared
from traceformats.reading import read_record

NOTE = "The harbour closes at noon on every day of the spring tides, said the pilot."
ENCODED = base64.b64encode(random.Random(1).randbytes(900)).decode()


def says(content):
    return {"role": "assistant", "content": content}


@pytest.mark.parametrize(
    ("messages", "warning"),
    [
        ([USER, ANSWERS | {"aside": NOTE}], 'at messages[1].aside: "The harbour closes'),
        ([USER, ANSWERS | {"more": [{"text": "港は大潮の日は正午に閉まる"}]}], "more[0].text"),
        ([USER, ANSWERS | {"result": json.dumps({"text": NOTE})}], "messages[1].result.text"),
        ([USER, says(""), USER, ANSWERS], "No text and no tool call: step 1."),
        ([USER, ASKS, ANSWERS], "No tool call has a result: step 1."),
        ([*CHAT, ANSWERS], "twice in a row: step 3."),
        ([USER, USER, ANSWERS], "twice in a row: step 1."),
        ([USER, says(json.dumps([CALL]))], "raw data, because its shape is not known: step 1."),
        ([USER, ASKS, TOOL | {"content": ENCODED}, ANSWERS], "Base64 data is shown as text"),
    ],
)  # fmt: skip
def test_a_fault_gives_one_warning_with_its_place(messages, warning):
    [given] = read_record({"messages": messages}).warnings
    assert warning in given


@pytest.mark.parametrize(
    "messages",
    [
        [USER, ASKS],
        [USER, ASKS, TOOL, ASKS, TOOL, ANSWERS],
        [USER, says('{"port": "Brest", "time": "06:12"}')],
        [USER, says(f"<think>{NOTE}</think>At 06:12.")],
        [USER, ASKS, TOOL | {"content": {"text": f'"{NOTE}"\n{NOTE}'}}, ANSWERS],
        [USER, ANSWERS | {"signature": ENCODED}],
    ],
)
def test_what_an_agent_may_well_do_gives_no_warning(messages):
    assert read_record({"messages": messages}).warnings == []


def test_files_that_are_read_right_give_no_false_alarm():
    public = [f for f in shared("data/traces").glob("*/*.*") if f.parent.name != "prm800k"]
    files = {f.name: f.read_bytes() for f in public} | {k: v[1] for k, v in SAMPLES.items()}
    warned = {name: i.warnings for name, file in files.items() for i in read(file) if i.warnings}
    assert warned == {}


def test_a_long_list_of_losses_is_cut_short():
    messages = [says(f"Tide {n}") | {"aside": f"{n} {NOTE}"} for n in range(200)]
    warnings = read_record({"messages": messages}).warnings
    assert (len(warnings), warnings[-1][:9]) == (6, "More text")


def test_a_record_without_an_agent_is_refused_with_the_roles_that_it_has():
    [problem] = read(lines({"messages": [USER, {"role": "oracle", "content": "Noon."}, USER]}))
    assert problem.message.endswith('Its entries have: role "user" (2), role "oracle" (1).')
