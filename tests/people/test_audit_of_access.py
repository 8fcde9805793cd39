"""Sign-ins and downloads in the audit log."""

from django.test import Client

from prmplatform.people.services.accounts import add_member
from tests.exports.helpers import pull
from tests.people.helpers import code_for, set_up_totp, sign_in


def entries(world, owner, action):
    found = world.api(owner).get("audit/", {"action": action}).json()["results"]
    return [(event["actor"], event["action"], event["details"]) for event in reversed(found)]


def test_sign_ins_are_logged_where_the_person_is_a_member(world):
    secret, client, lead = set_up_totp(world.lead), Client(), "lead@acme.test"
    add_member("labeler@acme.test", "other", "labeler")
    sign_in(client, "nobody@acme.test", "a wrong guess")
    sign_in(client, "LEAD@acme.test", "a wrong guess")
    sign_in(client, lead)
    for code in (code_for(secret, 100), code_for(secret)):
        client.post("/accounts/2fa/authenticate/", {"code": code})
    sign_in(Client(), "labeler@acme.test")
    ip = {"ip": "127.0.0.1"}
    in_both = ("labeler@acme.test", "sign_in.succeeded", ip | {"using": ["password"]})
    assert entries(world, world.owner, "sign_in") == [
        (lead, "sign_in.failed", ip | {"reason": "wrong password"}),
        (lead, "sign_in.failed", ip | {"reason": "wrong code"}),
        (lead, "sign_in.succeeded", ip | {"using": ["password", "second step"]}),
        in_both,
    ]
    assert entries(world, world.stranger, "sign_in") == [in_both]
    assert "wrong code" in world.browser(world.owner).get("/o/acme/audit/?action=sign_in").text


def test_every_file_that_is_handed_over_is_logged(world):
    world.project(traces=1)
    export = pull(world.api(world.lead), "annotations")
    before = len(entries(world, world.owner, "file.downloaded"))
    client, file = world.api(world.client), export.listed["manifest.json"]
    assert client.get(file["url"], headers={"Range": "bytes=0-9"}).status_code == 206
    assert client.get(file["url"], headers={"Range": "bytes=999999-"}).status_code == 416
    assert client.client.head(file["url"]).status_code == 200
    assert world.api(world.labeler).get(file["url"]).status_code == 403
    assert world.browser(world.lead).get("/o/acme/timesheet/?csv").status_code == 200
    part, sheet = entries(world, world.owner, "file.downloaded")[before:]
    assert (part[0], part[2]["file"], part[2]["token"]) == (
        "client@acme.test",
        file["name"],
        "test",
    )
    assert part[2]["range"] == f"bytes 0-9/{file['bytes']}"
    assert (sheet[0], sheet[2]["path"]) == ("lead@acme.test", "/o/acme/timesheet/")
