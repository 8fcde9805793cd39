"""With `clients_see: released`, no route tells a client anything about other work."""

import io
import json
import re
import zipfile

from django.urls import reverse

from analytics.kinds import KINDS
from annotations.rules import rules_of
from annotations.search.index import reindex
from tests.access.test_every_url import TABLES, patterns
from tests.delivery.order import Order, P
from tests.world import first_error, plain

QUERIES = (
    "",
    "?search=Think&typed=batch:&batch=1&columns=batch&q=e",
    "?group=task&typed=meta.",
    "?typed=id:",
)
_CHANGING = re.compile(r'name="csrfmiddlewaretoken" value="\w+"|[A-Za-z0-9]{64}')


def text_of(response):
    content = b"".join(response.streaming_content) if response.streaming else response.content
    if content.startswith(b"PK"):
        archive = zipfile.ZipFile(io.BytesIO(content))
        content = b"".join(map(archive.read, archive.namelist()))
    return _CHANGING.sub("", content.decode())


def walk(order, ids):
    """The answer of each route that a client may read, for each object that it could name."""
    paths, pages, found = dict(patterns()), order.world.browser(order.world.client), {}
    routes = (route for table in TABLES.values() for route in table.items())
    names = [name for name, rule in routes if "client" in rule.methods.get("GET", ())]
    for name in (*names, "guidelines", "api-guidelines"):
        takes = set(re.findall(r"<(?:\w+:)?(\w+)>", paths[name]))
        if "token" in name:  # they show when they were last used
            continue
        kinds = [kind for kind in ids if kind in name] if "pk" in takes else []
        for pk in ids[kinds[0]] if kinds else [0]:
            known = {"org": "acme", "slug": "p", "pk": pk, "trace": order.pks[4], "kind": "compare"}
            known["name"] = "steps" if "dataset" in name else "annotations.jsonl"
            url = reverse(name, kwargs={arg: known.get(arg, 1) for arg in takes})
            searches = name.startswith("traces") or name in ("api-trace-counts", "api-tasks")
            for query in QUERIES if searches else [""]:
                response = (order.client if url.startswith("/api/") else pages).get(url + query)
                assert response.status_code < 500, url
                found[url + query] = (response.status_code, text_of(response))
    return found


def made_by(api, **options):
    export = {"format": "annotations", "options": options}
    return {
        "export": api.result(api.post(f"{P}exports/", export))["id"],
        "report": api.result(api.post(f"{P}reports/", {"kind": "delivery", "options": options}))[
            "report"
        ],
    }


def test_no_route_shows_unreleased_work_or_changes_with_it(world):
    order = Order(world, clients_see="everything")
    reindex(order.project, order.pks)
    older = [made_by(order.client), made_by(order.lead)]
    order.lead.post(f"{P}exports/", {"format": "annotations", "dataset": "steps"})
    assert "zebra-id" in order.client.get(f"{P}traces/").text
    assert order.client.get(f"{P}guidelines/").status_code == 403
    order.lead.send("PATCH", P, {"clients_see": "released"})
    order.do(order.lead, "release")
    hidden = [*older, made_by(order.lead), made_by(order.lead, batch=order.other.pk)]
    shown = [made_by(order.client), made_by(order.lead, batch=order.batch.pk)]
    ids = {kind: [made[kind] for made in (hidden[0], *shown)] for kind in ("report", "export")}
    ids["job"] = [*older[0].values(), *shown[0].values()]
    ids |= dict.fromkeys(
        ["deliver", "batch", "release", "finding"], [order.batch.pk, order.other.pk]
    )
    ids |= dict.fromkeys(["trace", "task"], [order.pks[0], order.pks[4]])

    before = walk(order, ids)
    assert [url for url, (_status, text) in before.items() if "zebra" in text] == []
    for kind in ("export", "report"):
        listed = order.client.get(f"{P}{kind}s/").json()["results"]
        assert {row["id"] for row in listed} == {made[kind] for made in shown}
    jobs = order.client.get("jobs/").json()["results"]
    assert {job["id"] for job in jobs} == set(shown[0].values())
    for path in (f"traces/{order.pks[0]}/", "guidelines/", f"exports/{shown[1]['export']}/"):
        assert before[order.client.url(P + path)][0] == 200
    assert "lead@" not in before["/o/acme/p/p/quality/guidelines/"][1]

    assert world.browser(world.lead).get("/o/acme/p/p/exports/").text.count("Leads only") == 5

    # Counts name nothing, so they are caught by changing what they must not count.
    world.add(order.project, [plain("zebra-new")])
    world.label(order.project, world.labeler, first_error(0))
    world.take(order.project, world.labeler)
    order.lead.post(f"{P}batches/", {"name": "zebra too"})
    sample = {"tasks": 1, "search": "id:zebra-new"}  # drawing a trace changes its priority
    assert order.lead.post(f"{P}samples/", sample).status_code == 201
    made_by(order.lead)
    after = walk(order, ids)
    assert [url for url in before if before[url] != after[url]] == []


