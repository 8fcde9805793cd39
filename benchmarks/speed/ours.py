"""PRM Platform as `prmplatform serve` starts it, used through its pages and REST routes."""

import json
import re
import secrets
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from typing import Any

import httpx
import psycopg

from benchmarks.speed.meter import Cost, measure
from benchmarks.speed.tool import Tool
from benchmarks.speed.work import Record, chat_records, write_lines
from prmplatform.embedded import postgres
from prmplatform.embedded.folder import DATABASE, DataFolder
from tests.processes import CHECKOUT, Server, wait_for

ORG, LONGEST_JOB = "bench", 3600
_ASSIGNMENT = re.compile(r"/o/[\w/-]+/assignments/\d+/")


def all_correct(steps: int) -> dict[str, Any]:
    details = {step: {"label": "correct"} for step in range(steps)}
    return {"process_reward": {"step_details": details}, "outcome": {"label": "success"}}


class Ours(Tool):
    org = ORG

    def start(self, labelers: int) -> None:
        self.server = Server(self.folder)
        self.callback(self.server.stop)
        self.pids.append(self.server.start().popen.pid)
        self._join(labelers)

    def neighbour(self) -> "Ours":
        """Another organization on the same server, with one labeler."""
        other = self.enter_context(Ours(self.folder / "neighbour", self.environments))
        other.server, other.pids, other.org = self.server, self.pids, "neighbour"
        other._join(1)
        return other

    def database(self) -> psycopg.Connection[Any]:
        return postgres.connect_as_admin(DataFolder(self.server.data_dir), DATABASE)

    def _join(self, labelers: int) -> None:
        self.url = self.server.url
        script = (
            f"from benchmarks.speed.accounts import *; print_accounts({self.org!r}, {labelers})"
        )
        made = subprocess.check_output(
            [sys.executable, CHECKOUT / "manage.py", "shell", "--no-imports", "--command", script],
            env=self.server.env | {"PRM_DATA_DIR": str(self.server.data_dir)},
        )
        self.lead, *self.labelers = json.loads(made)
        self.api = self.rest(self.lead)

    def rest(self, account: dict[str, Any]) -> Any:
        api = self.enter_context(self.server.api(self.org, account["token"]))
        api.timeout = httpx.Timeout(900)
        return api

    def browser(self, account: dict[str, Any]) -> httpx.Client:
        web, csrf = self.session(), secrets.token_hex(16)
        web.cookies.update(account["cookies"] | {"csrftoken": csrf})
        web.headers["X-CSRFToken"] = csrf
        return web

    def create(self, slug: str) -> None:
        """Make a project, which later calls then use."""
        self.slug = slug
        project = {"slug": slug, "name": slug, "preset": "ternary", "overlap": 2}
        members = [account["email"] for account in self.labelers]
        self.api.post("projects/", json=project | {"members": members}).raise_for_status()

    def fill(self, slug: str, records: Iterable[Record]) -> Cost:
        self.create(slug)
        return self.add(records)

    def add(self, records: Iterable[Record]) -> Cost:
        path = write_lines(self.folder / "traces.jsonl", records)
        with path.open("rb") as file, measure(self.pids) as cost:
            result = self.job("imports/", files={"file": file})
        path.unlink()
        assert result["created"] and not result["rejected"], result
        return cost

    def wait_for_index(self) -> Cost:
        """Traces can be labeled and exported at once, and become searchable in the background."""
        waiting = "SELECT 1 FROM annotations_indexbacklog LIMIT 1"
        with self.database() as db, measure(self.pids) as cost:
            wait_for(lambda: not db.execute(waiting).fetchone(), "the search index", LONGEST_JOB)
        return cost

    def skip_index(self) -> None:
        """Where building it would take many minutes, and be counted as something else's cost."""
        with self.database() as db:
            db.execute("DELETE FROM annotations_indexbacklog")

    def job(self, path: str, **request: Any) -> Any:
        return self.finish(self.post(path, **request))

    def post(self, path: str, **request: Any) -> Any:
        return self.api.post(f"projects/{self.slug}/{path}", **request).raise_for_status().json()

    def finish(self, job: dict[str, Any]) -> Any:
        """A long job is asked about less often, since the answers count towards its CPU time."""
        started = time.monotonic()
        while not job["finished_at"] and (waited := time.monotonic() - started) < LONGEST_JOB:
            time.sleep(max(0.1, waited / 50))
            job = self.api.get(job["url"]).raise_for_status().json()
        assert job["state"] == "succeeded", job
        return job["result"]

    def import_traces(self, count: int) -> Cost:
        return self.fill(f"traces-{count}", chat_records(count))

    def export(self) -> Cost:
        with measure(self.pids) as cost:
            for file in self.job("exports/", json={"format": "annotations"})["files"]:
                with self.api.stream("GET", file["url"]) as download:
                    for _ in download.raise_for_status().iter_raw():
                        pass
        return cost

    def page(self, path: str = "") -> str:
        return f"/o/{self.org}/p/{self.slug}/{path}"

    def labeler(self, number: int) -> Callable[[], object]:
        web = self.browser(self.labelers[number])
        shown = web.get(self.page("label/")).raise_for_status().text

        def submit() -> None:
            nonlocal shown
            work = _ASSIGNMENT.search(shown)
            if not work:
                raise LookupError("The page shows no trace")
            answers = all_correct(shown.count('<article class="step"'))
            answer = web.post(
                f"{work[0]}submit/",
                data={"annotations": json.dumps(answers), "active_seconds": 1},
                headers={"HX-Request": "true"},
            )
            shown = answer.raise_for_status().text

        return submit
