"""Webhooks, against a receiver on loopback."""

import re
import threading
from datetime import timedelta
from types import SimpleNamespace
from unittest import mock

import pytest
import standardwebhooks
from django.http import HttpResponse
from django.test import TestCase
from django.utils import timezone

from annotations.models import Batch, Trace
from jobs.webhooks import sending
from jobs.webhooks.models import Delivery, Webhook
from prmplatform import tasks
from tenants.models import AuditEvent
from tests.loopback import serving
from tests.world import first_error, plain


@pytest.fixture
def receiver(settings):
    """Answers with its `statuses` in turn, and then with 204."""
    state = SimpleNamespace(got=[], statuses=[])

    def view(request):
        state.got.append((request.body, dict(request.headers)))
        status = state.statuses.pop(0) if state.statuses else 204
        return HttpResponse(status=status, headers={"Location": "/elsewhere"})

    with serving(view) as state.url:
        settings.PRM_OUTBOUND_HOSTS = [state.url.removeprefix("http://")]
        yield state


def listen(api, receiver, **more):
    made = api.post("webhooks/", {"url": f"{receiver.url}/hook/s3cret", **more})
    assert made.status_code == 201, made.content
    return SimpleNamespace(path=f"webhooks/{made.json()['id']}/", secret=made.json()["secret"])


@pytest.fixture
def hook(api, receiver):
    return listen(api, receiver)


def verified(receiver, secret):
    return [standardwebhooks.Webhook(secret).verify(*message) for message in receiver.got]


def log(api, hook):
    return api.get(f"{hook.path}deliveries/").json()["results"]


def sweep():
    with TestCase.captureOnCommitCallbacks(execute=True):
        tasks.sweep()


def wait_until_due():
    Delivery.objects.exclude(next_attempt_at=None).update(next_attempt_at=timezone.now())
    sweep()


def test_all_four_events_arrive_signed(world, project, api, receiver, hook):
    api.result(api.post("projects/p/exports/", {"format": "annotations"}))
    api.result(api.post("projects/p/imports/", {"traces": [plain("new")]}))
    api.upload("projects/p/imports/", b"No traces in here.")
    batch = Batch.objects.create(project=project, name="Zürich")
    Trace.objects.filter(external_id="t0").update(batch=batch)
    sweep()
    world.label(project, world.labeler, first_error(0))
    sweep()
    sweep()

    messages = verified(receiver, hook.secret)

    events = ["export.ready", "import.finished", "job.failed", "batch.finished"]
    assert [message["type"] for message in messages] == events
    *jobs, last = [message["data"] for message in messages]
    about = {"id": batch.pk, "name": "Zürich", "traces": 1}
    assert last == {"org": "acme", "project": "p", "batch": about}
    states = [api.get(data["job"]["url"]).json()["state"] for data in jobs]
    assert states == ["succeeded", "succeeded", "failed"]
    assert [(row["payload"], row["state"]) for row in log(api, hook)] == [
        (message, "delivered") for message in reversed(messages)
    ]


def test_a_webhook_hears_only_its_events_project_and_organization(world, api, receiver):
    world.project(slug="q")
    hook = listen(api, receiver, project="p", events=["export.ready"])
    listen(world.api(world.stranger), receiver)
    api.post("projects/q/exports/", {"format": "csv"})
    api.post("projects/p/imports/", {"traces": [plain("new")]})
    api.post("projects/p/exports/", {"format": "csv"})
    (message,) = verified(receiver, hook.secret)
    assert (message["type"], message["data"]["project"]) == ("export.ready", "p")


def test_a_failed_delivery_is_retried_when_due_under_the_same_id(api, receiver, hook):
    receiver.statuses = [500, 429]
    api.post(f"{hook.path}test/")
    sweep()
    assert len(receiver.got) == 1
    for _ in range(3):
        wait_until_due()
    (row,) = log(api, hook)
    assert [attempt["status"] for attempt in row["attempts"]] == [500, 429, 204]
    assert (row["state"], row["next_attempt_at"]) == ("delivered", None)
    assert {headers["Webhook-Id"] for _, headers in receiver.got} == {row["message_id"]}
    assert len(verified(receiver, hook.secret)) == 3


def test_after_seven_attempts_it_waits_to_be_sent_again(api, receiver, hook):
    receiver.statuses = [503] * 7
    api.post(f"{hook.path}test/")
    for _ in range(8):
        wait_until_due()
    (row,) = log(api, hook)
    assert (row["state"], len(receiver.got)) == ("failed", 7)
    api.post(f"{hook.path}deliveries/{row['id']}/retry/")
    assert log(api, hook)[0]["state"] == "delivered"


def test_a_second_wake_up_sends_nothing(world, api, receiver, hook):
    pk = api.post(f"{hook.path}test/").json()["id"]
    sending.deliver(world.org.pk, pk)
    assert len(receiver.got) == 1