def test_what_a_client_starts_reads_only_released_work(order):
    client = order.client
    order.do(order.lead, "release")
    preview = client.post(f"{P}exports/preview/", {"format": "annotations"}).json()
    export = client.result(client.post(f"{P}exports/", {"format": "annotations"}))
    for stats in (preview["stats"], export["stats"]):
        assert (stats["exported"], any(stats["left_out"].values())) == (4, False)
    for kind in KINDS.keys() - {"best_of_n", "reward_model", "compare"}:
        report = client.result(client.post(f"{P}reports/", {"kind": kind}))
        assert "zebra" not in json.dumps(report)
        assert kind != "delivery" or report["status"] == {"final": 4}
    for route, body in (
        ("exports", {"format": "csv", "options": {"batch": order.other.pk}}),
        ("reports", {"kind": "errors", "options": {"batch": order.other.pk}}),
        ("reports", {"kind": "errors", "options": {"group_by": "zebra_key"}}),
    ):
        assert client.post(f"{P}{route}/", body).status_code == 400

    assert client.post(f"{P}reports/", {"kind": "compare"}).status_code == 409

    order.do(client, "reject", reason="No")
    assert client.get(f"{P}traces/").json()["results"] == []
    assert [b["state"] for b in client.get(f"{P}batches/").json()["results"]] == ["rejected"]
    since = {"format": "annotations", "options": {"since": export["id"]}}
    files = client.result(client.post(f"{P}exports/", since))["files"]
    [manifest] = (text_of(client.get(f["url"])) for f in files if f["name"] == "manifest.json")
    assert [row["trace_id"] for row in json.loads(manifest)["withdrawn"]] == [
        "t0",
        "t1",
        "t2",
        "t3",
    ]


def test_gold_that_becomes_work_does_not_join_a_release(order):
    def use_as(purpose):
        body = {"action": "purpose", "purpose": purpose, "traces": order.pks[:1]}
        assert order.lead.post(f"{P}traces/bulk/", body).json()["changed"]

    order.lead.post(f"{P}traces/{order.pks[0]}/adjudication/", {"annotations": first_error(0)})
    use_as("gold")
    order.do(order.lead, "release")
    use_as("work")
    assert order.client.get(f"{P}traces/{order.pks[0]}/").status_code == 404


def test_only_a_project_made_on_the_page_starts_with_released(world):
    form = {"name": "Page", "mode": "ternary", "overlap": 1}
    response = world.browser(world.lead).post(reverse("project-new", args=["acme"]), form)
    assert response.status_code == 302
    assert rules_of(world.lead.access.get().project).clients_see == "released"
    made = world.api(world.lead).post("projects/", {"slug": "a", "name": "A", "preset": "ternary"})
    assert made.json()["clients_see"] == "everything"
