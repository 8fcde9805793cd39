"""A log that is one trace comes in whole or not at all, from one file or from many."""

import json

import pytest

from tests.formats.files import lines, pairs, read, zipped
from tests.formats.samples import CHAT, RESULT, SAMPLES
from traceformats.trace import Parsed, Problem

[EVENTS] = [content for _, content in SAMPLES.values() if b"ObservationEvent" in content]
LOGS = {
    "claude code": SAMPLES["claude code stream"][1],
    "codex": SAMPLES["codex without events"][1],
    "openhands": EVENTS,
    "messages": lines(*CHAT),
}


def with_line_cut(content, index):
    rows = content.splitlines()
    rows[index] = rows[index][:-9]
    return b"\n".join(rows) + b"\n"


@pytest.mark.parametrize("name", LOGS)
def test_any_broken_line_keeps_the_whole_log_out(name):
    for index in range(LOGS[name].count(b"\n")):
        [problem] = read(with_line_cut(LOGS[name], index))
        assert problem.line == index + 1
        assert "No part of its trace was imported" in problem.message


def test_a_broken_line_spoils_only_its_own_session():
    log = LOGS["codex"]
    other = log.replace(b'"s"', b'"t"')
    problem, item = read(with_line_cut(log, 3) + other)
    assert (problem.line, item.trace.id) == (4, "t")


@pytest.mark.parametrize("broken", [b'[{"role": oops}]\n', lines(CHAT)[:-9] + b"\n"])
@pytest.mark.parametrize("place", [0, 1, 2])
def test_a_broken_list_of_messages_leaves_the_lists_on_other_lines(broken, place):
    rows = [lines(CHAT), lines(CHAT)]
    rows.insert(place, broken)
    found = read(b"".join(rows))
    assert [len(item.trace.steps) for item in found if isinstance(item, Parsed)] == [2, 2]
    assert [item.line for item in found if isinstance(item, Problem)] == [place + 1]


def event_files(name):
    events = map(json.loads, EVENTS.splitlines())
    return {name.format(n): json.dumps(event, indent=2) for n, event in enumerate(events, 8)}


@pytest.mark.parametrize(
    "name", ["event_{:06}_a.json", "c/events/event-{:05}-a.json", "events/{}.json"]
)
def test_a_zip_with_a_file_for_each_event_is_one_trace(name):
    [item] = read(zipped(event_files(name)))
    assert pairs(item.trace) == [[("tides", RESULT)], []]


def test_a_broken_event_file_is_named():
    files = event_files("event_{:06}_a.json") | {"event_000010_a.json": "{oops"}
    [problem] = read(zipped(files))
    assert problem.file == "event_000010_a.json"
