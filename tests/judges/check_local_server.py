"""`make test-judge`: a judge on a real llama.cpp server. It checks the protocol, not the model."""

import os
import socket
import subprocess
import time
from contextlib import suppress
from types import SimpleNamespace

import httpx
import pytest

from annotations.models import Annotation
from judges.models import Reply
from tests.judges.lead import Lead
from tests.world import plain

CONTEXT, STARTUP_SECONDS = 2048, 120


@pytest.fixture
def llama(settings, monkeypatch, tmp_path):
    model = os.environ.get("PRM_TEST_GGUF") or pytest.fail("Set PRM_TEST_GGUF to a chat model.")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings.PRM_OUTBOUND_HOSTS, log = [f"127.0.0.1:{port}"], tmp_path / "server.log"
    options = f"--host 127.0.0.1 --port {port} --ctx-size {CONTEXT} --parallel 1 --threads 1"
    command = ["llama-server", "--model", model, *options.split()]
    with log.open("w") as out, subprocess.Popen(command, stdout=out, stderr=out) as server:
        try:
            _wait_for(server, f"http://127.0.0.1:{port}/health", log)
            yield SimpleNamespace(url=f"http://127.0.0.1:{port}/v1")
        finally:
            server.kill()


def _wait_for(server, url, log):
    deadline = time.monotonic() + STARTUP_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            if httpx.get(url).is_success:
                return
        time.sleep(0.5)
    pytest.fail(f"llama-server did not start:\n{log.read_text()}")


def test_a_real_server_answers_to_the_schema_and_its_refusal_leads_to_windows(world, llama):
    page = " ".join(f"Line {number} of the page." for number in range(60))
    long = plain("long") | {"steps": [{"action": "read()", "observation": page}] * 4}
    settings = {"reply_tokens": 400, "temperature": 0, "concurrency": 1}
    lead = Lead(world, llama, [plain("short", 2), long], "per_step", **settings)
    expected = lead.api.get(f"{lead.path}estimate/").json()["tokens"]
    result = lead.run()["result"]
    replies = list(Reply.objects.order_by("trace").values_list("status", "windows", "detail"))
    print(f"Expected {expected} tokens. {result} {replies}")
    assert [status for status, *_ in replies] == ["answered", "answered"]
    assert replies[0][1] == 1 and replies[1][1] > 1
    assert result["tokens"] > CONTEXT and result["estimated_tokens"] == 0
    labels = Annotation.objects.order_by("trace").values_list("current__labels", flat=True)
    assert [len(list(filter(None, row))) for row in labels] == [2, 4]
