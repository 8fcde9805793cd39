"""Runs in Phoenix's environment and network namespace: starts it, sends it a folder's requests, and
then times a search for each line of the standard input, until that ends."""

import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import httpx
import psutil
from phoenix.client import Client
from phoenix.client.types.spans import SpanQuery

URL, PROJECT, LONGEST_WAIT = "http://127.0.0.1:6006", "default", 1800
web = httpx.Client(base_url=URL, timeout=900, trust_env=False)


def wait(server: subprocess.Popen[bytes], done: Callable[[], bool]) -> None:
    deadline = time.monotonic() + LONGEST_WAIT
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(httpx.ConnectError):
            if done():
                return
        time.sleep(1)
    sys.exit("Phoenix ended, or took too long.")


def send(server: subprocess.Popen[bytes], request: bytes) -> None:
    def is_taken() -> bool:
        headers = {"Content-Type": "application/x-protobuf"}
        answer = web.post("/v1/traces", content=request, headers=headers)
        return answer.status_code != 503 and bool(answer.raise_for_status())  # 503: a full queue

    wait(server, is_taken)


def stored() -> int:
    query = {"query": "{ projects { edges { node { recordCount } } } }"}
    projects = web.post("/graphql", json=query).raise_for_status().json()["data"]["projects"]
    return sum(edge["node"]["recordCount"] for edge in projects["edges"])


def run(server: subprocess.Popen[bytes]) -> None:
    wait(server, lambda: web.get("/healthz").is_success)
    started = time.perf_counter()
    for file in sorted(Path(sys.argv[1]).iterdir()):
        send(server, file.read_bytes())
    wait(server, lambda: stored() >= int(sys.argv[2]))  # It answers before it stores.
    print(time.perf_counter() - started, flush=True)
    spans = Client(http_client=web).spans
    for word, limit in map(str.split, sys.stdin):
        query = SpanQuery().where(f"{word!r} in input.value or {word!r} in output.value")
        started = time.perf_counter()
        found = spans.get_spans_dataframe(
            query=query, limit=int(limit), project_name=PROJECT, timeout=900
        )
        ms = (time.perf_counter() - started) * 1000
        print(ms, found["context.trace_id"].nunique(), flush=True)


if Path("/proc/self/ns/net").readlink() == Path(sys.argv[3]):
    sys.exit("Phoenix must run in a network namespace of its own.")
with Path("phoenix.log").open("wb") as log:
    command = [str(Path(sys.executable).with_name("phoenix")), "serve"]
    started_server = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
try:
    run(started_server)
finally:
    with suppress(psutil.NoSuchProcess):
        for process in psutil.Process(started_server.pid).children(recursive=True):
            process.kill()
    started_server.kill()
    started_server.wait()
