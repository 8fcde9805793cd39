"""An upgrade mends what the first release got wrong after a change of configuration."""

import importlib

import pytest
from django.apps import apps
from django.db import connection

from annotations.models import GoldResult, Labeler, Trace
from annotations.revisions import NewRevision, get_source, record
from annotations.schemes import consensus
from jobs import runner
from jobs.models import Job
from prmplatform.projects.services import change_config
from tenants.rls import tenant
from tests.projects.helpers import BAD, GOLD_CHANGES, GOOD, NO_STEPS, RENAMED, answer_gold, statuses
from tests.quality.helpers import configure, known
from tests.world import rated


def upgrade(world):
    name = "annotations.migrations.0002_settle_again_after_renames"
    with tenant(world.stranger.org_id), connection.schema_editor() as editor:
        importlib.import_module(name).queue_jobs(apps, editor)
    job = Job.objects.get(kind="resettle")
    runner.run(job.org_id, job.pk)
    job.refresh_from_db()
    assert job.state == "succeeded"


@pytest.mark.parametrize("text", [RENAMED, NO_STEPS], ids=["renamed", "no steps"])
def test_an_upgrade_mends_the_finals_that_the_first_release_corrupted(world, voted, text):
    world.project(slug="unchanged")
    version = change_config(world.lead, voted, text)
    for trace in Trace.objects.all():
        # The release compared the votes by the new names alone, and stored what was left.
        votes = [annotation.current.content for annotation in trace.annotations.all()]
        if (left := consensus(version.config, votes, rule="unanimous")) is not None:
            source = get_source(voted, "consensus", "consensus")
            final = record(source, version, NewRevision(trace.pk, left)).revision_pk
            Trace.objects.filter(pk=trace.pk).update(status="final", origin="agreed", final=final)
    assert statuses(voted).count("final") == 2
    assert len(world.trace(voted, "t2").final.content) == 1

    upgrade(world)

    assert statuses(voted) == ["disputed", "disputed", "final"]
    final = world.trace(voted, "t2").final
    assert (final.labels, final.outcome) == ([*BAD], "failure")


def test_an_upgrade_grades_gold_again(world):
    answer_gold(world, *GOLD_CHANGES["a new score"][:2])
    GoldResult.objects.update(score=0.5)  # the release matched only the unchanged scores
    upgrade(world)
    assert GoldResult.objects.get().score == 1


def test_an_upgrade_lifts_only_the_pauses_that_wrong_grades_caused(world):
    project = answer_gold(world, *GOLD_CHANGES["a new score"][:2])
    world.label(project, world.labeler2, rated(*GOOD, outcome="success"))
    GoldResult.objects.update(score=0.25)
    Labeler.objects.update(pause="accuracy")
    upgrade(world)
    paused = Labeler.objects.exclude(pause="").values_list("member", flat=True)
    assert list(paused) == [world.labeler2.pk]


def test_an_upgrade_passes_someone_whom_wrong_grades_failed(world):
    project = world.project("ternary", traces=1)
    answer = rated(*BAD, outcome="failure")
    known(world, project, "test", answer=answer)
    configure(world, project, require_test=True)
    change_config(world.lead, project, GOLD_CHANGES["a new score"][0])
    world.label(project, world.labeler, answer)
    GoldResult.objects.update(score=0.5)
    Labeler.objects.update(qualification="failed", test_score=0.5)
    upgrade(world)
    assert list(Labeler.objects.values_list("qualification", "test_score")) == [("passed", 1)]
