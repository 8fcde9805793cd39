"""Files as people really save them, and files past the limits."""

import gzip
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.effort import examples
from tests.formats.files import PNG, lines, read, zipped
from traceformats import jsonstream
from traceformats.reading import Limits, Refusal, read_traces
from traceformats.trace import Problem

RECORDS = [{"id": f"t{n}", "task": "Café ☕", "steps": ["one", "two"]} for n in range(3)]
CLEAN = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)
PRETTY = json.dumps(RECORDS, indent=2)


def outline(content, **how):
    found = read(content if isinstance(content, bytes) else content.encode(), **how)
    return [item.line if isinstance(item, Problem) else item.trace.id for item in found]


SAVED = {
    "a BOM": CLEAN.encode("utf-8-sig"),
    "CRLF": CLEAN.replace("\n", "\r\n").encode(),
    "blank lines": ("\n" + CLEAN.replace("\n", "\n \n")).encode(),
    "no last line end": CLEAN.strip().encode(),
    "an array": json.dumps(RECORDS).encode(),
    "an indented array": PRETTY.encode(),
    "a wrapped array": json.dumps({"traces": RECORDS}).encode(),
    "joined objects": "".join(json.dumps(r, indent=1) for r in RECORDS).encode(),
    "joined files with BOMs": b"".join(line.encode("utf-8-sig") for line in CLEAN.splitlines(True)),
    "gzip": gzip.compress(CLEAN.encode()),
    "a zip from a Mac": zipped(
        {"a/t.jsonl": CLEAN, "__MACOSX/a/._t.jsonl": b"\0\5", "a.pdf": b"\0"}
    ),
    "gzip in a zip": zipped({"t.jsonl.gz": gzip.compress(CLEAN.encode())}),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_file_saved_another_way_gives_the_same_traces(way):
    assert [item.trace for item in read(SAVED[way])] == [i.trace for i in read(CLEAN.encode())]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be", "utf-32", "cp1252"])
def test_another_encoding_is_refused_as_not_utf8(encoding):
    with pytest.raises(Refusal, match="not UTF-8"):
        read(CLEAN.encode(encoding, "replace"))


@pytest.mark.parametrize(
    "broken", [b'{"id": "x", "steps": [', b'{"task": "caf\xc3', b"oops", b"7", b"{}", b'{"a": 1,}']
)
def test_a_broken_line_is_named_and_the_rest_is_read(broken):
    one, two, three = CLEAN.encode().splitlines()
    assert outline(b"\n".join([broken, one, broken, two, three, broken])) == [
        1,
        "t0",
        3,
        "t1",
        "t2",
        6,
    ]


def test_a_broken_item_of_an_indented_array_loses_only_itself():
    assert outline(PRETTY.replace('"t1",', '"t1"')) == ["t0", 10, "t2"]


def test_an_array_that_was_cut_off_says_so():
    *_, problem = read(json.dumps(RECORDS).encode()[:-1])
    assert "cut off" in problem.message


def test_half_an_emoji_and_impossible_numbers_are_repaired_with_a_warning():
    line = b'{"steps": ["a\\ud83d", "\\ud83d\\ude00"], "x": NaN, "y": 1e999, "z": 1%s}' % (
        b"0" * 30
    )
    strict, item = read(lines(RECORDS[0] | {"z": 10**30 + 1}) + line)
    assert strict.trace.metadata == {"z": 10**30 + 1}
    assert [step.message for step in item.trace.steps] == ["a\ufffd", "😀"]
    assert item.trace.metadata == {"x": None, "y": None, "z": 10**30}
    assert (item.line, len(item.warnings)) == (2, 3)


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ('{"steps": ["a"], "x": %s}' % ("[" * 100 + "]" * 100), "more than 100 levels"),
        ('{"steps": ["a"], "x": %s}' % ("[" * 4000), "more than 100 levels"),
        (json.dumps({"steps": ["a" * 10_000]}), "limit of 9,000 bytes"),
        (json.dumps({"steps": ["a"] * 11}), "the limit is 10"),
        ('{"steps": ["a"], "x": %s}' % ("1" * 5000), "thousands of digits"),
    ],
    ids=["deep", "bottomless", "large", "long", "digits"],
)
def test_a_record_past_a_limit_is_rejected_with_that_limit(record, message):
    problem, *rest = read(f"{record}\n{CLEAN}".encode(), limits=Limits(record_bytes=9000, steps=10))
    assert message in problem.message
    assert len(rest) == 3


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (gzip.compress(b" " * 20_000), "limit of 10,000 bytes"),
        (zipped({"a.json": " " * 20_000}), "limit of 10,000 bytes"),
        (zipped({"a.json.gz": gzip.compress(b" " * 20_000)}), "limit of 10,000 bytes"),
        (zipped({f"{n}.json": "" for n in range(4)}), "limit of 3 files"),
        (zipped({"a.jsonl": CLEAN, "../b.jsonl": CLEAN}), "outside its own folder"),
        (zipped({"/b.jsonl": CLEAN}), "outside its own folder"),
        (gzip.compress(CLEAN.encode())[:-9], "damaged"),
        (zipped({"a.jsonl": CLEAN})[:-30], "damaged"),
        (b"", "is empty"),
        (b"id,steps\n1,a\n", "JSON or JSON Lines"),
        (b'{"name": "x", "moves": ["a"]}', "fields: name, moves.*steps_key"),
    ],
    ids=range(11),
)
def test_a_refusal_says_what_was_found(content, message):
    with pytest.raises(Refusal, match=message):
        read(content, limits=Limits(unpacked_bytes=10_000, zip_entries=3))


