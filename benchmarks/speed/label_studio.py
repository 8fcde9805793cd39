"""Label Studio on Postgres, on its development server or behind gunicorn."""

import json
import os
import secrets
import shutil
import signal
import subprocess
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx

from benchmarks.speed.meter import Cost, drive, measure
from benchmarks.speed.tool import Tool
from benchmarks.speed.work import step_records
from tests.processes import Process, accepts, clean_environment, free_port, wait_for

NO_OUTSIDE_CALLS = {
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
    "COLLECT_ANALYTICS": "false",
    "LATEST_VERSION_CHECK": "false",
    "FEATURE_FLAGS_OFFLINE": "true",
}
REQUIREMENTS = ("label-studio==1.23.2", "gunicorn")
LAYOUT = """<View><Text name="task" value="$task_description"/>
<Repeater on="$steps" indexFlag="{{idx}}">
  <Text name="action_{{idx}}" value="$steps[{{idx}}].action"/>
  <Text name="result_{{idx}}" value="$steps[{{idx}}].observation"/>
  <Choices name="label_{{idx}}" toName="action_{{idx}}">
    <Choice value="correct"/><Choice value="neutral"/><Choice value="incorrect"/>
  </Choices>
</Repeater></View>"""


def _package(programs: Path) -> Path:
    return next(programs.parent.glob("lib/*/site-packages/label_studio"))


class LabelStudio(Tool):
    def _start_postgres(self) -> str:
        """The system's own, since Label Studio needs pg_trgm, which the embedded build lacks."""
        programs = Path(subprocess.check_output(["pg_config", "--bindir"], text=True).strip())
        cluster = self.enter_context(TemporaryDirectory())
        run: dict[str, Any] = {
            "cwd": "/",
            "stdout": subprocess.DEVNULL,
            "stderr": subprocess.DEVNULL,
        }
        if os.geteuid() == 0:
            shutil.chown(cluster, "nobody")
            run["user"] = "nobody"
        initdb = [programs / "initdb", "-D", cluster, "-U", "postgres", "-E", "UTF8", "--no-locale"]
        subprocess.run(initdb, check=True, **run)
        options = ["-D", cluster, "-k", cluster, "-c", "listen_addresses="]
        server = self.enter_context(subprocess.Popen([programs / "postgres", *options], **run))
        self.callback(server.send_signal, signal.SIGINT)
        self.pids.append(server.pid)
        ready = [programs / "pg_isready", "--quiet", "--host", cluster]
        wait_for(lambda: not subprocess.run(ready, check=False).returncode, "Postgres")
        return cluster

    def _command(self, programs: Path, port: int) -> list[Any]:
        address = ["--internal-host", "127.0.0.1", "-p", str(port)]
        return [programs / "label-studio", "start", "--no-browser", *address]

    def _migrate(self, programs: Path, sockets: str, env: dict[str, str]) -> None:
        """Its migrations take a minute, so their result is kept beside the program."""
        kept, database = programs.parent / "migrated.sql", ["-h", sockets, "-U", "postgres"]
        quietly: dict[str, Any] = {"env": env, "check": True, "stdout": subprocess.DEVNULL}
        if kept.exists():
            subprocess.run(["psql", *database, "-v", "ON_ERROR_STOP=1", "-f", kept], **quietly)
        else:
            subprocess.run(
                [programs / "python", _package(programs) / "manage.py", "migrate"], **quietly
            )
            kept.write_bytes(subprocess.check_output(["pg_dump", *database], env=env))

    def _start(self) -> None:
        programs = self.install("label-studio", *REQUIREMENTS, program="gunicorn")
        sockets, port = self._start_postgres(), free_port()
        settings = NO_OUTSIDE_CALLS | {
            "PYTHONPATH": "",
            "DEBUG": "false",
            "SECRET_KEY": secrets.token_hex(32),
            "DJANGO_DB": "postgresql",
            "POSTGRE_HOST": sockets,
            "POSTGRE_USER": "postgres",
            "POSTGRE_NAME": "postgres",
            "LABEL_STUDIO_BASE_DATA_DIR": str(self.folder / "data"),
        }
        env = clean_environment(**settings)
        self._migrate(programs, sockets, env)
        server = Process(
            self._command(programs, port), self.folder / "label-studio.log", env
        ).start()
        self.pids.append(server.popen.pid)
        self.callback(server.stop)
        wait_for(lambda: accepts(port) or server.popen.poll() is not None, "Label Studio", 600)
        self.url = f"http://127.0.0.1:{port}"

    def _sign_up(self, name: str) -> httpx.Client:
        web = self.session()
        web.get("/user/signup/")
        account = {"email": f"{name}@example.com", "password": secrets.token_hex(8)}
        form = account | {"csrfmiddlewaretoken": web.cookies["csrftoken"], "how_find_us": "Search"}
        web.post("/user/signup/", data=form)
        return web

    def import_traces(self, count: int) -> Cost:
        self._start()
        self.lead = self._sign_up("lead")
        settings = {"title": "Benchmark", "label_config": LAYOUT, "maximum_annotations": 2}
        self.project = (
            self.lead.post("/api/projects", json=settings).raise_for_status().json()["id"]
        )
        # No process may still be loading its code when the clock starts.
        drive([lambda: self.lead.get("/api/projects").raise_for_status()] * 8, 3)
        body = json.dumps([{"data": record} for record in step_records(count)]).encode()
        path, headers = f"/api/projects/{self.project}/import", {"Content-Type": "application/json"}
        with measure(self.pids) as cost:
            stored = self.lead.post(path, content=body, headers=headers).raise_for_status()
        assert stored.json()["task_count"] == count
        return cost

    def labeler(self, number: int) -> Callable[[], object]:
        web = self._sign_up(f"labeler{number}")

        def fetch() -> Any:
            query = {"id": "next_task", "project": self.project}
            return web.post("/api/dm/actions", params=query, json={}).raise_for_status().json()

        task = fetch()

        def label() -> None:
            nonlocal task
            choice = {"type": "choices", "value": {"choices": ["correct"]}}
            result = [
                choice | {"from_name": f"label_{index}", "to_name": f"action_{index}"}
                for index in range(len(task["data"]["steps"]))
            ]
            path = f"/api/tasks/{task['id']}/annotations"
            web.post(path, json={"result": result}).raise_for_status()
            task = fetch()

        return label

    def export(self) -> Cost:
        query = {"exportType": "JSON", "download_all_tasks": "true"}
        with measure(self.pids) as cost:
            self.lead.get(f"/api/projects/{self.project}/export", params=query).raise_for_status()
        return cost


class LabelStudioInProduction(LabelStudio):
    """Four processes, as in its own container image."""

    def _command(self, programs: Path, port: int) -> list[Any]:
        return [
            *(programs / "gunicorn", "core.wsgi:application", "--pythonpath", _package(programs)),
            *("--env", "DJANGO_SETTINGS_MODULE=core.settings.label_studio"),
            *("--bind", f"127.0.0.1:{port}", "--workers", "4", "--timeout", "900"),
            "--no-control-socket",
        ]
