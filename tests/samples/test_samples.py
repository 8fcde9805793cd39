import numpy as np

from annotations.models import Drawn, SamplePurpose, Trace, Unit
from annotations.samples.rates import error_rate
from annotations.samples.services import draw
from annotations.traces.removal import delete_traces
from tests.world import first_error, plain

SAMPLES = "projects/p/samples/"


def with_tasks(world, tasks=8):
    records = [plain(f"t{t}-{n}", task_id=f"task{t}") for t in range(tasks) for n in range(2)]
    return world.project(traces=records)


def drawn(api, sample):
    return api.get(f"{SAMPLES}{sample['id']}/traces/").json()["results"]


def test_a_sample_takes_whole_tasks_and_is_served_before_any_priority(world):
    project, api = with_tasks(world), world.api(world.lead)
    world.label(project, world.labeler, first_error(None))
    answer = api.post(SAMPLES, {"tasks": 3})
    sample = answer.json()
    assert (answer.status_code, sample["traces"], sample["population_size"]) == (201, 6, 8)
    highest = {"action": "prioritize", "priority": 10**9, "filter": {}}
    assert api.result(api.post("projects/p/traces/bulk/", highest))["left_out"] == 6
    rows = drawn(api, sample)
    assert len({row["task_id"] for row in rows}) == 3
    waiting = [row["pk"] for row in rows if row["status"] == "open"]
    served = [world.label(project, world.labeler, first_error(None)).trace_id for _ in waiting]
    assert served == waiting
    assert b"6 of 6" in world.browser(world.lead).get("/o/acme/p/p/reports/samples/").content


def test_a_sample_grows_within_its_population_and_deleting_it_frees_the_queue(world):
    project, api = with_tasks(world), world.api(world.lead)
    sample = api.post(SAMPLES, {"tasks": 3}).json()
    first, path = drawn(api, sample), f"{SAMPLES}{sample['id']}/"
    world.add(project, [plain("later")])
    assert api.send("PUT", path, {"tasks": 2}).status_code == 400
    assert api.send("PUT", path, {"tasks": 99}).json()["size"] == 8
    assert drawn(api, sample)[:6] == first
    assert len({row["pk"] for row in drawn(api, sample)}) == 16
    other = api.post(SAMPLES, {"tasks": 1}).json()
    assert api.send("DELETE", path).status_code == 204
    with world.tenant():
        ahead = set(Trace.objects.filter(priority__gt=0).values_list("pk", flat=True))
    assert ahead == {row["pk"] for row in drawn(api, other)}


def test_an_audit_draws_single_traces_without_queueing_them_and_outlives_them(world):
    project = with_tasks(world)
    with world.tenant():
        some = Trace.objects.filter(external_id__endswith="-0")
        how = {"purpose": SamplePurpose.ACCEPTANCE, "unit": Unit.TRACE, "queued": False}
        sample = draw(project, world.client, some, 5, **how)
        pks = list(sample.drawn.values_list("trace_id", flat=True))
        assert (sample.population_size, some.filter(pk__in=pks, priority=0).count()) == (8, 5)
        delete_traces(pks[:2])
        assert Drawn.objects.filter(trace=None).count() == 2
    assert world.api(world.lead).send("DELETE", f"{SAMPLES}{sample.pk}/").status_code == 409


def test_a_sample_of_nothing_is_refused(world):
    world.project()
    answer = world.api(world.lead).post(SAMPLES, {"tasks": 3})
    assert answer.json()["errors"].keys() == {"tasks"}


def test_the_interval_of_an_error_rate_covers_clustered_errors():
    rng = np.random.default_rng(0)
    steps = rng.integers(1, 30, 1000)
    for share in (0.02, 0.2):
        wrong = rng.binomial(steps, np.where(rng.random(1000) < share, 0.7, 0.01))
        picks = (rng.choice(1000, 40, replace=False) for _ in range(200))
        rates = [error_rate(wrong[p], steps[p], 1000) for p in picks]
        assert np.mean([r["low"] <= wrong.sum() / steps.sum() <= r["high"] for r in rates]) >= 0.94
    assert error_rate([0] * 100, [5] * 100, 10**6)["high"] < 0.04
    assert error_rate([1, 0], [2, 2], 2) == {"value": 0.25, "low": 0.25, "high": 0.25}
    assert error_rate([], [], 2) is None
