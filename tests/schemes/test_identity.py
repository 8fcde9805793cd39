import json
import random

import pytest

from annotations.schemes import PRESETS, History, consensus, parse_config
from tests.schemes.samples import trace_of
from tests.world import first_error, rated

TERNARY, PER_STEP = PRESETS["ternary"], PRESETS["per_step"]


def text_of(*schemes):
    return json.dumps({"annotation_schemes": schemes})


def steps(*labels, **more):
    """Each label is (value, score), and may add a dict of other keys."""
    rows = [{"value": value, "score": score} | dict(*rest) for value, score, *rest in labels]
    block = {"labels": rows} | more
    return text_of({"annotation_type": "process_reward", "per_step": block})


def radio(name, *options, kind="radio", **more):
    return {"annotation_type": kind, "name": name, "labels": options or ["yes", "no"]} | more


def history_of(*texts):
    return History(dict(enumerate(texts, 1)))


def carried(answer, *texts, total=1):
    """An answer that was given under the first text, read under the last."""
    stored = parse_config(texts[0]).derive(answer, trace_of(total), partial=True)
    return history_of(*texts).carrier(1).answer(stored)


def labels_after(*texts):
    values = list(parse_config(texts[0]).step_scheme.by_value)
    answer = carried(rated(*values), *texts, total=len(values))
    return history_of(*texts).config.verdict(answer).values


AB = steps(("a", 1), ("b", -1))
ABC = steps(("a", 1), ("b", 0), ("c", -1))
GOOD, BAD = {"display": "Good"}, {"display": "Bad"}
LABEL_CHANGES = {
    "renamed": ([AB, steps(("a", 1), ("x", -1))], "a x"),
    "renamed and moved": ([ABC, steps(("z", -1), ("a", 1), ("y", 0))], "a y z"),
    "renamed and scored anew": ([AB, steps(("a", 1), ("x", -0.5))], "a x"),
    "reordered": ([AB, steps(("b", -1), ("a", 1))], "a b"),
    "scores swapped": ([AB, steps(("a", -1), ("b", 1))], "a b"),
    "names swapped": ([AB, steps(("b", 1), ("a", -1))], "b a"),
    "names shifted": ([AB, steps(("b", 1), ("c", -1))], "b c"),
    "names swapped and moved": (
        [steps(("a", 1, GOOD), ("b", -1, BAD)), steps(("a", -1, BAD), ("b", 1, GOOD))],
        "b a",
    ),
    "wording swapped": (
        [steps(("a", 1, GOOD), ("b", -1, BAD)), steps(("a", 1, BAD), ("b", -1, GOOD))],
        "a b",
    ),
    "a new label takes the top score": ([AB, steps(("top", 1), ("a", 0.5), ("b", -1))], "a b"),
    "a chain": ([AB, steps(("a", 1), ("x", -1)), steps(("a", 1), ("y", -2))], "a y"),
    "renamed back": ([AB, steps(("a", 1), ("x", -1)), steps(("b", -3), ("a", 1))], "a b"),
    "removed": ([ABC, steps(("a", 1), ("c", -1))], "a b c"),
    "removed and added again": (
        [ABC, steps(("a", 1), ("c", -1)), steps(("a", 1), ("c", -1), ("b", 0.1))],
        "a b c",
    ),
    "replaced by another polarity": ([ABC, steps(("a", 1), ("x", 0.5), ("c", -1))], "a b c"),
    "said to be new": ([AB, steps(("a", 1), ("x", -1, {"renamed_from": ""}))], "a b"),
    "said to be renamed": (
        [AB, steps(("n", -1), ("a", 1), ("x", 5, {"renamed_from": "b"}))],
        "a x",
    ),
    "its name is taken over": (
        [ABC, steps(("a", 1), ("b", -1, {"renamed_from": "c"}))],
        "a b_(removed) b",
    ),
    "a renamed_from left in the text acts once": (
        [
            AB,
            steps(("b", 2, {"renamed_from": "a"}), ("a", -2, {"renamed_from": "b"})),
            steps(("b", 3, {"renamed_from": "a"}), ("a", -2, {"renamed_from": "b"})),
        ],
        "b a",
    ),
    "an old version is restored": ([AB, steps(("x", -5), ("y", 0), ("z", 0)), AB], "a b"),
    "the mode changes and comes back": (
        [AB, PRESETS["first_error"], steps(("a", 1), ("x", -1))],
        "a x",
    ),
}


@pytest.mark.parametrize(("texts", "expected"), LABEL_CHANGES.values(), ids=LABEL_CHANGES)
def test_a_label_keeps_its_identity(texts, expected):
    assert labels_after(*texts) == [value.replace("_", " ") for value in expected.split()]


