"""Repeated parameters and unknown fields either count or are refused."""

from tests.world import plain


def test_a_repeated_filter_matches_any_of_its_values(world):
    world.project(traces=[plain(f"t{n}", agent_model=f"v{n}", a=n, b=n % 2) for n in range(4)])
    api = world.api(world.lead)

    def ids(query):
        return [row["id"] for row in api.get(f"projects/p/traces/?{query}").json()["results"]]

    assert ids("agent_model=v1&agent_model=v2") == ["t1", "t2"]
    assert ids("agent_model=v1&agent_model=v2&id=t2&id=t3") == ["t2"]
    assert ids("metadata=a=1&metadata=a=2&metadata=b=1") == ["t1"]
    assert api.get("projects/p/traces/?status=open&status=odd").status_code == 400
    assert api.get("projects/p/traces/?page_size=1&page_size=2").status_code == 400
    world.person("newcomer")
    events = world.api(world.owner).get("audit/?action=member&action=project").json()["results"]
    assert {event["action"].split(".")[0] for event in events} == {"member", "project"}


def test_an_unknown_field_is_refused_and_one_that_was_read_may_be_sent_back(world):
    world.project()
    api = world.api(world.owner)
    member = f"members/{world.labeler.pk}/"
    refused = api.send("PATCH", member, {"role": "lead", "active": False})
    assert (refused.status_code, list(refused.json()["errors"])) == (400, ["active"])
    read = api.send("PATCH", member).json()
    assert api.send("PATCH", member, read).json() == read and read["role"] == "labeler"
    for path in ("", "projects/p/", "projects/p/access/", "projects/p/quality/"):
        assert api.send("PATCH", path, api.get(path).json()).status_code == 200, path
        assert api.send("PATCH", path, {"colour": "red"}).status_code == 400, path
