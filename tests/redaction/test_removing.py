import json

import pytest
from django.apps import apps
from django.db import IntegrityError, transaction

from annotations.guidelines.services import publish
from annotations.models import Revision, Trace, TraceBody
from annotations.rules import rules_of
from annotations.search.background import catch_up
from annotations.work.purposes import explain
from annotations.work.submit import save_draft, submit
from exports.models import Export
from exports.services import start_export
from jobs.models import Job
from judges.models import Judge, JudgeRun, Reply
from redaction.places import EXEMPT, PLACES
from tenants.models import AuditEvent, Notice, ProjectAccess
from tenants.prepared import run
from tests.judges.conftest import model, new_model  # noqa: F401
from tests.judges.test_runs import Lead
from tests.live.spans import as_protobuf, spans_of
from tests.live.test_receiving import PROTOBUF, Agent
from tests.redaction.values import as_lines, chat, holders
from tests.world import first_error, plain

P, VALUE = "projects/p/", "violetcanyon"
CONFIG = """
annotation_schemes:
  - {annotation_type: process_reward, name: steps, mode: first_error}
  - {annotation_type: trajectory_edit, name: fix}
  - {annotation_type: text, name: remark}
"""
TEXT_TYPES = {"CharField", "TextField", "SlugField", "JSONField", "BinaryField", "FileField"}
ANSWER = {
    "steps": {"first_error_step": 1},
    "fix": {"edits": [{"step_index": 1, "field": "action", "edited_text": f"No {VALUE}"}]},
    "remark": {"text": f"It shows {VALUE}."},
}


def test_every_column_that_can_hold_text_is_covered_or_exempt():
    """If this fails, add the column to `PLACES` in redaction/places.py, or to `EXEMPT` there."""
    tables = [(place.model, place.columns) for place in PLACES]
    tables += [pair for exempt in EXEMPT.values() for pair in exempt.items()]
    listed = {(table, name) for table, names in tables for name in names.split()}
    columns = {
        (table._meta.label, field.name)
        for table in apps.get_models()
        if not table.__module__.startswith(("django.", "allauth."))
        for field in table._meta.concrete_fields
        if getattr(field, "base_field", field).get_internal_type() in TEXT_TYPES
        if not field.choices
    }
    assert sorted(c for c in columns - listed if (c[0], "*") not in listed) == []
    assert sorted(c for c in listed - columns if c[1] != "*") == []


def _reply(project, trace):
    asking = {"project": project, "base_url": "http://localhost/v1", "model": "m"}
    judge = Judge.objects.create(source=project.sources.create(kind="model", name="j"), **asking)
    job, version = Job.objects.create(kind="judge", state="succeeded"), rules_of(project).version
    made = JudgeRun.objects.create(
        judge=judge, job=job, version=version, prompt_version=1, trial=True, **asking
    )
    Reply.objects.create(run=made, trace=trace, status="answered", text=f"It used {VALUE}.")


def test_a_reported_value_goes_from_everywhere_and_the_labels_stay(world):
    project, lead = world.project(config=CONFIG), world.api(world.lead)
    file = as_lines(chat("a", VALUE), chat("b", VALUE), plain("clean"))
    lead.result(lead.upload(P + "imports/", file))
    world.label(project, world.labeler, ANSWER)
    held, trace = world.take(project, world.labeler), world.trace(project, "a")
    save_draft(rules_of(project), world.labeler, held.pk, ANSWER)
    _reply(project, trace)
    lead.post(P + "trace-updates/", {"traces": [{"id": "clean", "metadata": {"by": VALUE}}]})
    decision = {"annotations": ANSWER, "reason": VALUE}
    lead.post(P + f"traces/{trace.pk}/adjudication/", decision, headers={"Idempotency-Key": "k"})
    lead.result(lead.post(P + "reports/", {"kind": "errors", "options": {"search": VALUE}}))
    bodies = [{"format": "annotations"}] * 2 + [{"format": "prm", "options": {"search": "id:no"}}]
    stored, expired, clean = (lead.result(lead.post(P + "exports/", body)) for body in bodies)
    Export.objects.filter(pk=expired["id"]).update(folder="")
    labeler, url = world.api(world.labeler), P + f"traces/{trace.pk}/secret-reports/"
    assert len({labeler.post(url, {"value": VALUE}).json()["id"] for _ in "12"}) == 1
    assert [r["value"] for r in lead.get(P + "secret-reports/").json()["results"]] == [VALUE]
    catch_up(project)
    assert len(lead.get(P + "traces/", {"search": VALUE}).json()["results"]) >= 2
    assert holders(project, VALUE) >= {"RememberedAnswer.body", "Report.options", "Entry.updates"}
    kept = ("pk", "labels", "first_error", "annotation__trace__final", "annotation__trace__status")
    before = list(Revision.objects.order_by("pk").values_list(*kept))

    accepted = lead.post(P + "removals/", {"value": VALUE})
    result = lead.result(accepted)

    assert holders(project, VALUE) == set()
    assert list(Revision.objects.order_by("pk").values_list(*kept)) == before
    assert [result["changed"][name] for name in ("traces", "drafts", "replies")] == [2, 1, 1]
    assert (result["exports"], result["still_in"]) == ([stored["id"], expired["id"]], [])
    assert AuditEvent.objects.get(action="value.removed").details["exports"] == result["exports"]
    assert [lead.get(e["files"][0]["url"]).status_code for e in (stored, clean)] == [410, 200]
    assert lead.post(P + f"exports/{stored['id']}/rebuild/").status_code == 409
    assert lead.get(P + "traces/", {"search": VALUE}).json()["results"] == []
    assert lead.get(P + "secret-reports/").json()["results"] == []
    again = lead.result(lead.post(P + f"removals/{accepted.json()['id']}/again/"))
    assert again == result

    assert lead.result(lead.upload(P + "imports/", file, replace=True))["unchanged"] == 3
    lead.result(lead.upload(P + "imports/", as_lines(chat("c", VALUE))))
    submit(rules_of(project), world.labeler, held.pk, ANSWER)  # from a page that was still open
    assert holders(project, VALUE) == set()
    assert result["placeholder"] in world.trace(project, "c").task


