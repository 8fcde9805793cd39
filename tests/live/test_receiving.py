import gzip
import json
import random
from datetime import timedelta
from unittest.mock import patch

import pytest
from django.db import OperationalError
from django.utils import timezone
from google.rpc.status_pb2 import Status

from annotations.models import Trace
from annotations.rules import rules_of
from judges.models import JudgeRun
from live.assembling import assemble_next
from live.background import forget_old_arrivals
from live.judging import judge_arrivals
from live.models import Arrival, Piece
from tests.judges.conftest import model, new_model  # noqa: F401
from tests.live.spans import OTLP, as_protobuf, request_of, spans_of
from tests.world import Browser, first_error, plain

PROTOBUF = "application/x-protobuf"


class Agent:
    def __init__(self, world, preset="first_error", **rules):
        self.world, self.lead = world, world.api(world.lead)
        self.project = world.project(preset, otlp_idle_seconds=30, **rules)
        made = self.lead.post("projects/p/send-tokens/").json()
        self.client = Browser(headers={"Authorization": f"Bearer {made['token']}"})

    def post(self, body, media_type="application/json", path=OTLP, **headers):
        return self.client.post(self.lead.url(path), body, media_type, headers=headers)

    def send(self, spans, **resource):
        assert self.post(json.dumps(request_of(spans, **resource))).status_code == 200
        return self

    def wait(self, seconds=31):
        for arrival in Arrival.objects.all():
            arrival.last_at -= timedelta(seconds=seconds)
            arrival.save()
        with patch("live.grouping._LONGEST_WAIT_AFTER_START", 0):
            while assemble_next(rules_of(self.project)):
                pass
        forget_old_arrivals()
        return self

    def states(self):
        listed = self.lead.get("projects/p/arrivals/").json()["results"]
        return sorted((one["trace_id"].lstrip("0"), one["state"]) for one in listed)

    def rule(self, **body):
        made = self.lead.post("projects/p/arrival-rules/", body)
        assert made.status_code == 201, made.content
        return made.json()


def answers():
    traces = Trace.objects.order_by("external_id")
    return [[step.message for step in trace.content.steps] for trace in traces]


def test_spans_in_any_order_twice_and_in_both_encodings_give_the_files_traces(world):
    agent, spans = Agent(world), [s for n in range(1, 6) for s in spans_of(n, steps=n)]
    mixed = random.Random(0).sample(spans * 2, 2 * len(spans))
    for start in range(0, len(mixed), 8):
        agent.send(mixed[start : start + 4])
        body = gzip.compress(as_protobuf(mixed[start + 4 : start + 8]))
        reply = agent.post(body, PROTOBUF, **{"Content-Encoding": "gzip"})
        assert (reply.status_code, reply["Content-Type"], reply.content) == (200, PROTOBUF, b"")
    assert {state for _, state in agent.wait(20).states()} == {"waiting"} and not answers()
    assert {state for _, state in agent.wait(11).states()} == {"stored"}
    assert answers()[1] == ["Answer 2.0", "Answer 2.1"]
    file = agent.lead.upload("projects/p/imports/", json.dumps(request_of(spans)).encode())
    result = agent.lead.result(file)
    assert (result["created"], result["unchanged"], result["rejected"]) == (0, 5, 0)


def test_a_late_span_completes_a_trace_until_someone_has_it(world):
    agent, (first, second, third, root) = Agent(world), spans_of(1, steps=3)
    agent.send([first]).wait()
    id = Trace.objects.get().external_id
    agent.lead.post("projects/p/trace-updates/", {"traces": [{"id": id, "reward": 1}]})
    Trace.objects.update(priority=5)
    agent.send([second]).wait()
    assert answers() == [["Answer 1.0", "Answer 1.1"]]
    (row,) = agent.lead.get("projects/p/traces/", {"search": "Answer reward:1"}).json()["results"]
    assert row["priority"] == 5

    world.label(agent.project, world.labeler, first_error(1))
    assert agent.send([first, root]).wait().states() == [("1", "stored")]  # they change nothing
    assert agent.send([third]).wait().states() == [("1", "late")]
    assert (len(answers()[0]), Trace.objects.get().status) == (2, "final")
    page = world.browser(world.lead).get("/o/acme/p/p/imports/").text
    assert "1 late span" in page and "already working on the trace" in page


