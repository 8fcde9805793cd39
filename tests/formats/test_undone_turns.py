"""Turns that the user took back, and notices of the program, are no part of a trace."""

import pytest

from tests.formats import log_samples as logs
from tests.formats.files import lines, pairs, read


def line(uuid, parent, role, content, reply="", **more):
    message = {"id": reply or uuid, "content": content}
    about = {"sessionId": "s", "uuid": uuid, "parentUuid": parent}
    return about | {"type": role, "message": message, **more}


def turn(name, parent):
    asked = line(f"ask {name}", parent, "user", f"Please do the job {name}.")
    return asked, line(name, f"ask {name}", "assistant", f"I have done the job {name}.")


def notice(uuid, parent, **more):
    return {"type": "system", "uuid": uuid, "parentUuid": parent, **more}


def outcome(*records):
    """The last word of the task and of each step, and the warnings."""
    [item] = read(lines(*records))
    said = [item.trace.task, *(step.message for step in item.trace.steps)]
    return "".join(words[-2] for words in said), item.warnings


@pytest.mark.parametrize(
    ("log", "seen"),
    [
        ([*turn("a", None), *turn("b", "a"), *turn("c", "b"), *turn("d", "a")], "aad"),
        ([*turn("a", None), notice("n", "a"), *turn("b", "n"), *turn("c", "a")], "aac"),
        ([*turn("a", None), *turn("b", None)], "bb"),
        ([*turn("a", None), *turn("b", "a"), *turn("c", "a"), *turn("d", "b")], "aabd"),
        ([*turn("a", None), line("b", "ask a", "assistant", "Again: b.")], "ab"),
    ],
)
def test_claude_code_leaves_out_what_a_rewind_took_back(log, seen):
    found, [warning] = outcome(*log)
    assert found == seen
    assert "went back" in warning


@pytest.mark.parametrize("before", ["a", "unknown", None])
def test_a_summary_is_no_rewind(before):
    boundary = notice("n", None, subtype="compact_boundary", logicalParentUuid=before)
    assert outcome(*turn("a", None), boundary, *turn("b", "n")) == ("aab", [])


def test_parallel_calls_are_no_rewind():
    def call(id, parent):
        return line(id, parent, "assistant", [{"type": "tool_use", "id": id, "name": id}], "m")

    def result(id):
        return line(
            f"r{id}", id, "user", [{"type": "tool_result", "tool_use_id": id, "content": id}]
        )

    log = [turn("a", None)[0], call("x", "ask a"), call("y", "x"), result("x"), result("y")]
    [item] = read(lines(*log, line("z", "rx", "assistant", "Done.")))
    assert (pairs(item.trace), item.warnings) == ([[("x", "x"), ("y", "y")], []], [])


def test_an_error_of_the_api_is_no_step():
    error = line("e", "ask a", "assistant", "API Error: 529 Overloaded", isApiErrorMessage=True)
    found, [warning] = outcome(turn("a", None)[0], error, *turn("b", "e"))
    assert found == "ab"
    assert "Errors of the API" in warning


@pytest.mark.parametrize(("count", "seen"), [(1, "aac"), (2, "cc"), (10**9, "cc")])
def test_codex_leaves_out_what_a_rollback_took_back(count, seen):
    def item(role, words):
        return {"type": "response_item", "payload": {"role": role, "content": words}}

    def event(kind, **more):
        return {"type": "event_msg", "payload": {"type": kind, **more}}

    def asked(name):
        request = f"Please do the job {name}."
        reply = item("assistant", f"I have done the job {name}.")
        return item("user", request), event("user_message", message=request), reply

    log = [{"type": "session_meta", "payload": {"id": "s"}}, *asked("a"), *asked("b")]
    log += [item("user", "<turn_aborted>"), event("thread_rolled_back", num_turns=count)]
    found, [warning] = outcome(*log, *asked("c"))
    assert found == seen
    assert "went back" in warning


def test_gemini_cli_leaves_out_a_rewind_and_keeps_what_a_summary_replaced():
    def said(name):
        asked = {"id": f"ask {name}", "type": "user", "content": f"Please do the job {name}."}
        return asked, {"id": name, "type": "gemini", "content": f"I have done the job {name}."}

    summary = {"id": "x", "type": "user", "content": "<state_snapshot>A.</state_snapshot>"}
    log = [logs.SESSION, *said("a"), *said("b"), {"$rewindTo": "ask b"}]
    found, [_] = outcome(*log, {"$set": {"messages": [summary]}}, *said("c"))
    assert found == "aac"


def test_opencode_leaves_out_what_was_reverted():
    later = {"info": {"id": "m3", "role": "assistant"}, "parts": [logs.text("That was wrong.")]}
    about = {"id": "s", "revert": {"messageID": "m3"}}
    [item] = read(lines({"info": about, "messages": [*logs.OPENCODE, later]}))
    assert (len(item.trace.steps), len(item.warnings)) == (2, 1)


def test_openhands_leaves_out_a_branch_that_was_left():
    def event(id, parent, source):
        message = {"role": source, "content": f"Some words about the job {id}."}
        about = {"kind": "MessageEvent", "id": id, "parent_id": parent, "timestamp": ""}
        return about | {"source": source, "llm_message": message}

    tree = zip("abcdef", [None, *"abcbe"], ["user", "agent"] * 3, strict=True)
    found, [_] = outcome(*(event(*place) for place in tree))
    assert found == "abf"
