import json
import threading
from datetime import timedelta
from io import BytesIO
from types import SimpleNamespace

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.handlers.wsgi import LimitedStream
from django.db import connection
from django.test import Client
from django.test.client import encode_multipart
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from jobs.models import Job
from tenants.models import RememberedAnswer, Team
from tenants.rest.idempotency import Fingerprint, forget_old_keys
from tests.effort import examples
from tests.world import plain

KEY = {"headers": {"Idempotency-Key": "one"}}
EXPORTS = "projects/p/exports/"


def upload(api, records, boundary):
    file = SimpleUploadedFile("a.jsonl", "\n".join(map(json.dumps, records)).encode())
    body = encode_multipart(boundary, {"file": file})
    kind = f"multipart/form-data; boundary={boundary}"
    return api.client.generic("POST", api.url("projects/p/imports/"), body, kind, **KEY)


def test_a_request_sent_again_gets_its_first_answer_and_does_nothing(api):
    first, again = (api.post(EXPORTS, {"format": "csv"}, **KEY) for _ in range(2))
    assert (first.status_code, again.status_code) == (202, 202)
    assert (again.json(), again["Location"]) == (first.json(), first["Location"])
    assert ("Idempotent-Replayed" in first, again["Idempotent-Replayed"]) == (False, "true")
    assert Job.objects.count() == 1


def test_without_a_key_each_request_counts(api):
    assert len({api.post(EXPORTS, {"format": "csv"}).json()["id"] for _ in range(2)}) == 2


def test_an_upload_is_the_same_under_a_new_boundary_but_not_with_other_content(api):
    records = [plain(f"r{n}", notes="x" * 70_000) for n in range(3)]
    first = upload(api, records, "first-boundary")
    assert api.result(first)["created"] == 3
    assert upload(api, records, "another").json() == first.json()
    assert upload(api, [*records[:2], plain("r9", notes="x" * 70_000)], "third").status_code == 422
    assert Job.objects.count() == 1


@pytest.mark.parametrize(("path", "body"), [(EXPORTS, "prm"), (f"{EXPORTS}preview/", "csv")])
def test_a_key_cannot_serve_another_request(api, path, body):
    api.post(EXPORTS, {"format": "csv"}, **KEY)
    refused = api.post(path, {"format": body}, **KEY)
    assert (refused.status_code, Job.objects.count()) == (422, 1)
    assert "different request" in refused.json()["detail"]


def test_a_refused_request_leaves_its_key_free(api):
    assert api.post(EXPORTS, {"format": "nope"}, **KEY).status_code == 400
    assert api.post(EXPORTS, {"format": "csv"}, **KEY).status_code == 202


def test_keys_are_each_persons_own(world, api):
    answers = [a.post(EXPORTS, {"format": "csv"}, **KEY) for a in (api, world.api(world.lead))]
    assert answers[0].json()["id"] != answers[1].json()["id"]


def test_a_replay_needs_the_right_to_make_the_request(world, api):
    assert api.post("teams/", {"name": "Day"}, **KEY).status_code == 201
    reader = world.api(world.owner, read_only=True)
    assert reader.post("teams/", {"name": "Day"}, **KEY).status_code == 403


def test_a_browsers_request_is_replayed_too(world, api):
    browser, url = world.browser(world.owner), api.url("teams/")
    answers = [browser.post(url, {"name": "Day"}, "application/json", **KEY) for _ in range(2)]
    assert [answer.status_code for answer in answers] == [201, 201]
    assert Team.objects.count() == 1


@pytest.mark.parametrize(
    ("path", "body", "field"),
    [
        ("tokens/", {"name": "ci"}, "token"),
        ("webhooks/", {"url": "http://127.0.0.1/hook"}, "secret"),
    ],
)
def test_a_secret_is_neither_stored_nor_replayed(api, settings, path, body, field):
    settings.PRM_OUTBOUND_HOSTS = ["127.0.0.1"]
    first, again = (api.post(path, body, **KEY).json() for _ in range(2))
    assert again == first | {field: None}
    assert first[field] not in str(RememberedAnswer.objects.values().get())


def test_an_invitations_link_is_not_stored(api):
    first = api.post("invitations/", {"role": "labeler", "emails": ["new@acme.test"]}, **KEY)
    assert first.status_code == 201, first.content
    assert "/join/" in first.text
    assert "/join/" not in str(RememberedAnswer.objects.values().get())


@pytest.mark.parametrize("key", ["k" * 256, "clé", "a\x00b"])
def test_a_key_that_cannot_be_kept_is_refused(api, key):
    refused = api.post("teams/", {"name": "Day"}, headers={"Idempotency-Key": key})
    assert (refused.status_code, list(refused.json()["errors"])) == (400, ["Idempotency-Key"])


@pytest.mark.parametrize(("hours", "status"), [(23, 422), (25, 201)])
def test_a_key_is_forgotten_after_a_day(api, hours, status):
    api.post("teams/", {"name": "Day"}, **KEY)
    RememberedAnswer.objects.update(created_at=timezone.now() - timedelta(hours=hours))
    forget_old_keys()
    assert api.post("teams/", {"name": "Night"}, **KEY).status_code == status


def test_requests_that_race_with_one_key_create_one_thing(live_world):
    with live_world.tenant():
        api = live_world.api(live_world.owner)
    start, answers = threading.Barrier(4), []

    def send():
        client = Client(headers={"Authorization": f"Bearer {api.token}", **KEY["headers"]})
        start.wait()
        answers.append(client.post(api.url("tokens/"), {"name": "raced"}, "application/json"))
        connection.close()

    threads = [threading.Thread(target=send) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(answers) == 4
    assert {answer.status_code for answer in answers} <= {201, 409}
    assert len({answer.json()["id"] for answer in answers if answer.status_code == 201}) == 1
    assert [token["name"] for token in api.get("tokens/").json()["results"]].count("raced") == 1


@examples(100)
@given(st.lists(st.binary(max_size=40), max_size=4), st.lists(st.integers(1, 30), max_size=20))
def test_a_fingerprint_depends_neither_on_the_boundary_nor_on_how_it_is_read(parts, sizes):
    def fingerprint(boundary, sizes):
        body = f"\r\n--{boundary}\r\n".encode().join(parts)
        request = SimpleNamespace(
            get_full_path=lambda: "/",
            content_params={"boundary": boundary},
            _stream=LimitedStream(BytesIO(body), len(body)),
        )
        hasher = Fingerprint(request)
        assert body.startswith(b"".join(request._stream.read(size) for size in sizes))
        return hasher.finish()

    assert fingerprint("one-boundary", sizes) == fingerprint("a-much-longer-boundary", [])
