from annotations.models import Batch
from annotations.revisions import NewRevision, derive, get_source, record
from annotations.rules import rules_of
from annotations.work.decisions import adjudicate
from annotations.work.disputes import overruled
from tests.world import first_error


def test_a_reviewer_cannot_rule_on_labels_imported_under_their_address(world):
    project = world.project(traces=1)
    rules, trace = rules_of(project), world.trace(project)
    vote = NewRevision(trace.pk, derive(rules.config, first_error(0), trace.content))
    record(get_source(project, "human", "Reviewer@acme.test"), rules.version, vote)
    refused = world.api(world.reviewer).post(
        f"projects/p/traces/{trace.pk}/adjudication/", {"annotations": first_error(0)}
    )
    assert refused.status_code == 403


def test_a_vote_cannot_be_changed_to_a_decision_that_was_made_before_it(world):
    project = world.project(traces=1)
    held = world.take(project, world.labeler)
    adjudicate(rules_of(project), world.lead, held.trace_id, first_error(2))
    api, url = world.api(world.labeler), f"projects/p/assignments/{held.pk}/submit/"
    assert api.post(url, {"annotations": first_error(0)}).status_code == 200
    [shown] = api.get("projects/p/overruled/").json()["results"]
    assert api.post(url, {"annotations": shown["decision"]}).status_code == 409


def test_whoever_made_no_edit_is_shown_the_decision_that_makes_one(world):
    project = world.project("edit", traces=1)
    name = rules_of(project).config.edit_scheme.name
    done = world.label(project, world.labeler, {name: {"edits": []}})
    edit = {"step_index": 0, "field": "action", "edited_text": "look(page=9)", "reason": "Wrong"}
    adjudicate(rules_of(project), world.lead, done.trace_id, {name: {"edits": [edit]}})
    assert overruled(world.labeler, project).count() == 1


def test_a_reviewer_sees_no_totals_which_would_stand_still_after_gold(world):
    Batch.objects.create(project=world.project(traces=2), name="First")
    for member, shown in ((world.reviewer, False), (world.client, True)):
        api = world.api(member)
        assert bool(api.get("projects/p/").json()["traces"]) is shown
        assert bool(api.get("projects/p/batches/").json()["results"][0]["traces"]) is shown
        assert (
            "0 of 2 traces have a final label"
            in world.browser(member).get("/o/acme/p/p/traces/").text
        ) is shown
