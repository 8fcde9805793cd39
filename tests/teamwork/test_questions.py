import re

from annotations.guidelines.services import current_guidelines, publish
from annotations.models import Assignment
from annotations.rules import rules_of
from annotations.work.leases import expire_leases
from tests.quality.helpers import RIGHT, configure, known, run_out

P = "projects/p/"


def take(api):
    return api.post(f"{P}queue/next/").json()


def ask(api, held, text="Is this wrong?", **more):
    return api.post(f"{P}assignments/{held['id']}/ask/", {"step": 1, "text": text} | more)


def answer(api, asked, text="Yes."):
    return api.post(f"{P}questions/{asked['id']}/answer/", {"text": text})


def unread(api):
    return [row["kind"] for row in api.get("inbox/", {"unread": "true"}).json()["results"]]


def test_a_trace_waits_with_its_draft_and_returns_with_the_answer(world):
    world.project(traces=4)
    lead, owner, ann, bob = map(world.api, (world.lead, world.owner, world.labeler, world.labeler2))
    first = take(ann)
    asked = ask(ann, first, draft=RIGHT)
    assert asked.status_code == 201
    asked = asked.json()
    assert ask(ann, first).json()["id"] == asked["id"]
    ann.send("PUT", f"{P}assignments/{first['id']}/draft/", {"draft": RIGHT})  # a late autosave
    second = take(ann)
    assert [second["trace"]["id"], take(bob)["trace"]["id"]] == ["t1", "t2"]
    assert unread(lead) == unread(owner) == ["question"]
    assert lead.get(f"{P}questions/", {"answered": "false"}).json()["results"][0]["step"] == 1
    assert bob.get(f"{P}questions/").json()["results"] == []
    assert bob.get(f"{P}questions/{asked['id']}/").status_code == 404

    assert [answer(lead, asked).status_code for _ in range(2)] == [200, 200]
    assert answer(owner, asked, "No.").status_code == 409
    assert (unread(ann), unread(owner), unread(bob)) == (["answer"], [], [])
    assert take(ann)["id"] == second["id"]
    ann.post(f"{P}assignments/{second['id']}/submit/", {"annotations": RIGHT})
    back = take(ann)
    assert (back["id"], back["draft"]) == (first["id"], RIGHT)
    assert [q["answer"] for q in back["questions"]] == ["Yes."]
    assert not ann.post(f"{P}assignments/{back['id']}/submit/", {"annotations": RIGHT}).json()[
        "late"
    ]


def test_a_question_on_gold_looks_like_one_on_work(world):
    project = world.project(traces=2)
    known(world, project, "gold")
    lead, seen = world.api(world.lead), []
    for member, rate in ((world.labeler, 1), (world.labeler2, 0)):
        configure(world, project, gold_rate=rate)
        api = world.api(member)
        held = take(api)
        asked = ask(api, held).json()
        mine = f"{P}assignments/{held['id']}/"
        shown = [api.get(mine).text]
        answer(lead, asked)
        shown += [api.get(path).text for path in (mine, f"{P}questions/", "inbox/")]
        shown.append(api.post(f"{P}queue/next/").text)
        seen.append(re.sub(r"(gold|\bt)0|labeler2?|\d+", "", "".join(shown)))
        if rate:
            assert lead.post(f"{P}questions/{asked['id']}/example/").status_code == 400
    assert list(Assignment.objects.order_by("pk").values_list("purpose", flat=True)) == [
        "gold",
        "work",
    ]
    assert seen[0] == seen[1]


def test_asking_is_refused_where_it_cannot_help_and_counts_towards_the_cap(world):
    project = world.project(traces=3, cap=1)
    ann, bob = world.api(world.labeler), world.api(world.labeler2)
    held = take(ann)
    assert [ask(ann, held, **bad).status_code for bad in ({"step": 3}, {"text": " "})] == [400, 400]
    run_out(Assignment.objects.get())
    expire_leases(rules_of(project))
    taken = take(bob)
    assert ask(ann, held).status_code == 409
    assert ask(bob, taken, "A\0B", step=None).json()["text"] == "A\0B"
    assert bob.post(f"{P}queue/next/")["PRM-No-Work"] == "capped"

    known(world, project, "test")
    configure(world, project, require_test=True)
    assert "qualifying test" in ask(ann, take(ann)).json()["detail"]


def test_an_answer_becomes_an_example_once_and_without_names(world):
    project = world.project(traces=1)
    publish(world.lead, project, "Be fair.")
    lead, ann = world.api(world.lead), world.api(world.labeler)
    asked = ask(ann, take(ann)).json()
    example = f"{P}questions/{asked['id']}/example/"
    assert lead.post(example).status_code == 409
    answer(lead, asked)
    assert [lead.post(example).json()["example_in"] for _ in range(2)] == [2, 2]
    text = current_guidelines(project).text
    assert text.startswith("Be fair.\n\n### Example\n\n```\nlook(")
    assert text.endswith("**Question:** Is this wrong?\n\n**Answer:** Yes.\n")