def test_a_large_array_is_not_read_ahead():
    file = io.BytesIO(json.dumps([{"steps": ["x" * 1000]}] * 5000).encode())
    next(iter(read_traces(file, "large.json")))
    assert file.tell() < len(file.getvalue()) / 4


def test_only_raster_pictures_from_the_upload_itself_are_taken(tmp_path):
    (tmp_path / "own.png").write_bytes(PNG)
    names = ["shots/a.png", "fake.png", str(tmp_path / "own.png"), "https://example.invalid/a.png"]
    record = {"steps": [{"action": "look", "screenshot_url": name} for name in names]}
    files = {"run/t.json": lines(record), "run/shots/a.png": PNG, "run/fake.png": "<svg/>"}
    [item] = read(zipped(files))
    assert [bool(step.web.screenshot) for step in item.trace.steps] == [True, False, False, False]
    assert list(item.images.values()) == [PNG]
    assert len(item.warnings) == 2


def test_an_id_from_content_ignores_key_order_spacing_and_the_files_name():
    record = {"task": "a", "steps": [{"action": "x", "thought": "y"}], "m": 1, "n": 2}
    [first] = read(lines(record), "one.jsonl")
    [second] = read(json.dumps([record], indent=3, sort_keys=True).encode(), "two.json")
    [other] = read(lines(record | {"task": "b"}))
    assert first.trace.id == second.trace.id != other.trace.id


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e9, 1e9) | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3)
    ),
    max_leaves=8,
)


@examples(60)
@given(
    st.lists(st.dictionaries(st.text(max_size=3), VALUES, max_size=3), max_size=4),
    st.sampled_from([None, 0, 2]),
    st.booleans(),
    st.integers(1, 40),
)
def test_the_stream_gives_what_json_gives_wherever_its_chunks_end(records, indent, array, chunk):
    values = [records] if array else records
    content = "\n".join(json.dumps(value, indent=indent) for value in values)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(jsonstream, "_CHUNK", chunk)
        found = list(jsonstream.read_records(io.BytesIO(content.encode()), Limits()))
    assert [record.value for record in found] == records
    assert all("{" in content.split("\n")[record.line - 1] for record in found)