def test_spans_are_kept_for_an_hour_and_a_removed_trace_stays_away(world):
    agent, (one, two) = Agent(world), (spans_of(1), spans_of(2))
    agent.send([one[0], two[0]]).wait(3700)
    assert not Piece.objects.exists()
    Trace.objects.filter(external_id__endswith="2").delete()
    assert agent.send([one[0], two[0]]).wait().states() == [("1", "stored"), ("2", "stored")]
    assert agent.send([one[1], two[1]]).wait().states() == [("1", "late"), ("2", "late")]
    assert answers() == [["Answer 1.0"]]
    assert agent.wait(8 * 86400).states() == []


def test_a_trace_that_cannot_be_read_says_why_and_is_read_once_it_can_be(world):
    agent, (call, root) = Agent(world), spans_of(1, steps=1)
    assert agent.send([root]).wait().states() == [("1", "rejected")]
    assert agent.lead.get("projects/p/arrivals/?state=rejected").json()["results"][0]["notes"]
    assert agent.send([call]).wait().states() == [("1", "stored")]


def test_turns_of_a_conversation_join_until_someone_has_the_trace(world):
    agent, said = Agent(world, otlp_join_turns=True), []

    def turn(n):
        agent.send(spans_of(n, 1, said, 100 * n, **{"session.id": "chat-7"}))
        said.append({"role": "user", "content": f"Question {n}.0"})
        said.append({"role": "assistant", "content": f"Answer {n}.0"})
        return agent

    turn(1).wait(20)
    turn(2).wait(20)
    assert answers() == []
    agent.wait(20)
    turn(3).wait()
    assert answers() == [["Answer 1.0", "Answer 2.0", "Answer 3.0"]]
    assert Trace.objects.get().content.metadata == {"conversation": "chat-7"}
    world.take(agent.project, world.labeler)
    turn(4).wait()
    assert answers() == [["Answer 1.0", "Answer 2.0", "Answer 3.0"], ["Answer 4.0"]]


def test_bad_requests_are_answered_as_the_protocol_says(world, settings):
    agent = Agent(world)
    broken = agent.post(b"\xff\xff", PROTOBUF)
    assert broken.status_code == 400 and "not an OTLP" in Status.FromString(broken.content).message
    for body in ("[1]", '{"resourceSpans": [3]}', '{"spans": []}', "{", "[" * 100_000):
        refused = agent.post(body)
        assert refused.status_code == 400 and "not an OTLP" in refused.json()["message"]
    assert agent.post("{}").json() == {}
    assert agent.post("{}", "text/plain").status_code == 415
    assert agent.post(b"no gzip", **{"Content-Encoding": "gzip"}).status_code == 400
    good, _ = spans_of(1, steps=1)
    partly = agent.post(json.dumps(request_of([good, good | {"traceId": "AAEC"}]))).json()
    assert partly["partialSuccess"]["rejectedSpans"] == "1"
    settings.PRM_LIVE_REQUEST_MB = 1
    bomb = gzip.compress(b" " * 3_000_000)
    assert agent.post(bomb, **{"Content-Encoding": "gzip"}).status_code == 413
    assert agent.wait().states() == [("1", "stored")]


@pytest.mark.parametrize(
    ("setting", "status"), [("PRM_LIVE_MB_PER_SECOND", 429), ("PRM_LIVE_BACKLOG_TRACES", 503)]
)
def test_past_a_limit_the_sender_is_told_when_to_try_again(world, settings, setting, status):
    agent = Agent(world)
    setattr(settings, setting, 0)
    refused = agent.post(json.dumps(request_of(spans_of(1))))
    assert refused.status_code == status and 1 <= int(refused["Retry-After"]) <= 3
    assert agent.states() == []


def test_without_the_database_the_answer_is_one_that_exporters_retry(world):
    agent = Agent(world)
    with patch("live.receiving.run", side_effect=OperationalError):
        refused = agent.post(as_protobuf(spans_of(1)), PROTOBUF)
    assert (refused.status_code, refused["Retry-After"]) == (503, "3")
    assert Status.FromString(refused.content).message