SAFE, FAST = {"description": "Was it safe?"}, {"description": "Did the agent waste any time?"}
QUESTION_CHANGES = {
    "renamed": ([radio("q")], [radio("r")], {"r": "yes"}),
    "renamed with its options": ([radio("q", **SAFE)], [radio("r", "y", "n", **SAFE)], {"r": "y"}),
    "options reordered": ([radio("q")], [radio("q", "no", "yes")], {"q": "yes"}),
    "an option's case": ([radio("q")], [radio("q", "No", "Maybe", "Yes")], {"q": "Yes"}),
    "names swapped": (
        [radio("q", **SAFE), radio("r", **FAST)],
        [radio("r", **SAFE), radio("q", **FAST)],
        {"r": "yes"},
    ),
    "replaced by another question": ([radio("q", **SAFE)], [radio("r", **FAST)], {"q": "yes"}),
    "another type": ([radio("q")], [radio("q", kind="multiselect")], {"q (removed)": "yes"}),
}


@pytest.mark.parametrize(
    ("old", "new", "expected"), QUESTION_CHANGES.values(), ids=QUESTION_CHANGES
)
def test_a_question_keeps_its_identity(old, new, expected):
    answer = carried({"q": {"label": "yes"}}, text_of(*old), text_of(*new))
    assert answer == {name: {"label": label} for name, label in expected.items()}


def test_a_carried_answer_equals_the_same_answer_given_today():
    old = PER_STEP + "  - {annotation_type: multiselect, name: tags, labels: [slow, rude, odd]}\n"
    new = (
        old.replace("name: process_reward", "name: steps")
        .replace("unnecessary", "wasteful")
        .replace("-0.5", "-0.25")
        .replace("Logic error", "Bad reasoning")
        .replace("[slow, rude, odd]", "[odd, slow, impolite]")
    )

    def answer(name, label, category, tags):
        details = {"0": {"label": label, "error_category": category, "notes": "Why?"}}
        return {name: {"step_details": details}, "tags": {"labels": tags}}

    given = answer("process_reward", "unnecessary", "Logic error", ["slow", "odd"])
    today = answer("steps", "wasteful", "Bad reasoning", ["slow", "odd"])
    assert carried(given, old, new) == parse_config(new).derive(today, trace_of(1))


def test_a_first_error_answer_does_not_follow_the_labels_of_the_other_mode():
    texts = (PRESETS["first_error"], TERNARY, TERNARY.replace("incorrect", "harmful"))
    answer = carried(first_error(0), *texts)
    assert history_of(*texts).config.verdict(answer).values == ["incorrect"]
    found = history_of(*texts).stored_as("incorrect")
    assert (found[1], found[3]) == (["incorrect"], ["incorrect", "harmful"])


def random_text(rng):
    labels = [(value, rng.choice([-1, 0, 1])) for value in rng.sample("abcde", rng.randint(2, 4))]
    names = rng.sample(["p", "q", "r", "s"], 4)
    schemes = [
        json.loads(steps(*labels))["annotation_schemes"][0] | {"name": names[0]},
        {"annotation_type": "outcome", "name": names[1]},
        radio(names[2], *rng.sample("xyz", 2)),
    ]
    if rng.random() < 0.2:
        schemes[0]["mode"] = "first_error"
    return text_of(*rng.sample(schemes, rng.randint(1, 3)))


def random_vote(rng, config):
    answer = {}
    for scheme in config.schemes:
        if scheme.annotation_type != "process_reward":
            options = getattr(scheme, "values", ["success", "failure"])
            answer[scheme.name] = {"label": rng.choice(options)}
        elif scheme.mode == "first_error":
            answer[scheme.name] = {"first_error_step": rng.choice([0, None])}
        else:
            answer[scheme.name] = {
                "step_details": {"0": {"label": rng.choice(scheme.labels).value}}
            }
    return config.derive(answer, trace_of(1))


def test_no_chain_of_changes_ends_a_dispute_makes_one_or_strips_an_agreed_label():
    rng, disputes = random.Random(1), 0
    for _ in range(100):
        texts = [random_text(rng) for _ in range(4)]
        votes = [(n, random_vote(rng, parse_config(texts[n - 1]))) for n in (1, rng.randint(1, 2))]
        results = set()
        for last in (2, 3, 4):
            history = history_of(*texts[:last])
            answers = [history.carrier(version).answer(vote) for version, vote in votes]
            agreed = consensus(history.config, answers, rule="unanimous")
            verdict = history.config.verdict(agreed or {})
            results.add((agreed is None, len(agreed or {}), len(verdict.values), verdict.outcome))
        assert len(results) == 1, texts
        disputes += agreed is None
    assert 20 < disputes < 80
