import pytest
from django.core.files.storage import default_storage
from django.utils import timezone

from annotations.models import Revision
from annotations.rules import rules_of
from annotations.work.purposes import set_purpose
from annotations.work.submit import skip_or_flag
from tests.exports.helpers import LABELS_AND_EDITS, chat, content, edited, pull, say
from tests.world import plain, rated

PIXEL = (
    "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGA"
    "WjR9awAAAABJRU5ErkJggg=="
)


@pytest.mark.parametrize("batch", [500, 1])
def test_an_annotations_export_imports_into_an_empty_project_with_nothing_lost(
    world, api, monkeypatch, batch
):
    monkeypatch.setattr("annotations.importing.batches._BATCH_RECORDS", batch)
    seen = chat("image")
    seen["messages"][0]["content"] = [{"type": "image_url", "image_url": {"url": PIXEL}}]
    big = chat("disputed", ("f", '{"n": 123456789012345678901234567890}'))
    project = world.project(
        config=LABELS_AND_EDITS,
        traces=[plain("flagged"), plain("merged", 2), big, seen, plain("new"), plain("gold", 1)],
        overlap=2,
    )
    say(world, project, "merged", "ann", rated("correct", None) | edited((0, "action", "a\0b")))
    say(world, project, "merged", "bo", rated(None, "incorrect"))
    say(world, project, "merged", "late", rated("neutral", "neutral"), counts=False)
    say(world, project, "disputed", "ann", rated("correct", "correct"))
    say(world, project, "disputed", "bo", rated("incorrect", "correct"))
    say(world, project, "disputed", "cy", rated("neutral", "correct"), "adjudication", reason="So.")
    say(world, project, "image", "judge", rated("correct"), "model")
    say(world, project, "gold", "ann", rated("incorrect"))
    say(world, project, "gold", "truth", rated("correct"), "reference")
    set_purpose(world.lead, rules_of(project), [world.trace(project, "gold").pk], "gold")
    say(world, project, "gold", "bo", rated("neutral"), counts=False)
    held = world.take(project, world.labeler)
    skip_or_flag(rules_of(project), world.labeler, held.pk, "Cut off.", flag=True)
    first = pull(api, "annotations", names=True, gold=True)

    archive = content(world.browser(world.lead).get(f"/o/acme/p/p/exports/{first.id}/zip/"))
    empty = world.project(slug="q", config=LABELS_AND_EDITS, overlap=2)
    result = api.result(api.upload("projects/q/imports/", archive, "export.zip"))
    assert (result["created"], result["problems"]) == (6, [])
    second = pull(api, "annotations", "q", names=True, gold=True)

    def lines(export):
        both = export.lines() + export.lines("unlabeled_traces.jsonl")
        return {
            (one["id"], one["source"]): one | {"labeled_at": None}
            if one["kind"] == "consensus"
            else one
            for one in both
        }

    assert lines(second) == lines(first)
    assert lines(second)["gold", "bo"]["purpose"] == "gold"
    assert lines(second)["flagged", None]["status"] == "flagged"
    (sha256,) = lines(first)["image", "judge"]["images"]
    assert default_storage.exists(empty.path("images", sha256))


def test_an_old_export_neither_makes_gold_again_nor_brings_a_time_that_cannot_be(world, api):
    project = world.project(config=LABELS_AND_EDITS, traces=[plain("t0", 1)])
    say(world, project, "t0", "truth", rated("correct"), "reference")
    (line,) = pull(api, "annotations").lines()
    times = ["2999-01-01T00:00:00Z", "0001-01-01T00:00:00+14:00", "2026-01-01T00:00:00", "May", 5]
    records = [
        line | {"purpose": "gold", "kind": "model", "source": str(time), "labeled_at": time}
        for time in times
    ]
    before = timezone.now()
    assert api.result(api.post("projects/p/imports/", {"traces": records}))["problems"] == []
    assert world.trace(project).purpose == "work"
    assert Revision.objects.filter(created_at__range=(before, timezone.now())).count() == len(times)