def test_a_send_token_can_do_nothing_else(world):
    agent = Agent(world)
    world.project(slug="other")
    for path in ("projects/p/traces/", "projects/p/arrivals/", "projects/", "tokens/"):
        assert agent.client.get(agent.lead.url(path)).status_code == 403
    assert agent.post("{}", path="projects/p/send-tokens/").status_code == 403
    assert agent.post("{}", path="projects/other/otlp/v1/traces").status_code == 404


def test_the_import_page_shows_a_new_token_once(world):
    world.project()
    lead = world.browser(world.lead)
    shown = lead.post("/o/acme/p/p/imports/live/token/", follow=True).text
    assert "ENDPOINT=http://testserver/api/v1/orgs/acme/projects/p/otlp\n" in shown
    assert "Bearer%20prm_" in shown
    assert "Bearer%20TOKEN" in lead.get("/o/acme/p/p/imports/").text


def test_logged_records_are_stored_once_and_a_bad_one_says_why(world):
    agent = Agent(world)
    body = json.dumps({"traces": [plain("a"), plain("a"), {"nothing": 1}, plain("b")]})
    for _ in range(2):
        assert agent.post(body, path="projects/p/log/").json() == {"received": 4}
        assert agent.wait(0).states() == [("", "rejected"), ("a", "stored"), ("b", "stored")]
    assert not Piece.objects.exists()
    agent.post(json.dumps({"traces": [plain("a", steps=1)]}), path="projects/p/log/")
    assert ("a", "rejected") in agent.wait(0).states() and len(answers()[0]) == 3


def test_a_new_trace_follows_the_first_rule_that_it_matches(world):
    agent = Agent(world)
    batch = agent.lead.post("projects/p/batches/", {"name": "Live"}).json()["id"]
    agent.rule(keep_share=0.25)
    agent.rule(search='meta.service:shop "Answer 1.1"', position=1, batch=batch, priority=9)
    spans = [span for n in range(1, 101) for span in spans_of(n)]
    states = [state for _, state in agent.send(spans, **{"service.name": "shop"}).wait().states()]
    assert 15 <= states.count("stored") == Trace.objects.count() <= 35
    assert states.count("not_kept") == 100 - Trace.objects.count()
    first = world.take(agent.project, world.labeler).trace
    assert (first.external_id, first.batch_id, first.priority) == (f"{1:032x}", batch, 9)
    assert [state for _, state in agent.send(spans).wait().states()] == states
    assert "25%" in world.browser(world.lead).get("/o/acme/p/p/imports/live/").text
    for wrong in ({"search": "modle:x"}, {}, {"search": "a", "judges": ["nobody"]}):
        assert agent.lead.post("projects/p/arrival-rules/", wrong).status_code == 400


def test_a_rules_judge_keeps_to_its_daily_budget(world, model, django_capture_on_commit_callbacks):  # noqa: F811
    agent = Agent(world, "ternary")
    judge = {"name": "j", "base_url": model.url, "model": "m", "reply_tokens": 50}
    agent.lead.post("projects/p/judges/", judge | {"concurrency": 1})
    world.add(agent.project, [plain("imported")])
    agent.rule(judges=["j"], daily_tokens=3500)
    agent.send([span for n in range(1, 7) for span in spans_of(n)]).wait()

    def judged_after(minutes):
        JudgeRun.objects.update(created_at=timezone.now() - timedelta(minutes=minutes))
        with django_capture_on_commit_callbacks(execute=True):
            judge_arrivals()
        return len(model.requests)

    first_day = judged_after(0)
    assert first_day in (4, 5) and JudgeRun.objects.get().token_budget == 3500  # 750 a reply
    with patch("live.judging._midnight", return_value=timezone.now() - timedelta(hours=1)):
        assert judged_after(5) == first_day and JudgeRun.objects.count() == 1
        assert judged_after(120) == judged_after(120) == 6


def test_a_logged_id_that_postgres_cannot_hold_does_not_stop_the_others(world):
    agent = Agent(world)
    agent.post(json.dumps({"traces": [plain("a\0"), plain("b")]}), path="projects/p/log/")
    assert sorted(state for _, state in agent.wait().states()) == ["rejected", "stored"]
