from annotations.models import Annotation, Purpose
from annotations.rules import rules_of
from annotations.suggestions import show_suggestion
from tests.judges.simulated import STEPS, judged_project
from tests.world import rated


def suggest(world, **body):
    return world.api(world.lead).send("PUT", "projects/p/suggestions/", body)


def test_suggestions_are_off_until_a_lead_names_a_model(world):
    judged_project(world, 2, 2)
    assert world.api(world.labeler).post("projects/p/queue/next/").json()["suggestion"] is None
    assert suggest(world, source="reference").status_code == 400
    assert suggest(world, source="j0").json() == {"source": "j0", "blind_share": 0.2}


def test_a_blind_share_gets_none_and_the_report_compares_the_two(world):
    judged_project(world, 12, 0)
    suggest(world, source="j0", blind_share=0.5)
    api, shown = world.api(world.labeler), []
    for _ in range(12):
        work = api.post("projects/p/queue/next/").json()
        steps = (work["suggestion"] or {}).get("steps")
        labels = [step["label"] for step in steps] if steps else ["neutral"] * STEPS
        answer = {"annotations": rated(*labels, outcome="unclear")}
        api.post(f"projects/p/assignments/{work['id']}/submit/", answer)
        shown.append(bool(steps))
        assert not steps or steps[0]["reason"] == "Because <b>."
    votes = Annotation.objects.filter(kind="human").order_by("pk")
    assert [vote.current.suggestion_shown for vote in votes] == shown and 2 < sum(shown) < 10
    lead = world.api(world.lead)
    sides = lead.result(lead.post("projects/p/reports/", {"kind": "labelers"}))["suggestions"]
    assert sides["shown"]["traces"] == sum(shown)
    assert sides["shown"]["agreement_with_model"] == 1 > sides["blind"]["agreement_with_model"]


def test_gold_gets_suggestions_as_work_does_and_a_test_gets_none(world):
    project, _ = judged_project(world, 2, 2)
    suggest(world, source="j0", blind_share=0)
    assignment = world.take(project, world.labeler)
    for purpose, shown in {Purpose.TEST: False, Purpose.GOLD: True}.items():
        assignment.purpose = purpose
        assert bool(show_suggestion(rules_of(project), assignment)) == shown
        assert assignment.suggestion_shown == shown
