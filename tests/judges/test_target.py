"""A target over REST and on its page, with labelers who know the simulated truth."""

import json
from dataclasses import dataclass

import pytest

from annotations.models import Assignment, Drawn, Trace
from annotations.revisions import NewRevision, get_source, record
from annotations.rules import rules_of
from annotations.traces.removal import delete_traces
from jobs.runner import run
from judges.models import Target
from judges.target.update import update, update_targets
from tests.judges.lead import Lead
from tests.judges.simulated import STEPS, judged_project
from tests.world import first_error, plain, rated

PAGE, TARGET = "/o/acme/p/p/judges/target/", "projects/p/target/"


@dataclass
class Scene:
    world: object
    project: object
    truth: dict  # by trace id
    preset: str

    def __post_init__(self):
        self.lead, self.labeler = (
            self.world.api(self.world.lead),
            self.world.api(self.world.labeler),
        )

    def answer(self, id):
        labels = self.truth.get(id, ["correct"] * STEPS)
        if self.preset == "ternary":
            return rated(*labels, outcome="success")
        return first_error(labels.index("incorrect") if "incorrect" in labels else None)

    def work(self):
        """Label until the queue has nothing, and say why it has not."""
        for _ in range(200):
            found = self.labeler.post("projects/p/queue/next/")
            if found.get("PRM-No-Work") == "waiting":
                continue
            if found.status_code == 204:
                return found["PRM-No-Work"]
            body = {"annotations": self.answer(found.json()["trace"]["id"])}
            sent = self.labeler.post(f"projects/p/assignments/{found.json()['id']}/submit/", body)
            assert sent.status_code == 200, sent.content
        raise AssertionError("The queue never stopped.")

    def run_jobs(self):
        """Those that were started outside a request."""
        for job in self.project.jobs.filter(state="queued"):
            run(job.org_id, job.pk)

    def status(self):
        return self.lead.get(TARGET).json()

    def export(self, format="prm", **options):
        body = {"format": format, "options": {"certified": True} | options}
        return self.lead.post("projects/p/exports/", body)

    def files(self, *format, **options):
        made = self.lead.result(self.export(*format, **options))
        texts = [self.lead.get(file["url"]).getvalue() for file in made["files"]]
        return [json.loads(line) for line in texts[0].splitlines()], json.loads(texts[-1]), made


def scene_of(world, traces, preset="ternary", labeled=0):
    project, votes = judged_project(world, traces, labeled, preset)
    values = list(rules_of(project).config.step_scheme.by_value)
    rows = votes.truth.reshape(-1, STEPS)
    return Scene(
        world, project, {f"t{n}": [values[k] for k in r] for n, r in enumerate(rows)}, preset
    )


def test_a_target_stops_the_queue_and_certifies_an_export(world):
    scene = scene_of(world, 120)
    assert scene.export().status_code == 409
    begun = scene.lead.send("PUT", TARGET, {"accuracy": 0.85}).json()
    assert [begun[k] for k in ("state", "lower_bound", "human_steps", "total_steps")] == [
        "labeling",
        0,
        0,
        480,
    ]
    assert Drawn.objects.filter(sample__purpose="target_start").count() == 20
    assert "People label a random start" in world.browser(world.lead).get(PAGE).text
    assert scene.work() == "target_reached"
    end = scene.status()
    assert end["state"] == "reached" and end["lower_bound"] >= 0.85 and end["human_steps"] < 400
    assert end["audited_traces"] == Drawn.objects.filter(sample__purpose="target_audit").count()

    rows, manifest, made = scene.files("annotations")
    by_panel = [row for row in rows if row["origin"] == "panel"]
    assert len(by_panel) * STEPS == end["panel_steps"] > 0 and not made["warnings"]
    certificate = manifest["certificate"]
    assert len(rows) == certificate["traces"] and certificate["lower_bound"] == end["lower_bound"]
    assert {row["origin"] for row in scene.files()[0]} == {"agreed", "panel"}
    assert "may be less accurate" in scene.files(trace_id=[rows[0]["id"]])[2]["warnings"][0]
    delivery = {"kind": "delivery"}
    report = scene.lead.result(scene.lead.post("projects/p/reports/", delivery))
    assert report["certificate"].items() <= certificate.items()
    browser = world.browser(world.lead)
    for url in (
        PAGE,
        f"/o/acme/p/p/reports/{report['report']}/",
        f"/o/acme/p/p/exports/{made['id']}/",
    ):
        assert "With 95% confidence, at least" in browser.get(url).text
    assert "The accuracy target</td>" in browser.get("/o/acme/p/p/judges/").text
    suggested = scene.lead.send("PUT", "projects/p/suggestions/", {"source": "target panel"})
    assert "must not see" in suggested.json()["errors"]["source"][0]
    overview = browser.get("/o/acme/p/p/").text
    assert "the accuracy target is reached" in overview and "more votes needed" not in overview
    batch = scene.lead.post("projects/p/batches/", {"name": "All"}).json()["id"]
    Trace.objects.update(batch=batch)
    assert "accuracy target" in scene.lead.post(f"projects/p/batches/{batch}/release/").text
    tried = browser.post(
        "/o/acme/p/p/exports/preview/?format=prm", {"labels": "final", "certified": "on"}
    )
    assert tried.status_code == 200 and "panel" in tried.text
    assert "enough labels" in world.browser(world.labeler).get("/o/acme/p/p/label/").text

    # New traces reopen the queue, and are left out until the target is reached again.
    world.add(scene.project, [plain(f"new{n}", STEPS) for n in range(25)])
    assert scene.status()["state"] == "updating"
    assert scene.files()[1]["left_out"]["not_certified"] >= 25
    scene.run_jobs()
    assert scene.status()["lower_bound"] < 0.85 and scene.status()["unjudged_traces"] == 25

    # The certificate is void for labels other than those that it was issued for.
    source, rules = get_source(scene.project, "model", "target panel"), rules_of(scene.project)
    record(source, rules.version, NewRevision(world.trace(scene.project, by_panel[0]["id"]).pk, {}))
    assert "Labels have changed" in scene.lead.get(scene.export().json()["url"]).json()["error"]
    assert "certificate" not in scene.lead.result(scene.lead.post("projects/p/reports/", delivery))
    assert scene.work() == "target_reached"
    assert scene.files()[1]["certificate"]["traces"] > 120

    # Removing what the audit found does not raise the bound.
    before = scene.status()
    audited = Trace.objects.filter(drawn__sample__purpose="target_audit", final__isnull=False)
    delete_traces(list(audited.values_list("pk", flat=True)))
    scene.run_jobs()
    assert scene.status()["lower_bound"] <= before["lower_bound"]

    assert scene.lead.send("DELETE", TARGET).json()["state"] == "removed"
    assert scene.lead.get(TARGET).status_code == 404 and scene.export().status_code == 409
    assert not Trace.objects.exclude(priority=0).exists()
    assert isinstance(world.take(scene.project, world.labeler), Assignment)
    scene.lead.send("PUT", TARGET, {"accuracy": 0.85})
    assert Target.objects.get().audit_number == 1 + bool(before["audited_traces"])


