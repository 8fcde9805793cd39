"""The OpenTelemetry SDK and the client's logger, against the real server and its worker."""

import json
import os
import subprocess
import sys
from pathlib import Path

from tests.live.spans import OTLP, request_of, spans_of
from tests.processes import CHECKOUT, wait_for

LOOP = """
from prm_client import Client
logger = Client().logger("p", interval=60)
for n in range(3):
    logger.log({"id": f"rollout-{n}", "task": "Count.", "steps": [{"action": f"say({n})"}]})
"""


def test_an_instrumented_agent_a_chunked_request_and_a_training_loop_all_arrive(server):
    (token,) = server.add_users("lead@live.test", org="live", role="lead")
    api = server.api("live", token)
    project = {"slug": "p", "name": "P", "preset": "first_error", "otlp_idle_seconds": 1}
    api.post("projects/", json=project).raise_for_status()
    made = api.post("projects/p/send-tokens/", json={}).json()
    env = os.environ | made["environment"] | {"NO_PROXY": "127.0.0.1", "OTEL_SERVICE_NAME": "dress"}
    env |= {"PRM_URL": server.url, "PRM_ORG": "live", "PRM_TOKEN": made["token"]}
    env["PYTHONPATH"] = str(CHECKOUT / "client")
    for program in ([Path(__file__).with_name("agent.py")], ["-c", LOOP]):
        done = subprocess.run([sys.executable, *program], env=env, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, "")
    chunks = iter([json.dumps(request_of(spans_of(1))).encode()])
    api.post(OTLP, content=chunks, headers={"Content-Type": "application/json"}).raise_for_status()

    wait_for(lambda: len(api.get("projects/p/traces/").json()["results"]) == 5, "five traces")
    (row,) = api.get("projects/p/traces/?search=meta.service:dress").json()["results"]
    first, second = api.get(f"projects/p/traces/{row['pk']}/").json()["steps"]
    assert row["task"] == "What should I wear in Oslo?"
    assert "weather" in json.dumps(first) and "4 degrees" in json.dumps(first)
    assert "Take a coat." in json.dumps(second)
