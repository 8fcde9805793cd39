from annotations.models import GoldResult, Trace
from tests.quality.helpers import RIGHT, WRONG, configure

P = "projects/p/"


def test_a_round_shows_where_people_differ_and_becomes_gold_and_practice(world):
    cy = world.person("cy")
    project = world.project(traces=4)
    lead, (t0, t1, t2, t3) = world.api(world.lead), Trace.objects.order_by("pk")
    world.label(project, world.labeler, RIGHT)  # t0: this vote stands in the round
    body = {"name": "First", "traces": [t0.pk, t3.pk]}
    made = lead.post(f"{P}calibrations/", body).json()
    url = f"{P}calibrations/{made['id']}/"
    assert [trace["waiting"] for trace in made["traces"]] == [3, 4]
    assert "name" in lead.post(f"{P}calibrations/", body).json()["errors"]
    assert "another round" in lead.post(f"{P}calibrations/", body | {"name": "B"}).json()["detail"]

    for member, answers in ((world.labeler, [RIGHT]), (world.labeler2, [RIGHT, WRONG])):
        assert [world.label(project, member, a).trace_id for a in answers][-1] == t3.pk
    held, api = world.take(project, cy), world.api(cy)
    api.post(f"{P}assignments/{held.pk}/skip/")
    assert api.post(f"{P}assignments/{held.pk}/take-back/").json()["state"] == "open"
    assert world.label(project, cy, RIGHT).trace_id == t0.pk
    assert world.label(project, cy, RIGHT).trace_id == t3.pk
    assert world.take(project, cy).trace_id == t1.pk
    differences = lead.get(url).json()["traces"][1]["differences"]
    assert [(d["step"], [len(side["people"]) for side in d["sides"]]) for d in differences] == [
        (0, [2, 1]),
        (1, [2, 1]),
    ]
    assert differences[0]["sides"][1] == {"said": "First error", "people": ["labeler2@acme.test"]}

    uses = {"gold": [t0.pk], "practice": [t3.pk]}
    assert lead.post(f"{url}close/", uses).status_code == 409  # t3 is disputed
    assert lead.post(f"{url}close/", {"gold": [t2.pk]}).status_code == 400
    assert lead.get(url).json()["closed_at"] is None
    lead.post(f"{P}traces/{t3.pk}/adjudication/", {"annotations": RIGHT})
    closed = lead.post(f"{url}close/", uses).json()
    assert [trace["purpose"] for trace in closed["traces"]] == ["gold", "practice"]
    assert closed["traces"][1]["differences"][1]["final"] == "First error"
    assert [person["agreement"] for person in closed["people"]] == [1, 0.5, 1, None]
    assert lead.post(f"{url}close/", uses).json() == closed
    assert world.take(project, world.person("new", project=project)).purpose == "practice"


def test_a_closed_round_does_not_wait_for_a_parked_trace(world):
    project, lead = world.project(traces=1), world.api(world.lead)
    made = lead.post(f"{P}calibrations/", {"name": "A", "traces": [world.trace(project).pk]}).json()
    world.label(project, world.labeler, RIGHT)
    world.label(project, world.labeler2, WRONG)
    held = world.take(project, world.reviewer)
    asked = world.api(world.reviewer).post(f"{P}assignments/{held.pk}/ask/", {"text": "Why?"})
    assert asked.status_code == 201
    [trace] = lead.post(f"{P}calibrations/{made['id']}/close/").json()["traces"]
    assert (trace["waiting"], world.trace(project).status) == (0, "disputed")


def test_an_agreed_label_becomes_gold_and_outlasts_its_vote(world):
    project = world.project(traces=3)
    vote = world.label(project, world.labeler, RIGHT)
    body = {"action": "purpose", "purpose": "gold", "traces": [t.pk for t in Trace.objects.all()]}
    lead = world.api(world.lead)
    assert lead.post(f"{P}traces/bulk/preview/", body).json()["changes"] == 1
    assert lead.post(f"{P}traces/bulk/", body).json() == {"changed": 1, "left_out": 2}
    world.api(world.labeler).post(f"{P}assignments/{vote.pk}/submit/", {"annotations": WRONG})
    configure(world, project, gold_rate=1)
    world.label(project, world.labeler2, RIGHT)
    assert GoldResult.objects.get().score == 1


def test_a_raised_overlap_reopens_a_trace_and_outlasts_a_change_of_rules(world):
    project = world.project(traces=2)
    world.label(project, world.labeler, RIGHT)
    lead, pk = world.api(world.lead), world.trace(project).pk

    def raise_to(overlap):
        body = {"action": "overlap", "overlap": overlap, "traces": [pk]}
        changed = lead.post(f"{P}traces/bulk/", body).json().get("changed")
        return changed, world.trace(project).status, world.trace(project).seats

    assert [raise_to(n) for n in (3, 3, 1, 51)] == [
        (1, "open", 2),
        (0, "open", 2),
        (1, "final", 0),
        (None, "final", 0),
    ]
    raise_to(3)
    lead.send("PATCH", P, {"overlap": 2})
    assert list(Trace.objects.order_by("pk").values_list("overlap", flat=True)) == [3, 2]
    assert world.take(project, world.labeler2).trace_id == pk
