"""Archiving a project, and erasing one."""

from datetime import timedelta

import pytest
from django.apps import apps
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.test import TestCase
from django.utils import timezone

from annotations.models import Trace
from jobs.models import Job
from prmplatform.projects import erase
from tenants.models import Project, TenantModel
from tests.exports.helpers import pull
from tests.world import first_error, plain

PAGES = "/o/acme/p/p/"


def furnish(world, slug):
    """A project that has been worked in. Returns it with the address of an exported file."""
    project, api = world.project(slug=slug, overlap=2), world.api(world.lead)
    at = f"projects/{slug}/"
    api.result(api.post(f"{at}imports/", {"traces": [plain("t0"), plain("t1")]}))
    for step, member in enumerate((world.labeler, world.labeler2)):
        world.label(project, member, first_error(step))
        world.take(project, member)
    decision = {"annotations": first_error(0)}
    for path, body in (
        (f"traces/{world.trace(project).pk}/adjudication/", decision),
        ("batches/", {"name": "First"}),
        ("reports/", {"kind": "errors"}),
    ):
        assert api.post(at + path, body, headers={"Idempotency-Key": at + path}).status_code < 300
    default_storage.save(project.path("images", "0" * 64), ContentFile(b"picture"))
    return project, next(iter(pull(api, "annotations", slug).listed.values()))["url"]


def row_counts():
    tables = (model for model in apps.get_models() if issubclass(model, TenantModel))
    return {model.__name__: model.objects.count() for model in tables}


def test_an_archived_project_is_read_and_exported_but_not_changed_until_restored(world):
    project, file = furnish(world, "p")
    lead, labeler = world.api(world.lead), world.api(world.labeler)
    submit = f"projects/p/assignments/{world.take(project, world.labeler).pk}/submit/"
    answer = {"annotations": first_error(0)}

    assert lead.post("projects/p/archive/").status_code == 204

    assert labeler.post(submit, answer).status_code == 409
    assert labeler.post("projects/p/queue/next/").status_code == 409
    assert lead.post("projects/p/imports/", {"traces": [plain("new")]}).status_code == 409
    assert lead.get(file).status_code == lead.get("projects/p/traces/").status_code == 200
    assert len(pull(world.api(world.client), "prm").lines()) == 1
    world.browser(world.lead).post(f"{PAGES}settings/archive/", {"restore": ""})
    assert labeler.post(submit, answer).status_code == 200


def test_erasing_leaves_no_row_or_file_but_the_audit_log_and_pay_and_spares_other_projects(world):
    kept_file = furnish(world, "q")[1]
    before = row_counts()
    (project, file), owner = furnish(world, "p"), world.api(world.owner)

    assert owner.result(owner.post("projects/p/erase/", {"confirm": "p"})) == {"traces": 2}

    after = row_counts()
    grown = {name for name in before if before[name] != after[name]}
    assert grown == {"AuditEvent", "Job", "PayDay"}
    assert after["Job"] == before["Job"] + 1
    assert not default_storage.exists(project.path())
    assert (owner.get(file).status_code, owner.get(kept_file).status_code) == (404, 200)
    last = owner.get("audit/", {"project": "p"}).json()["results"][0]
    assert (last["actor"], last["action"]) == ("owner@acme.test", "project.erased")


def test_only_an_owner_erases_and_only_by_typing_the_slug(world):
    world.project(traces=1)
    for member, word, status in ((world.lead, "p", 403), (world.owner, "q", 400)):
        answer = world.browser(member).post(f"{PAGES}settings/erase/", {"confirm": word})
        assert (answer.status_code, Trace.objects.count()) == (status, 1)
    world.browser(world.owner).post(f"{PAGES}settings/erase/", {"confirm": "p"})
    assert not Project.objects.exists()


def test_a_token_for_an_erased_project_does_not_reach_its_namesake(world):
    token = world.api(world.lead, project_ids=[world.project().pk])
    world.api(world.owner).post("projects/p/erase/", {"confirm": "p"})
    world.project()
    assert token.get("projects/p/").status_code == 404


def test_an_erasure_that_failed_stays_hidden_and_is_tried_again_after_a_pause(world):
    def fail(folder):
        raise OSError(5, "Input/output error")

    def resume():
        with TestCase.captureOnCommitCallbacks(execute=True):
            erase.resume_erasures()
        return list(Job.objects.order_by("pk").values_list("state", flat=True))

    world.project(traces=1)
    owner = world.api(world.owner)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(erase, "delete_folder", fail)
        owner.post("projects/p/erase/", {"confirm": "p"})
    assert owner.get("projects/p/").status_code == 404
    assert resume() == ["failed"]
    Job.objects.update(finished_at=timezone.now() - erase.RETRY_AFTER - timedelta(seconds=1))
    assert resume() == ["failed", "succeeded"]
    assert not Project.objects.exists()
