from hypothesis import given
from hypothesis import strategies as st

from annotations.schemes import PRESETS, consensus, parse_config
from tests.effort import examples
from tests.schemes.samples import EDIT, FIRST_ERROR, PER_STEP, TERNARY, chat, edited, trace_of
from tests.world import first_error, rated

NAMES = {"+": "correct", "0": "neutral", "-": "incorrect", ".": None}


def vote(signs, outcome="success"):
    answer = rated(*(NAMES[sign] for sign in signs), outcome=outcome)
    return TERNARY.derive(answer, trace_of(len(signs)), partial=True)


def picks(*steps):
    return [FIRST_ERROR.derive(first_error(step), trace_of(4)) for step in steps]


def test_one_step_or_the_outcome_is_enough_for_a_dispute():
    assert consensus(TERNARY, [vote("++"), vote("++")], rule="unanimous") == vote("++")
    assert consensus(TERNARY, [vote("++"), vote("+0")], rule="unanimous") is None
    assert consensus(TERNARY, [vote("++"), vote("++", "failure")], rule="unanimous") is None
    assert consensus(FIRST_ERROR, picks(0, None), rule="unanimous") is None


def test_an_unrated_step_takes_the_others_label():
    assert consensus(TERNARY, [vote("+.."), vote(".0.")], rule="unanimous") == vote("+0.")


def test_notes_and_categories_never_make_a_dispute():
    votes = [
        PER_STEP.derive({"process_reward": {"step_details": {"0": detail}}}, trace_of(1))
        for detail in (
            {"label": "incorrect", "error_category": "Other", "notes": "A"},
            {"label": "incorrect", "error_category": "Logic error", "notes": "B"},
        )
    ]
    agreed = consensus(PER_STEP, votes, rule="unanimous")["process_reward"]
    assert agreed["step_details"] == {"0": {"label": "incorrect", "notes": "A\n\nB"}}


def test_a_majority_decides_each_step_and_a_tie_is_a_dispute():
    assert consensus(TERNARY, [vote("++0"), vote("+0+"), vote("0++")], rule="majority") == vote(
        "+++"
    )
    assert consensus(TERNARY, [vote("+"), vote("0")], rule="majority") is None
    assert consensus(FIRST_ERROR, picks(1, 2, None), rule="majority") == picks(2)[0]


def test_enough_matching_labelers_settle_a_trace():
    votes = [vote("+-"), vote("++"), vote("+-")]
    assert consensus(TERNARY, votes, rule="agree") == vote("+-")
    assert consensus(TERNARY, votes, rule="agree", agree=3) is None
    assert consensus(TERNARY, [*votes, vote("++")], rule="agree") is None


def test_differing_edits_are_a_dispute_only_on_request():
    votes = [EDIT.derive(edited((1, text)), chat()) for text in ("At noon.", "At six.")]
    assert consensus(EDIT, votes, rule="unanimous") == {}
    assert consensus(EDIT, votes, rule="unanimous", adjudicate_edits=True) is None
    assert consensus(EDIT, votes[:1] * 2, rule="unanimous", adjudicate_edits=True) == votes[0]


def test_a_renamed_label_agrees_with_its_old_name_but_another_mode_does_not():
    renamed = parse_config(PRESETS["ternary"].replace("neutral", "exploring"))
    new = renamed.derive(rated("exploring", outcome="success"), trace_of(1))
    assert consensus(renamed, [vote("0"), new], rule="unanimous") == new
    assert consensus(TERNARY, [vote("++++"), *picks(None)], rule="unanimous") is None


@examples(100)
@given(
    st.lists(st.text("+-", min_size=2, max_size=2), min_size=1, max_size=5),
    st.sampled_from(["unanimous", "majority", "agree"]),
)
def test_the_order_of_votes_does_not_matter_and_the_result_is_a_valid_answer(signs, rule):
    votes = [vote(one) for one in signs]
    agreed = consensus(TERNARY, votes, rule=rule)
    assert agreed == consensus(TERNARY, votes[::-1], rule=rule)
    assert agreed is None or TERNARY.derive(agreed, trace_of(2)) == agreed