def test_one_judge_is_enough_in_a_first_error_project_with_a_skip_and_a_flag(world):
    scene = scene_of(world, 60, "first_error", labeled=20)
    form = {"accuracy": 80, "confidence": 90, "sources": ["j0"]}
    assert (
        "80% of steps right, at 90%" in world.browser(world.lead).post(PAGE, form, follow=True).text
    )
    for action in ("skip", "flag"):
        if (found := scene.labeler.post("projects/p/queue/next/")).status_code == 204:
            found = scene.labeler.post("projects/p/queue/next/")
        url = f"projects/p/assignments/{found.json()['id']}/{action}/"
        assert scene.labeler.post(url, {"reason": "Unclear."}).status_code == 200
    assert scene.work() == "target_reached"
    end, (rows, *_) = scene.status(), scene.files()
    assert end["total_steps"] == 59 * STEPS and end["lower_bound"] >= 0.8 and len(rows) <= 59


def test_the_scheduler_follows_up_on_changes_while_the_queue_has_work(world):
    scene = scene_of(world, 30)
    scene.lead.send("PUT", TARGET, {"accuracy": 0.9})
    first = world.take(scene.project, world.labeler)
    world.label(scene.project, world.labeler, scene.answer(first.trace.external_id))
    assert not scene.status()["up_to_date"]
    scene.project.jobs.update(started_at=None)
    update_targets()
    scene.run_jobs()
    assert scene.status()["human_steps"] == STEPS and scene.status()["waiting_traces"] == 19


def test_a_target_names_a_question_that_holds_it_up_and_goes_on_without_its_trace(world):
    scene = scene_of(world, 120)
    scene.lead.send("PUT", TARGET, {"accuracy": 0.8})
    parked = world.take(scene.project, world.labeler)
    asked = scene.labeler.post(f"projects/p/assignments/{parked.pk}/ask/", {"text": "Why?"}).json()
    update(scene.project)
    assert (scene.status()["open_questions"], scene.status()["stalled_traces"]) == (
        [asked["id"]],
        0,
    )
    assert f'/questions/{asked["id"]}/"' in world.browser(world.lead).get(PAGE).text
    assert scene.work() == "target_reached" and scene.status()["open_questions"] == []
    assert parked.trace.external_id not in {row["id"] for row in scene.files("annotations")[0]}


def test_a_target_notices_a_judges_new_labels(world, model):
    lead = Lead(world, model, 3)
    lead.api.send("PUT", TARGET, {"accuracy": 0.8})
    assert lead.api.get(TARGET).json()["unjudged_traces"] == 3
    line = json.dumps({"record_id": "t0", "step_labels": {"0": 1, "1": 1, "2": 1}})
    lead.api.upload("projects/p/label-imports/", line.encode(), source="m", kind="model")
    update(lead.project)
    assert lead.api.get(TARGET).json()["unjudged_traces"] == 2
    lead.run()
    update(lead.project)
    assert lead.api.get(TARGET).json()["unjudged_traces"] == 0


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({"accuracy": 90}, "accuracy"),
        ({"accuracy": "nan"}, "accuracy"),
        ({"accuracy": 0.9, "confidence": 1}, "confidence"),
        ({"accuracy": 0.9, "sources": ["nobody"]}, "sources"),
        ({"accuracy": 0.9}, "sources"),
    ],
)
def test_wrong_settings_are_named(world, body, field):
    world.project()
    assert field in world.api(world.lead).send("PUT", TARGET, body).json()["errors"]
