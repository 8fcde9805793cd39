"""What the labeling page is told, without a browser."""

import html
import json
import re
from datetime import timedelta

import pytest
from django.utils import timezone

from annotations.guidelines.services import publish
from annotations.labeling.checking import check_edits
from annotations.models import Assignment, Review
from annotations.rules import rules_of
from annotations.work import reviews
from tests.display import samples
from tests.display.samples import call, trace_of
from tests.labeling.desk import address
from tests.quality.helpers import configure, known
from tests.world import first_error, rated
from traceformats.trace import Step


def post(world, assignment, action, answer=None, **fields):
    url = address(assignment.project, f"assignment-{action}", assignment.pk)
    data = fields | {"annotations": json.dumps(answer)}
    return world.browser(world.labeler).post(url, data, headers={"HX-Request": "true"})


def work_in(response):
    return json.loads(html.unescape(re.search('id="work" hidden>([^<]*)', response.text)[1]))


def test_an_answer_records_the_guidelines_that_the_page_showed(world):
    project = world.project(traces=1)
    publish(world.lead, project, "One.")
    mine = world.take(project, world.labeler)
    publish(world.lead, project, "Two.")
    post(world, mine, "submit", first_error(0), guidelines=1)
    assert Assignment.objects.get().guidelines.number == 1


def test_a_page_that_is_out_of_date_writes_nothing_and_its_time_is_paid(world):
    mine = world.take(world.project(traces=1), world.labeler)
    post(world, mine, "draft", first_error(0), edition=0, writer="a")
    Assignment.objects.update(last_active_at=timezone.now() - timedelta(minutes=1))
    for action, answer in [("draft", first_error(1)), ("submit", first_error(1)), ("skip", None)]:
        reply = post(world, mine, action, answer, edition=0, writer="b", active_seconds=0)
        assert (reply.status_code, reply.json()["conflict"]["edition"]) == (409, 1)
    assert post(world, mine, "draft", edition=0, writer="b", active_seconds=7).status_code == 409
    saved = Assignment.objects.get()
    assert (saved.draft, saved.active_seconds) == (first_error(0), 7)


@pytest.mark.parametrize("decide", [reviews.accept, reviews.correct, reviews.send_back])
def test_a_labeler_sees_the_reviewers_comments_and_labels(world, decide):
    project = world.project("per_step", traces=1)
    configure(world, project, review_rate=1)
    mine = world.label(project, world.labeler, rated("correct", "correct", "correct"))
    changed = [] if decide is reviews.accept else [rated("correct", "correct", "incorrect")]
    said = {"comment": "Look <again>.", "step_comments": {"1": "Wrong page."}}
    decide(rules_of(project), world.reviewer, Review.objects.get().pk, *changed, **said)

    labeler = world.browser(world.labeler)
    page = labeler.get(address(project, "assignment", mine.pk))
    assert "Look &lt;again&gt;." in page.text
    change = {"2": {"change": "The reviewer's label: Incorrect"}} if changed else {}
    assert work_in(page)["feedback"] == {"1": {"comment": "Wrong page."}} | change
    assert "s feedback" in labeler.get(address(project, "my-work")).text


def test_the_end_of_the_queue_leads_to_ones_skips_and_their_reasons(world):
    project = world.project(traces=2)
    world.label(project, world.labeler, first_error(0))
    end = post(world, world.take(project, world.labeler), "skip", reason="Not my field")
    assert "You skipped 1 trace." in end.text
    listed = world.browser(world.labeler).get(address(project, "my-work"), {"show": "skipped"}).text
    assert "Not my field" in listed
    assert ">t0<" not in listed


def test_someone_who_passes_the_test_is_told(world):
    project = world.project(traces=1)
    known(world, project, "test")
    configure(world, project, require_test=True)
    reply = post(world, world.take(project, world.labeler), "submit", first_error(1))
    assert "You passed the qualifying test." in reply.text


def test_two_edits_of_150000_chinese_characters_are_stored(world):
    project = world.project("edit")
    text = "雨" * 150_000
    samples.store(project, trace_of(Step(message=text), Step(message=text)))
    edits = [{"step_index": n, "field": "action", "edited_text": text + "雪"} for n in (0, 1)]
    answer = json.dumps({"corrected_trajectory": {"edits": edits}}, ensure_ascii=False)
    url = address(project, "assignment-submit", world.take(project, world.labeler).pk)
    assert world.browser(world.labeler).post(url, {"annotations": answer}).status_code == 200
    assert Assignment.objects.get().annotation.current.has_edits


def test_each_edit_of_a_draft_is_checked_by_itself_unless_it_is_very_long(world):
    config = rules_of(world.project("edit")).config
    tools = [{"function": {"name": "get", "parameters": {}}}]
    trace = trace_of(*[Step(calls=[call("get")])] * 3, tools=tools)
    texts = ["get(", "put({})", "get(" + "x" * 30_000]
    edits = [{"step_index": n, "field": "action", "edited_text": t} for n, t in enumerate(texts)]
    found = check_edits(config, {"corrected_trajectory": {"edits": [*edits, 7]}}, trace)
    assert {kind: list(paths) for kind, paths in found.items()} == {
        "errors": ["corrected_trajectory.edits.0.edited_text"],
        "warnings": ["corrected_trajectory.edits.1.edited_text"],
    }
