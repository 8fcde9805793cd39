import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class Model(ThreadingHTTPServer):
    """An OpenAI-compatible server on loopback. A test replaces `respond`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests = []

    def respond(self, body):
        """A status, a JSON value or bytes, and headers; None drops the connection."""
        steps = self.steps_in(body)
        labels = ["correct"] * (len(steps) - 1) + ["incorrect"]
        return self.says(self.labels(*labels, first=steps.start))

    @staticmethod
    def steps_in(body):
        """The numbers of the steps that a request asks about."""
        first, last = re.search(r"(\d+) to (\d+)\.$", body["messages"][-1]["content"]).groups()
        return range(int(first), int(last) + 1)

    @staticmethod
    def labels(*labels, first=1):
        steps = {n: {"reason": f"Why {n}.", "label": x} for n, x in enumerate(labels, first)}
        return json.dumps({"steps": steps, "outcome": "failure"})

    @staticmethod
    def says(content, finish="stop", read=700, **more):
        choice = {"finish_reason": finish, "message": {"content": content, **more}}
        usage = {"prompt_tokens": read, "completion_tokens": 50}
        return 200, {"choices": [choice], "usage": usage}, {}

    def handle_error(self, request, client_address):
        """A client that hung up is part of some tests."""


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers, body))
        if answer := self.server.respond(body):
            status, value, headers = answer
            data = value if isinstance(value, bytes) else json.dumps(value).encode()
            self.send_response(status)
            for name, text in ({"Content-Length": len(data)} | headers).items():
                self.send_header(name, str(text))
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def new_model(monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setattr("judges.endpoint.FIRST_PAUSE", 0.001)
    servers = []

    def start():
        servers.append(Model())
        threading.Thread(target=servers[-1].serve_forever, args=[0.01], daemon=True).start()
        return servers[-1]

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def model(new_model, settings):
    """The one server that is on the operator's list."""
    server = new_model()
    settings.PRM_OUTBOUND_HOSTS = [f"127.0.0.1:{server.server_port}"]
    return server
