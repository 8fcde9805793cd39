"""A stored trace is found again by its id and its bytes, so a file must keep reading the same."""

import hashlib
import json
from pathlib import Path

import msgspec

from tests.formats.files import read
from tests.shared_data import shared

# By file: the start of the SHA-256 of its traces, as release 2821219 encoded them.
RELEASED = json.loads(Path(__file__).with_name("released_digests.json").read_text())


def digest(path):
    file = shared(f"data/{path}")
    traces = (msgspec.json.encode(item.trace) for item in read(file.read_bytes(), file.name))
    return hashlib.sha256(b"".join(traces)).hexdigest()[:16]


def test_public_files_give_the_ids_and_content_that_the_release_stored():
    assert {path: digest(path) for path in RELEASED} == RELEASED
