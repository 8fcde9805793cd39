"""Runs in Phoenix's environment and network namespace: starts it, sends it a file's spans, and
then times a search for each line of the standard input, until that ends."""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import count, islice
from pathlib import Path
from typing import Any

import httpx
import psutil
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from phoenix.client import Client
from phoenix.client.types.spans import SpanQuery

URL, PROJECT, TRACES_AT_ONCE, LONGEST_WAIT = "http://127.0.0.1:6006", "default", 100, 1800
web = httpx.Client(base_url=URL, timeout=900, trust_env=False)
numbers = count(1)


def wait(server: subprocess.Popen[bytes], done: Callable[[], bool]) -> None:
    deadline = time.monotonic() + LONGEST_WAIT
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(httpx.ConnectError):
            if done():
                return
        time.sleep(1)
    sys.exit("Phoenix ended, or took too long.")


def add_trace(spans: Any, texts: list[list[str]]) -> None:
    trace, root, now = next(numbers).to_bytes(16), b"", time.time_ns()
    for given, answered in texts:
        span = spans.add(trace_id=trace, span_id=next(numbers).to_bytes(8), parent_span_id=root)
        span.name, span.start_time_unix_nano, span.end_time_unix_nano = "step", now, now + 1000
        kind, root = "TOOL" if root else "AGENT", root or span.span_id
        values = {"openinference.span.kind": kind, "input.value": given, "output.value": answered}
        for key, text in values.items():
            span.attributes.add(key=key).value.string_value = text


def send(server: subprocess.Popen[bytes], lines: list[str]) -> int:
    request = ExportTraceServiceRequest()
    spans = request.resource_spans.add().scope_spans.add().spans
    for line in lines:
        add_trace(spans, json.loads(line)["spans"])

    def is_taken() -> bool:
        headers = {"Content-Type": "application/x-protobuf"}
        answer = web.post("/v1/traces", content=request.SerializeToString(), headers=headers)
        return answer.status_code != 503 and bool(answer.raise_for_status())  # 503: a full queue

    wait(server, is_taken)
    return len(spans)


def stored() -> int:
    query = {"query": "{ projects { edges { node { recordCount } } } }"}
    projects = web.post("/graphql", json=query).raise_for_status().json()["data"]["projects"]
    return sum(edge["node"]["recordCount"] for edge in projects["edges"])


def run(server: subprocess.Popen[bytes]) -> None:
    wait(server, lambda: web.get("/healthz").is_success)
    sent = 0
    with Path(sys.argv[1]).open(encoding="utf-8") as file:
        while lines := list(islice(file, TRACES_AT_ONCE)):
            sent += send(server, lines)
    wait(server, lambda: stored() >= sent)  # It answers before it stores.
    print("ready", flush=True)
    spans = Client(http_client=web).spans
    for word, limit in map(str.split, sys.stdin):
        query = SpanQuery().where(f"{word!r} in input.value or {word!r} in output.value")
        started = time.perf_counter()
        found = spans.get_spans_dataframe(
            query=query, limit=int(limit), project_name=PROJECT, timeout=900
        )
        ms = (time.perf_counter() - started) * 1000
        print(ms, found["context.trace_id"].nunique(), flush=True)


if Path("/proc/self/ns/net").readlink() == Path(sys.argv[2]):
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
