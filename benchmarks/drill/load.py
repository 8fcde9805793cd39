"""Simulated labelers and a simulated pipeline, which retry as real clients do."""

import hashlib
import itertools
import pydoc_data.topics
import random
import threading
import time
from dataclasses import dataclass, field
from typing import Any

import httpx

from tests.live.spans import request_of, spans_of
from tests.processes import Api, records

ORG = "drill"
LABELED, IMPORTED, LIVE = "labeled", "imported", "live"
IMPORT_SIZE, SPAN_STEPS = 2000, 3
PAUSE_SECONDS = 0.5
_MANUAL = "\n".join(pydoc_data.topics.topics.values())


def long_record(id: str, steps: int) -> dict[str, Any]:
    """Each step's result is 8 KB of Python's own manual."""
    starts = random.Random(id).choices(range(len(_MANUAL) - 8000), k=steps)
    made = [
        {
            "thought": f"Read on at {at}.",
            "action": f"read({at})",
            "observation": _MANUAL[at : at + 8000],
        }
        for at in starts
    ]
    return {"id": id, "task_description": f"Task {id}", "steps": made}


def mixed_records(count: int, prefix: str, every: int = 1000) -> list[dict[str, Any]]:
    """Short traces, among which one in `every` has 300 steps."""
    return [
        record if number % every else long_record(record["id"], 300)
        for number, record in enumerate(records(count, prefix))
    ]


@dataclass
class Witness:
    """What the clients were told."""

    labels: dict[tuple[str, str], int] = field(default_factory=dict)  # (e-mail, trace): step
    label_times: list[float] = field(default_factory=list)
    jobs: set[int] = field(default_factory=set)
    spans: set[tuple[str, str]] = field(default_factory=set)  # (trace id, span id)
    whole_downloads: int = 0
    surprises: list[str] = field(default_factory=list)


class Load:
    def __init__(self, urls: list[str], deadline: float) -> None:
        self.urls, self.deadline = urls, deadline
        self.witness = Witness()
        self.faults_over = threading.Event()
        self.abandoned = threading.Event()

    def _goes_on(self) -> bool:
        return not self.abandoned.is_set() and time.monotonic() < self.deadline

    def _post(
        self, apis: list[Api], path: str, body: Any = None, slug: str = LABELED
    ) -> httpx.Response:
        """Repeat until a server gives a definite answer."""
        while self._goes_on():
            try:
                response = random.choice(apis).post(f"projects/{slug}/{path}", json=body)
                if response.status_code < 500 and response.status_code != 429:
                    return response.raise_for_status()
            except httpx.TransportError:
                pass
            time.sleep(0.2)
        raise TimeoutError("The drill ran out of time.")

    def label(self, email: str, token: str) -> None:
        """Work until the queue is empty: at a steady pace during the faults, then flat out."""
        apis = [Api(url, ORG, token) for url in self.urls]
        choices = random.Random(email)
        while (offer := self._post(apis, "queue/next/")).status_code == 200:
            work, step = offer.json(), choices.randrange(3)
            answer = {"annotations": {"process_reward": {"first_error_step": step}}}
            self._post(apis, f"assignments/{work['id']}/submit/", answer)
            key = email, work["trace"]["id"]
            if key in self.witness.labels:
                self.witness.surprises.append(f"{key} was served again after it was acknowledged")
            self.witness.labels[key] = step
            self.witness.label_times.append(time.monotonic())
            self.faults_over.wait(PAUSE_SECONDS)

    def run_agent(self, token: str) -> None:
        """Send spans a few at a time and out of order, so that a fault cuts traces in two."""
        apis, choices = [Api(url, ORG, token) for url in self.urls], random.Random(0)
        for first in itertools.count(1, 4):
            spans = [span for n in range(first, first + 4) for span in spans_of(n, SPAN_STEPS)]
            choices.shuffle(spans)
            for start in range(0, len(spans), 2):
                sent = spans[start : start + 2]
                self._post(apis, "otlp/v1/traces", request_of(sent), LIVE)
                self.witness.spans.update((span["traceId"], span["spanId"]) for span in sent)
                self.faults_over.wait(0.2)
            if self.faults_over.is_set():
                return

    def run_pipeline(self, token: str) -> None:
        """Keep starting imports and exports, and download what is finished."""
        apis = [Api(url, ORG, token) for url in self.urls]
        for turn in itertools.count():
            if self.faults_over.wait(1.5) or not self._goes_on():
                return
            api = random.choice(apis)
            try:
                if turn % 3 == 0:
                    started = api.upload(IMPORTED, mixed_records(IMPORT_SIZE, f"batch{turn}-"))
                else:
                    started = api.export(LABELED)
                if started.status_code == 202:
                    self.witness.jobs.add(started.json()["id"])
                listed = api.get("jobs/", params={"page_size": 6})
                for job in listed.json()["results"] if listed.status_code == 200 else []:
                    self.download(api, job)
            except httpx.TransportError:
                continue

    def download(self, api: Api, job: dict[str, Any]) -> bool:
        """Whether every file of the job arrived. An error is allowed; a wrong file is not."""
        arrived = True
        for file in job["result"]["files"] if job["kind"] == "export" and job["result"] else []:
            response = api.download(file)
            if response.status_code != 200:
                arrived = False
            elif hashlib.sha256(response.content).hexdigest() == file["sha256"]:
                self.witness.whole_downloads += 1
            else:
                self.witness.surprises.append(f"Job {job['id']} served a damaged {file['name']}")
        return arrived