def test_a_page_that_was_open_does_not_bring_it_back(world):
    project, lead = world.project(traces=[chat("a", VALUE)]), world.api(world.lead)
    held, labeler = world.take(project, world.labeler), world.api(world.labeler)
    lead.result(lead.post(P + "removals/", {"value": VALUE}))
    text = f"It shows {VALUE}."
    assert labeler.post(P + f"assignments/{held.pk}/flag/", {"reason": text}).status_code == 200
    report = labeler.post(P + f"traces/{held.trace_id}/secret-reports/", {"note": text})
    assert report.status_code == 201
    publish(world.lead, project, text)
    explain(world.lead, rules_of(project), held.trace, text)
    assert holders(project, VALUE) == set()


def test_owners_hear_of_a_secret_in_a_project_without_a_lead(world):
    project = world.project(traces=1)
    held = world.take(project, world.labeler)
    ProjectAccess.objects.filter(member__role__in=("lead", "owner")).delete()
    world.api(world.labeler).post(P + f"traces/{held.trace_id}/secret-reports/", {"value": VALUE})
    assert Notice.objects.get(kind="secret").member == world.owner


def test_waiting_and_kept_spans_lose_it_and_still_make_their_traces(world):
    agent = Agent(world)
    first, second = (
        json.loads(json.dumps(spans_of(n, 3)).replace("Answer", VALUE)) for n in (1, 2)
    )
    agent.send(first[:2] + first[3:]).wait()
    agent.post(as_protobuf(second, **{"service.name": VALUE}), PROTOBUF)
    result = agent.lead.result(agent.lead.post(P + "removals/", {"value": VALUE}))
    assert result["changed"]["spans"] == 2 and not holders(agent.project, VALUE)
    agent.send(first[2:3]).wait()
    assert [trace.total_steps for trace in Trace.objects.all()] == [3, 3]
    assert not holders(agent.project, VALUE)


def test_what_cannot_be_removed_is_refused_or_named(world):
    project, lead = world.project(traces=[plain(f"id-{VALUE}")]), world.api(world.lead)
    for value in ("short", "process_reward", "function", "[EMAIL_0123abcd]", "a\0bcdefgh", " "):
        assert "value" in lead.post(P + "removals/", {"value": value}).json()["errors"]
    result = lead.result(lead.post(P + "removals/", {"value": VALUE}))
    assert result["still_in"] == [project.traces.get().pk]


def test_only_a_running_removal_changes_bodies_and_only_the_text_of_revisions(world):
    project = world.project(traces=1)
    world.label(project, world.labeler, first_error(1))

    def update(kind, state, table, **changes):
        job = Job.objects.create(kind=kind, state=state)
        with transaction.atomic():
            run("SELECT set_config('app.removal', %s, true)", [str(job.pk)])
            return table.objects.update(**changes)

    assert update("remove_value", "running", Revision, reason="x") == 1
    for kind, state, table, changes in [
        ("remove_value", "running", Revision, {"first_error": 0}),
        ("remove_value", "succeeded", Revision, {"reason": "y"}),
        ("import", "running", TraceBody, {"data": b""}),
    ]:
        with pytest.raises(IntegrityError, match="never change"):
            update(kind, state, table, **changes)


def test_parquet_files_are_searched_and_a_running_export_is_cancelled(world):
    project, lead = world.project(traces=[chat("a", VALUE)]), world.api(world.lead)
    world.label(project, world.labeler, first_error(1))
    body = {"format": "trl_prm", "options": {"container": "parquet"}}
    done = lead.result(lead.post(P + "exports/", body))
    running = start_export(world.lead, project, "prm", {})
    Job.objects.filter(pk=running.pk).update(state="running")
    result = lead.result(lead.post(P + "removals/", {"value": VALUE}))
    assert (result["exports"], result["cancelled_exports"]) == ([done["id"]], [running.pk])


def test_a_judges_reply_does_not_bring_it_back(world, model):  # noqa: F811
    lead = Lead(world, model, 1)
    said = model.labels("correct", "correct", "incorrect").replace("Why", VALUE)
    model.respond = lambda body: model.says(said)
    lead.api.result(lead.api.post(P + "removals/", {"value": VALUE}))
    for trial in (True, False):
        assert lead.run(trial=trial)["result"]["replies"]["answered"] == 1
    assert not holders(lead.project, VALUE)
