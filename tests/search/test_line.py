import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotations.search.line import parse, quote
from annotations.search.words import fold, parts_of, pattern_for, words_in
from tenants.errors import Invalid

KEYS = {"model", "reward", "meta", "judge"}


def read(line):
    return [("-" * t.negated + t.key, t.of, t.sign, *t.values) for t in parse(line, KEYS)]


def test_a_line_holds_words_phrases_exclusions_and_filters():
    assert read(' refund -"no luck" “so so” Model:a,"b c" -reward:<=0.5 reward=0 meta.a.b:x:y') == [
        ("", "", "", "refund"),
        ("-", "", "", "no luck"),
        ("", "", "", "so so"),
        ("model", "", "", "a", "b c"),
        ("-reward", "", "<=", "0.5"),
        ("reward", "", "", "0"),
        ("meta", "a.b", "", "x:y"),
    ]
    assert read('judge."gpt:4 o":error') == [("judge", "gpt:4 o", "", "error")]


@pytest.mark.parametrize("text", ["KeyError:", "http://a.b", "std::map", "a.py:12", "x=1", "--all"])
def test_pasted_code_is_text(text):
    assert read(text) == [("", "", "", text)]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('"open', "Close the quotation mark"),
        ('model:"open', "Close the quotation mark"),
        ("model: v2", "directly after model:"),
        ("model:a,", "directly after model:a,"),
        ('"a"b', "space after"),
        ("a OR b", "OR is not supported"),
        ("a\0", "not text"),
        ("a " * 41, "at most 40"),
        ("a" * 2001, "at most 2000"),
    ],
)
def test_a_bad_line_is_refused_with_its_cause(line, cause):
    with pytest.raises(Invalid, match=cause):
        parse(line, KEYS)


@given(st.text(st.sampled_from('ab ,":<=*.\\-“”é'), min_size=1))
def test_any_value_can_be_written_in_a_line(value):
    assert read(f"meta.{quote(value)}:{quote(value)} x")[0] == ("meta", value, "", value)


@given(st.text(st.sampled_from("ab_1 .\nßÉ\u0301—配置。कि"), max_size=12), st.data())
def test_what_the_index_finds_in_a_text_also_has_a_hit_there(text, data):
    words = words_in(text)
    start = data.draw(st.integers(0, len(words)))
    phrase = words[start : start + data.draw(st.integers(1, 3))]
    for wanted in [phrase, *([part] for word in phrase for part in parts_of(word))]:
        assert pattern_for(wanted).search(fold(text))
