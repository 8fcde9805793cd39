"""CSV, Parquet and Zstandard files give the traces that the same records give as JSON Lines."""

import csv
import datetime
import gzip
import io
import json
import random

import pyarrow
import pyarrow.parquet
import pytest
import zstandard

from tests.formats.files import PNG, lines, pairs, read, zipped
from tests.formats.samples import CHAT, RESULT
from tests.formats.test_fuzzing import ROUNDS, ends_well
from traceformats.reading import Limits, Refusal
from traceformats.trace import Problem

RECORDS = [
    {"id": "007", "task": 'Café, "now"?\nOr later', "steps": ["One; two.", "It's 3"], "cost": 0.5},
    {"id": "t1", "task": "42", "steps": ["a"], "cost": 2.5},
]


def table(records, header=None, cell=json.dumps, **dialect):
    text = io.StringIO()
    writer = csv.writer(text, **dialect)
    writer.writerow(header or records[0])
    for record in records:
        writer.writerow(cell(v) if isinstance(v, list | dict) else v for v in record.values())
    return text.getvalue().encode()


def parquet(records, **how):
    file = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), file, **how)
    return file.getvalue()


def traces(content, name, **how):
    return [item.trace for item in read(content, name, **how)]


CSV, PARQUET, PACKED = table(RECORDS), parquet(RECORDS), zstandard.compress(lines(*RECORDS))
SAVED = {
    "plain.csv": CSV,
    "without an ending": CSV,
    "excel.csv": b"\xef\xbb\xbf" + table(RECORDS, delimiter=";"),
    "hint.csv": b"sep=|\r\n" + table(RECORDS, delimiter="|"),
    "tabs.tsv": table(RECORDS, delimiter="\t", lineterminator="\n"),
    "titles.csv": b"Runs of March,,,\r\n\r\n" + CSV + b",,,\r\n",
    "headers.csv": table(RECORDS, [" ID", "Task ", "STEPS", "cost"]),
    "joined.csv": table(RECORDS[:1]) + b"\xef\xbb\xbf" + table(RECORDS[1:]),
    "pandas.csv": table([{"": n} | record for n, record in enumerate(RECORDS)], cell=repr),
    "numpy.csv": table(RECORDS, cell=lambda steps: f"[{' '.join(map(repr, steps))}]"),
    "a.csv.gz": gzip.compress(CSV),
    "a.parquet": PARQUET,
    "groups.parquet": parquet(RECORDS, row_group_size=1),
    "text.parquet": parquet(
        [record | {"steps": json.dumps(record["steps"])} for record in RECORDS]
    ),
    "a.parquet.gz": gzip.compress(PARQUET),
    "parquet.zip": zipped({"data/train.parquet": PARQUET, "README.md": "a, b\nc, d"}),
    "a.jsonl.zst": PACKED,
    "frames.jsonl.zst": b"".join(zstandard.compress(lines(record)) for record in RECORDS),
    "zst.zip": zipped({"a.jsonl.zst": PACKED}),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_table_gives_the_traces_of_the_same_json_lines(name):
    assert traces(SAVED[name], name) == traces(lines(*RECORDS), "a.jsonl")


def test_the_nulls_that_parquet_pads_messages_with_are_not_read():
    [trace] = traces(parquet([{"messages": CHAT}]), "a.parquet")
    assert pairs(trace) == [[("tides", RESULT)], []]
    assert [trace] == traces(lines({"messages": CHAT}), "a.jsonl")


def test_parquet_types_that_json_lacks_become_json_values():
    step = {"action": "look", "screenshot": {"bytes": PNG, "path": "a.png"}}
    row = {"steps": [step], "day": datetime.date(2026, 3, 2), "loss": float("nan"), "raw": b"x"}
    [item] = read(parquet([row]), "a.parquet")
    assert item.trace.metadata == {"day": "2026-03-02", "loss": None, "raw": "x"}
    assert list(item.images.values()) == [PNG]


def test_json_that_an_agent_wrote_in_a_cell_stays_as_it_was_written():
    rows = [{"run_id": 1, "step": 0, "action": '{"b":1.50,"a":2}', "observation": "[1,2]"}]
    [step] = traces(table(rows), "a.csv")[0].steps
    assert (step.message, step.results[0].content) == ('{"b":1.50,"a":2}', "[1,2]")


def test_a_bad_row_is_named_by_its_line_and_the_rest_is_read():
    found = read(CSV + b't2,a,b,c,d\r\nt3,Cut,"[""a"", ""b",1\r\nt4,Fine,a,1\r\n', "a.csv")
    problems = {item.line: item.message for item in found if isinstance(item, Problem)}
    assert (len(found), list(problems)) == (5, [5, 6])
    assert "5 cells" in problems[5] and "cut off" in problems[6]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", CSV.decode().encode("cp1252"), r"not UTF-8 \(see line 2"),
        ("a.csv", CSV.decode().encode("utf-16"), "not UTF-8"),
        ("a.csv", CSV + b't2,"open', "line 5 has a quote that is not closed"),
        ("a.csv", b"id,steps,Steps\n1,a,b\n", 'Two columns are called "steps"'),
        ("a.csv", b"id,steps\n1," + b"a" * 3000, "limit of 2,000 bytes"),
        ("a.csv", b"id,steps\n", "is empty"),
        ("a.parquet", PARQUET[:-9], "damaged or cut off"),
        ("a.parquet", parquet([{"steps": ["a"] * 500}]), "100 values"),
        ("a.parquet", parquet([{"steps": ["a" * 1000]}] * 50), "unpacks to more"),
        ("a.zst", PACKED[:-5], "cut off"),
        ("a.zst", zstandard.compress(b" " * 30_000), "unpacks to more"),
        ("a.xlsx", zipped({"xl/workbook.xml": ""}), "CSV UTF-8"),
        ("a.tar.gz", gzip.compress(b"a" * 257 + b"ustar"), "tar archive"),
    ],
    ids=range(13),
)
def test_a_table_that_cannot_be_read_is_refused_with_the_cause(name, content, message):
    limits = Limits(unpacked_bytes=20_000, record_bytes=2000, containers=100)
    with pytest.raises(Refusal, match=message):
        read(content, name, limits=limits)


def test_a_parquet_footer_that_contradicts_itself_does_not_end_the_process():
    optional, required = b"%\x02\x18\x0ctool_call_id", b"%\x00\x18\x0ctool_call_id"
    content = parquet([{"messages": CHAT}]).replace(optional, required)
    with pytest.raises(Refusal, match="damaged"):
        read(content, "c.parquet")


def test_damaged_tables_end_in_traces_or_a_clear_error():
    rows = [{"run_id": n // 2, "step": n % 2, "action": "a", "observation": "b"} for n in range(6)]
    files = [*SAVED.items(), ("r.csv", table(rows)), ("c.parquet", parquet([{"messages": CHAT}]))]
    dice, survivors = random.Random(7), 0
    for _ in range(ROUNDS // 3):
        name, content = dice.choice(files)
        content = bytearray(content)
        for _ in range(dice.randint(1, 3)):
            at = dice.randrange(len(content))
            content[at : at + 1] = dice.choice(
                [b"", dice.randbytes(1), b'"', b"'", b",", b"\n", b"["]
            )
        survivors += bool(ends_well(bytes(content), name=name))
    assert survivors > ROUNDS / 20
