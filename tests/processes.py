"""The platform and its servers as real processes on loopback, for tests and the fault drill."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx
import psutil

CHECKOUT = Path(__file__).resolve().parents[1]
COMMAND = [sys.executable, "-m", "prmplatform"]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(check, what, seconds=90):
    """The first true value that `check` returns."""
    deadline = time.monotonic() + seconds
    while not (value := check()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {seconds} s for {what}")
        time.sleep(0.05)
    return value


def accepts(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def is_healthy(url):
    with suppress(httpx.TransportError):
        return httpx.get(f"{url}/healthz", trust_env=False, verify=False).status_code == 200
    return False


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def kill_family(parent):
    for process in [parent, *parent.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def clean_environment(**settings):
    """None of the caller's own settings, so that nothing reaches their database or broker."""
    theirs = r"PRM_.*|PG[A-Z]+|AWS_.*|DATABASE_URL|REDIS_URL|DJANGO_.*|PROMETHEUS_.*"
    kept = {name: value for name, value in os.environ.items() if not re.fullmatch(theirs, name)}
    return kept | {"PYTHONPATH": str(CHECKOUT), "NO_PROXY": "127.0.0.1,localhost"} | settings


class Process:
    """A program with its output in a file, which can be stopped and started again."""

    def __init__(self, arguments, log, env=None):
        self.arguments, self.log, self.env = arguments, Path(log), env
        self.popen = None

    def start(self):
        with self.log.open("ab") as log:
            self.popen = subprocess.Popen(
                self.arguments,
                env=self.env,
                cwd=self.log.parent,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        return self

    @property
    def output(self):
        return self.log.read_text(errors="replace")

    def wait_until(self, check):
        wait_for(lambda: self.popen.poll() is not None or check(), f"{self.log.stem} to start", 300)
        assert self.popen.poll() is None, self.output
        return self

    def family(self):
        """The process and all that it started."""
        parent = psutil.Process(self.popen.pid)
        return [parent, *parent.children(recursive=True)]

    def kill_family(self):
        kill_family(psutil.Process(self.popen.pid))
        self.popen.wait()

    def stop(self, number=signal.SIGTERM):
        """Returns the exit status."""
        if self.popen is None:
            return None
        self.popen.send_signal(number)
        try:
            return self.popen.wait(30)
        except subprocess.TimeoutExpired:
            self.kill_family()
            raise


class Redis(Process):
    def __init__(self, folder):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        options = ["--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        super().__init__(["redis-server", *options], folder / "redis.log")

    def start(self):
        return super().start().wait_until(lambda: accepts(self.port))


class Commands:
    """For a running platform that has `command`, `data_dir`, `env`, `folder` and `url`."""

    def run(self, *arguments, check=True):
        """Another `prmplatform` command, on the same data."""
        done = subprocess.run(
            [*self.command, *arguments, "--data-dir", self.data_dir],
            env=self.env,
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=180,
        )
        assert done.returncode == 0 or not check, done.stderr
        return done

    def add_users(self, *emails, org, role, password=None):
        """Their API tokens."""
        options = ["--org", org, "--role", role, *(["--password", password] if password else [])]
        lines = self.run("adduser", *emails, *options).stdout.splitlines()
        return [json.loads(line)["token"] for line in lines]

    def api(self, org, token):
        return Api(self.url, org, token)


class Server(Process, Commands):
    """`prmplatform serve` on a data folder of its own."""

    def __init__(self, folder, *options, command=COMMAND, **settings):
        folder.mkdir(parents=True, exist_ok=True)
        self.command, self.data_dir, port = command, folder / "data", free_port()
        self.folder, self.url = folder, f"http://127.0.0.1:{port}"
        arguments = [*command, "serve", "--data-dir", self.data_dir, "--port", str(port), *options]
        super().__init__(arguments, folder / "serve.log", clean_environment(**settings))

    def start(self):
        return super().start().wait_until(lambda: is_healthy(self.url))


class Api(httpx.Client):
    """Requests with paths relative to one organization's REST base."""

    def __init__(self, url, org, token):
        super().__init__(
            base_url=f"{url}/api/v1/orgs/{org}/",
            headers={"Authorization": f"Bearer {token}"},
            timeout=60,
            trust_env=False,
            verify=False,  # There is no TLS, and loading the certificates takes long.
        )

    def finish(self, response, seconds=90):
        """Waits for the job that `response` started, and returns it."""
        assert response.status_code == 202, response.text

        def ended():
            job = self.get(f"jobs/{response.json()['id']}/").raise_for_status().json()
            return job if job["state"] not in ("queued", "running") else None

        return wait_for(ended, "a job", seconds)

    def result(self, response):
        job = self.finish(response)
        assert job["state"] == "succeeded", job
        return job["result"]

    def upload(self, project, records):
        content = "".join(json.dumps(record) + "\n" for record in records)
        return self.post(f"projects/{project}/imports/", files={"file": ("traces.jsonl", content)})

    def export(self, project, format="annotations"):
        return self.post(f"projects/{project}/exports/", json={"format": format})

    def label_next(self, project, first_error_step):
        work = self.post(f"projects/{project}/queue/next/").raise_for_status().json()
        answer = {"annotations": {"process_reward": {"first_error_step": first_error_step}}}
        path = f"projects/{project}/assignments/{work['id']}/submit/"
        self.post(path, json=answer).raise_for_status()

    def download(self, file):
        """An export's file from this server, whichever one built it."""
        return self.get(self.base_url.copy_with(raw_path=httpx.URL(file["url"]).raw_path))


def records(count, prefix="t"):
    """Small traces in the plain format."""
    steps = [
        {"thought": f"Think {n}.", "action": f"look({n})", "observation": "ok"} for n in range(3)
    ]
    return [
        {"id": f"{prefix}{n}", "task_description": f"Task {n}", "steps": steps}
        for n in range(count)
    ]
