"""A chain of `since` exports adds up to the full export."""

import json
import random

import pytest

from annotations.models import Annotation, Trace
from annotations.rules import rules_of
from annotations.work.settle import settle_ids
from tests.exports.helpers import pull, say
from tests.world import first_error, plain


def rows_of(export):
    return [line for name in export.files if name.endswith("l") for line in export.lines(name)]


def applied(held, export):
    """What a pipeline does: drop the withdrawn rows, then add the new ones."""
    for gone in export.json("manifest.json").get("withdrawn", []):
        held = [
            row
            for row in held
            if row.get("trace_id", row.get("id")) != gone["trace_id"]
            or gone["source"] not in (None, row.get("source"))
        ]
    return held + rows_of(export)


def substance(rows):
    """A scheme's text is only on a file's first line, and a vote's origin follows later votes."""
    return sorted(
        json.dumps(row | {"scheme": None, "origin": None}, sort_keys=True) for row in rows
    )


def test_what_an_earlier_export_filtered_out_is_not_unchanged(world, api):
    project = world.project(traces=[plain(f"t{n}", agent_model=f"m{n}") for n in range(3)])
    for n, who in enumerate((world.labeler, world.labeler, world.labeler2)):
        say(world, project, f"t{n}", who, first_error(0))
    for only, rest in [
        ({"agent_model": "m0"}, ["t1", "t2"]),
        ({"labeler": "labeler@acme.test"}, ["t2"]),
        ({"to": "2020-01-01"}, ["t0", "t1", "t2"]),
    ]:
        later = pull(api, "prm", since=pull(api, "prm", **only).id)
        assert [line["trace_id"] for line in later.lines()] == rest
        assert "withdrawn" not in later.json("manifest.json")


def test_the_manifest_names_traces_that_changed_stopped_being_final_or_were_removed(world, api):
    project = world.project(traces=4)
    for n in range(4):
        say(world, project, f"t{n}", world.labeler, first_error(0))
    first = pull(api, "prm")
    say(world, project, "t0", world.labeler, first_error(1))
    say(world, project, "t1", world.labeler2, first_error(1))
    Trace.objects.filter(external_id="t2").delete()
    Trace.objects.filter(external_id="t3").update(purpose="gold")
    second = pull(api, "prm", since=first.id)
    reasons = {w["trace_id"]: w["reason"] for w in second.json("manifest.json")["withdrawn"]}
    assert reasons == {"t0": "changed", "t1": "withdrawn", "t2": "removed", "t3": "removed"}
    assert "withdrawn" not in pull(api, "prm", since=second.id).json("manifest.json")
    body = {"format": "prm", "options": {"since": first.id}}
    assert api.post("projects/p/exports/preview/", body).json()["stats"]["withdrawals"] >= 3

    Trace.objects.filter(external_id="t0").delete()
    only_withdraws = api.post(
        "projects/p/exports/", {"format": "prm", "options": {"since": second.id}}
    )
    result = api.get(only_withdraws.json()["url"]).json()["result"]
    assert (result["stats"]["exported"], result["warnings"]) == (0, [])


@pytest.mark.parametrize(
    ("seed", "format", "labels"),
    [(1, "prm", "final"), (2, "prm", "all"), (3, "annotations", "everything")],
)
def test_a_chain_with_changing_filters_adds_up(world, api, seed, format, labels):
    rng, people = random.Random(seed), (world.labeler, world.labeler2)
    project = world.project(traces=[plain(f"t{n}", agent_model=f"m{n % 2}") for n in range(12)])
    for who in people:
        say(world, project, "t0", who, first_error(0))
    filters = [{}, {"agent_model": "m0"}, {"to": "2020-01-01"}]
    filters += [{"labeler": who.user.email} for who in people]
    held, since = [], {}
    for only in [*rng.sample(filters, 5), *rng.sample(filters, 3), {}]:
        for trace in rng.sample(list(Trace.objects.order_by("pk")), 3):
            move = rng.random()
            if move < 0.7:
                who = rng.choice(people)
                say(world, project, trace.external_id, who, first_error(rng.choice((0, 1))))
            elif move < 0.92:
                Annotation.objects.filter(trace=trace).update(counts=rng.random() < 0.5)
                settle_ids(rules_of(project), [trace.pk])
            else:
                trace.delete()
        export = pull(api, format, labels=labels, **only, **since)
        held, since = applied(held, export), {"since": export.id}
        if not only:
            assert substance(held) == substance(rows_of(pull(api, format, labels=labels)))
    assert held
