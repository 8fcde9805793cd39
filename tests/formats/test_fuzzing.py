"""Damaged files end in traces or in a clear error. `FUZZ_ROUNDS` makes the seeded run longer."""

import contextlib
import gzip
import io
import os
import random

from annotations.models import bodies
from tests.effort import scaled
from tests.formats.files import lines, read, zipped
from tests.formats.framework_samples import FRAMEWORK_SAMPLES, WITHOUT_MODEL_CALLS
from tests.formats.log_samples import LOG_FILES
from tests.formats.samples import SAMPLES
from tests.formats.test_tracer_habits import RUNS
from tests.shared_data import shared
from traceformats.jsonstream import read_records
from traceformats.reading import Limits, Refusal
from traceformats.registry import FORMATS
from traceformats.trace import Parsed

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 0)) or scaled(1500)
ODD = [
    None,
    True,
    -1,
    10**400,
    0.5,
    "",
    "x",
    "\0",
    "²",
    '["\\ud83d"]',
    "data:,=",
    [],
    [[]],
    [1],
    {},
]


def ends_well(content, **how):
    """How many traces came out, each of which can be stored and read back."""
    with contextlib.suppress(Refusal):
        found = read(content, **how)
        traces = [item.trace for item in found if isinstance(item, Parsed)]
        for trace in traces:
            assert bodies.unpack(bodies.compressor()(bodies.encode(trace))) == trace
        assert all(item.message for item in found if not isinstance(item, Parsed))
        return len(traces)
    return 0


def shortened(value):
    if isinstance(value, dict):
        return {key: shortened(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [shortened(inner) for inner in value[:6]]
    return value[:300] if isinstance(value, str) else value


def places(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def test_records_with_wrong_missing_and_misplaced_values():
    public = sorted(f for f in shared("data/traces").glob("*/**/*.*") if f.suffix != ".png")
    files = [content for _, content in SAMPLES.values()] + [f.read_bytes() for f in public]
    files += [content for _, content in FRAMEWORK_SAMPLES.values()]
    files += WITHOUT_MODEL_CALLS.values()
    files += LOG_FILES + [lines(*records) for records in RUNS.values()]
    seeds = [shortened([r.value for r in read_records(io.BytesIO(f), Limits())]) for f in files]
    dice, survivors = random.Random(7), 0
    for _ in range(ROUNDS):
        records = shortened(dice.choice(seeds))
        spots = list(places(records))
        for holder, key in dice.choices(spots, k=dice.randint(1, 4)):
            other, other_key = dice.choice(spots)
            holder[key] = shortened(other[other_key] if dice.random() < 0.3 else dice.choice(ODD))
        if dice.random() < 0.3 and isinstance((spot := dice.choice(spots))[0], dict):
            del spot[0][spot[1]]
        format = dice.choice(list(FORMATS)) if dice.random() < 0.2 else None
        survivors += bool(ends_well(lines(*records), format=format))
    assert survivors > ROUNDS / 3


def test_files_and_archives_with_damaged_bytes():
    bare = [content for _, content in SAMPLES.values()] + LOG_FILES
    seeds = bare + [gzip.compress(bare[0], mtime=0), zipped({"a/b.json": bare[0]})] * 10
    dice, survivors = random.Random(7), 0
    for _ in range(ROUNDS):
        content = bytearray(dice.choice(seeds))
        for _ in range(dice.randint(1, 3)):
            at = dice.randrange(len(content))
            content[at : at + dice.choice([1, 1, 1, 5])] = [dice.choice(b'{}[]",:\\\n\0\xff\1a')]
        survivors += bool(ends_well(bytes(content)))
    assert survivors
