import json
import socket
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotations.redacting import patterns
from annotations.redacting.redactor import PLACEHOLDER, Redactor
from annotations.redacting.removed import describe
from benchmarks.redaction import recall
from tests.effort import examples
from tests.redaction.values import CARD, EMAIL, KEY, KINDS, PHONE

ALL = Redactor(b"key", KINDS)


def kinds_in(text):
    return PLACEHOLDER.sub(lambda found: found[0][:-10] + "]", ALL.redact(text))


def test_planted_values_are_found_without_the_network():
    with patch.object(socket.socket, "connect", side_effect=AssertionError):
        found = recall(["Some words, and 12 numbers."], each=12)
    assert found.pop("Random passwords, beside a name") >= 9
    assert [name for name, count in found.items() if count < 12] == [
        "Other keys, with no name",
        "Passwords of plain words, beside a name",
        "National phone numbers, with no name",
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (rf'{{"cut": "a\n{EMAIL}\nb', r'{"cut": "a\n[EMAIL]\nb'),
        (r"{\"password\": \"tr0ub4dor\"", r"{\"password\": \"[SECRET]\""),
        ("postgres://app:s3cr3tpw@db.example.com/x", "postgres://app:[SECRET]@db.example.com/x"),
        (
            "password=hunter22 then hunter22, hunter223",
            "password=[SECRET] then [SECRET], hunter223",
        ),
        (f'{{"card": {CARD}, "n": 1.10}}', '{"card": "[CARD]", "n": 1.10}'),
        (f'{{"{EMAIL}": 1}}', '{"[EMAIL]": 1}'),
        (f"{PHONE} 2024", "[PHONE] 2024"),
        (f"请联系{EMAIL}谢谢", "请联系[EMAIL]谢谢"),
        (f"naïve 🙂 {KEY} \0", "naïve 🙂 [SECRET] \0"),
    ],
)
def test_only_the_value_goes(text, expected):
    assert kinds_in(text) == expected
    assert ALL.redact(once := ALL.redact(text)) == once


@pytest.mark.parametrize(
    "text",
    [
        "git@github.com:org/repo.git logo@2x.png +@pytest.mark.slow",
        f"0.{CARD} 4111111111111112 1700000000000000 2024-01-15 192.168.100.1000",
        '{"Smartphone": "1801728041"}',
        "password = self.password; token = get_token(); api_key=$OPENAI_KEY; PWD=/home/u1",
        'api_key="YOUR_API_KEY_1234" next_page_token=abc123def456ghi password: string',
    ],
)
def test_code_and_numbers_stay(text):
    assert ALL.redact(text) == text


def test_a_value_has_one_placeholder_however_it_is_written():
    written = [CARD, int(CARD), "4111 1111 1111 1111", EMAIL, EMAIL.upper(), "bo@example.com"]
    new = ALL.redact(written)
    assert [new.index(one) for one in new] == [0, 0, 0, 3, 3, 5]
    assert Redactor(b"another project", KINDS).redact(EMAIL) != new[3]


@examples(60)
@given(st.text(), st.text(min_size=6), st.text(), st.integers(0, 3), st.booleans())
def test_a_removed_value_goes_from_json_at_any_depth(before, middle, after, depth, escapes):
    value = "<" + middle.replace("\r", "") + ">"
    redactor, text = Redactor(b"key", removed=[describe(b"key", value)]), f"x{before}{value}{after}"
    for _ in range(depth):
        text = json.dumps({"a": text}, ensure_ascii=escapes)
    assert redactor.may_hold_removed(json.dumps(text).encode())
    left = redactor.redact(text)
    for _ in range(depth):
        left = json.loads(left)["a"]
    assert value not in left and "[REMOVED_" in left


@pytest.mark.parametrize("pattern", ["(", r"(a)\1", "(?=x)", "x*", r"\w+", r"\pL{900}", "a" * 501])
def test_a_pattern_that_cannot_work_is_explained(pattern):
    assert patterns.fault_of(pattern)


def test_a_pattern_that_makes_other_engines_backtrack_ends():
    redactor = Redactor(b"key", patterns=["(q+)+$", r"^CUST-\d+$"])
    assert redactor.redact(text := "q" * 50_000 + "!") == text
    assert PLACEHOLDER.fullmatch(redactor.redact({"who": "CUST-12"})["who"])