def test_a_redirect_is_not_followed(api, receiver, hook):
    receiver.statuses = [307]
    api.post(f"{hook.path}test/")
    assert len(receiver.got) == 1
    assert "Redirects are not followed" in log(api, hook)[0]["attempts"][0]["error"]


def test_a_receiver_that_is_gone_turns_the_webhook_off(api, receiver, hook):
    receiver.statuses = [410]
    api.post(f"{hook.path}test/")
    api.post("projects/p/exports/", {"format": "csv"})
    assert [row["state"] for row in log(api, hook)] == ["failed"]
    assert api.post(f"{hook.path}test/").status_code == 409


def test_a_receiver_that_never_answers_is_given_up_on(api, settings, monkeypatch):
    monkeypatch.setattr(sending, "TIMEOUT_SECONDS", 0.05)
    released = threading.Event()
    with serving(lambda request: released.wait(20) and HttpResponse()) as url:
        settings.PRM_OUTBOUND_HOSTS = [url.removeprefix("http://")]
        hook = listen(api, SimpleNamespace(url=url))
        api.post(f"{hook.path}test/")
        released.set()
    (row,) = log(api, hook)
    assert row["state"] == "pending"
    assert row["attempts"][0]["error"].startswith("No answer")


def test_the_allow_list_holds_when_saving_and_again_when_sending(api, receiver, hook, settings):
    settings.PRM_OUTBOUND_HOSTS = []
    for method, path in (("POST", "webhooks/"), ("PATCH", hook.path)):
        refused = api.send(method, path, {"url": receiver.url})
        assert "PRM_OUTBOUND_HOSTS" in refused.json()["errors"]["url"][0]
    api.post(f"{hook.path}test/")
    assert receiver.got == []
    assert "may not call" in log(api, hook)[0]["attempts"][0]["error"]


@pytest.mark.parametrize("form", ["{}", "ftp://{}", "http://name:word@{}", "http://{}99999"])
def test_an_address_that_is_not_plain_http_is_refused(api, receiver, form):
    url = form.format(receiver.url.removeprefix("http://"))
    assert list(api.post("webhooks/", {"url": url}).json()["errors"]) == ["url"]


def test_the_secret_is_shown_once_and_can_be_replaced(api, receiver, hook):
    kept = f"{list(Webhook.objects.values())} {api.get(hook.path).text}"
    assert hook.secret.removeprefix("whsec_") not in kept
    assert "s3cret" not in repr(list(AuditEvent.objects.values()))
    new = api.post(f"{hook.path}secret/").json()["secret"]
    api.post(f"{hook.path}test/")
    assert verified(receiver, new)[0]["type"] == "webhook.test"
    with pytest.raises(standardwebhooks.WebhookVerificationError):
        verified(receiver, hook.secret)


def test_a_lead_has_only_the_webhooks_of_their_projects(world, receiver, hook):
    lead, outsider = world.api(world.lead), world.api(world.outsider)
    assert lead.post("webhooks/", {"url": receiver.url}).status_code == 400
    assert outsider.post("webhooks/", {"url": receiver.url, "project": "p"}).status_code == 400
    own = listen(lead, receiver, project="p")
    assert lead.get(hook.path).status_code == outsider.get(own.path).status_code == 404


def test_the_log_keeps_thirty_days(api, hook):
    old, new = (api.post(f"{hook.path}test/").json()["id"] for _ in range(2))
    Delivery.objects.filter(pk=old).update(created_at=timezone.now() - timedelta(days=31))
    sweep()
    assert [row["id"] for row in log(api, hook)] == [new]


def test_a_lead_sets_one_up_on_the_page_and_reads_its_log(world, project, receiver):
    pages = world.browser(world.lead)
    form = {"url": receiver.url, "events": ["job.failed"], "project": project.pk}
    secret = re.search(r'whsec_[^"]+', pages.post("/o/acme/webhooks/", form, follow=True).text)[0]
    receiver.statuses = [500]
    shown = pages.post(f"/o/acme/webhooks/{Webhook.objects.get().pk}/test/", follow=True).text
    assert "The receiver answered 500." in shown
    assert "Next attempt" in shown
    assert len(verified(receiver, secret)) == 1


def test_the_log_refreshes_while_a_message_is_sent_again_and_shows_times(world, project, receiver):
    pages = world.browser(world.lead)
    form = {"url": receiver.url, "events": ["job.failed"], "project": project.pk}
    log = pages.post("/o/acme/webhooks/", form).url
    shown = pages.post(f"{log}test/", follow=True).text
    assert re.search(r"\d\d:\d\d:\d\d: Delivered", shown) and 'hx-select="#log"' not in shown
    with mock.patch("jobs.webhooks.services.wake"):
        again = pages.post(f"{log}deliveries/{Delivery.objects.get().pk}/retry/", follow=True)
    assert 'hx-select="#log"' in again.text
