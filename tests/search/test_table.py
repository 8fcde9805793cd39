from html import unescape

from annotations.search.summary import _rewards
from tests.search.helpers import chat, indexed, refusal
from tests.world import first_error

TABLE = "/o/acme/p/p/traces/"
PROMPT = "You are a careful agent. " * 20


def text_of(answer):
    assert answer.status_code == 200, answer.content
    return unescape(answer.text)


def project_of(world):
    look, rome = ("look", {}, "<b>refund</b> it"), f"{PROMPT}Fly to Rome"
    return indexed(
        world,
        traces=[
            chat("a", look, "Yes", task=rome, model="v 1", reward=1, info={"region": "eu"}),
            chat("b", look, "No", task=rome, model="v 1", reward=0),
            chat("c", "Hm", task=f"{PROMPT}Fly to Oslo", model="v2"),
        ],
    )


def test_the_table_shows_hits_chosen_columns_and_what_tells_tasks_apart(world):
    project_of(world)
    pages = world.browser(world.lead)
    rows = pages.get(TABLE).context["rows"]
    assert [row.task for row in rows] == ["…Rome", "…Rome", "…Oslo"]
    query = {"search": "refund", "order": "reward", "columns": "reward,meta.info.region"}
    answer = pages.get(TABLE, query)
    assert [(row.trace.external_id, row.cells[1][1]) for row in answer.context["rows"]] == [
        ("b", ""),
        ("a", "eu"),
    ]
    assert "&lt;b&gt;<mark>refund</mark>" in answer.text and '/?q=refund#step-1"' in answer.text
    assert "Did you mean" in text_of(pages.get(TABLE, {"search": "modle:v2"}))
    client = world.browser(world.client).get(TABLE, {"columns": "holder,priority,steps"})
    assert [header["column"].name for header in client.context["headers"]] == ["steps"]

    menus = pages.get(f"{TABLE}menus/", query | {"search": "refund reward:0"}).context["menus"]
    items = {key: [(value, n, on) for value, n, _, on in items] for key, items, _ in menus}
    assert (items["model"], items["reward"]) == ([('"v 1"', 1, False)], [("0", 1, True)])
    assert next(items for key, items, _ in menus if key == "reward")[0][2].startswith(
        "search=refund&"
    )
    for typed, line in (
        ("x -meta.info.r", "x -meta.info.region:"),
        ("model:v2,v", 'model:v2,"v 1" '),
    ):
        assert (
            pages.get(f"{TABLE}complete/", {"typed": typed}).json()["suggestions"][0]["line"]
            == line
        )


def test_counts_and_tasks_over_rest(world):
    project_of(world)
    api = world.api(world.client)
    counts = api.get("projects/p/traces/counts/", {"search": "fly"}).json()
    assert (counts["count"], counts["values"]["reward"]) == (3, {"0": 1, "1": 1, "none": 1})
    first = api.get("projects/p/tasks/", {"page_size": 1}).json()
    tasks = first["results"] + api.get(first["next"]).json()["results"]
    assert {(task["traces"], task["mean_reward"]) for task in tasks} == {(2, 0.5), (1, None)}
    assert _rewards(dict.fromkeys([*range(11), None], 2))[::3] == [("0..2", 6), ("9..10", 4)]


def test_a_tasks_page_shows_where_its_rollouts_part(world):
    project = project_of(world)
    world.label(project, world.labeler, first_error(1))
    pages, pk = world.browser(world.reviewer), world.trace(project, "b").pk
    assert f"/{pk - 1}/task/" in text_of(pages.get(TABLE, {"group": "task"}))
    answer = pages.get(f"{TABLE}{pk}/task/")
    assert "first differ at step 2" in text_of(answer)
    (_, (shared, _)), ((wrong, _), (unlabeled, _)) = (
        row["steps"] for row in answer.context["rows"]
    )
    assert (shared.same_as, wrong.label.polarity, unlabeled.label) == ("A", -1, None)
    # What a reviewer has labeled is hidden from them, as in the list.
    world.take(project, world.reviewer)
    assert [pages.get(f"{TABLE}{pk}/{page}/").status_code for page in ("task", "preview")] == [
        404
    ] * 2


def test_no_count_tells_a_reviewer_whether_they_were_given_gold(world):
    project_of(world)
    pages = world.browser(world.reviewer)
    answer = pages.get(f"{TABLE}menus/")
    assert {n for _, items, _ in answer.context["menus"] for _, n, _, _ in items} == {None}
    assert "3 traces" not in text_of(answer)
    assert "3 traces" in text_of(world.browser(world.client).get(f"{TABLE}menus/"))


def test_the_table_keeps_to_its_project(world):
    project_of(world)
    other = indexed(world, slug="q", traces=[chat("z", "Hm", task=f"{PROMPT}Fly to Rome", zone=1)])
    api, pages = world.api(world.lead), world.browser(world.lead)
    view = api.post("projects/q/views/", {"name": "Q", "filter": {"search": "hm"}}).json()
    assert "there is no" in refusal(api, "view:Q")
    assert api.send("DELETE", f"projects/p/views/{view['id']}/").status_code == 404
    assert api.get("projects/p/traces/counts/", {"search": "rome"}).json()["count"] == 2
    assert pages.get(f"{TABLE}complete/", {"typed": "meta.z"}).json()["suggestions"] == []
    updated = api.post("projects/p/trace-updates/", {"traces": [{"id": "z", "reward": 1}]})
    assert updated.json() == {"changed": 0, "unknown": ["z"]}
    pk = world.trace(other, "z").pk
    assert pages.get(f"{TABLE}{pk}/preview/").status_code == 404
    assert pages.get(f"/o/acme/p/q/traces/{pk}/task/").context["count"] == 1


def test_a_direction_override_is_shown_and_not_obeyed(world):
    indexed(world, traces=[chat("a", "pay \u202e the kiwi", task="the \u202e kiwi invoice")])
    for query in ({"search": "kiwi"}, {"group": "task"}):
        page = world.browser(world.lead).get(TABLE, query).text
        assert "⟨U+202E⟩" in page and "\u202e" not in page
