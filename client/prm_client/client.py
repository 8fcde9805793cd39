import io
import json
import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote

import httpx
import msgspec

from prm_client.downloads import download
from prm_client.errors import JobFailed, PrmError, SettingError, Unavailable
from prm_client.logger import Logger
from prm_client.transport import Transport
from prm_client.types import Download, Export, Imported, Job, OnProgress, Page, Project, Updated

T = TypeVar("T")
File = str | os.PathLike[str]
RETRIES = 6
UPDATES_AT_ONCE = 500


def _setting(given: str | None, name: str) -> str:
    value = (given or os.environ.get(name, "")).strip()
    if not value:
        raise SettingError(f"Set {name}, or give it as `{name.removeprefix('PRM_').lower()}`.")
    if not (value.isascii() and value.isprintable()):
        raise SettingError(f"{name} holds characters that cannot be part of it.")
    return value


def _of(project: str, path: str = "") -> str:
    return f"projects/{quote(project, safe='')}/{path}"


class _Upload(io.BufferedReader):
    def __init__(self, path: File, progress: OnProgress) -> None:
        super().__init__(io.FileIO(os.fspath(path)))
        self.size, self.progress = Path(path).stat().st_size, progress

    def read(self, size: int | None = -1) -> bytes:
        self.progress("upload", self.tell() / (self.size or 1))
        return super().read(size)


class Client:
    """One organization's API. The defaults come from PRM_URL, PRM_ORG and PRM_TOKEN.

    Methods that start a job wait for it, for at most `wait` seconds if that is given.
    """

    def __init__(
        self,
        url: str | None = None,
        org: str | None = None,
        token: str | None = None,
        *,
        retries: int = RETRIES,
        wait: float | None = None,
        progress: OnProgress = lambda stage, share: None,
    ) -> None:
        url, org = _setting(url, "PRM_URL").rstrip("/"), quote(_setting(org, "PRM_ORG"), safe="")
        headers = {"Authorization": f"Bearer {_setting(token, 'PRM_TOKEN')}"}
        try:
            base = httpx.URL(f"{url}/api/v1/orgs/{org}/")
        except httpx.InvalidURL as error:
            raise SettingError(f"PRM_URL is no address: {error}") from None
        if base.scheme not in ("http", "https"):
            raise SettingError("PRM_URL must begin with http:// or https://.")
        self._transport = Transport(
            httpx.Client(base_url=base, headers=headers, timeout=120), retries
        )
        self._call, self._wait, self._progress = self._transport.call, wait, progress

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._transport.http.close()

    def projects(self) -> list[Project]:
        return list(self._pages("projects/", Project))

    def project(self, project: str) -> Project:
        return self._call("GET", _of(project), Project)

    def create_project(self, slug: str, name: str | None = None, **settings: Any) -> Project:
        """`settings` has `preset` or `config`, and may have `overlap` and `members`."""
        body = {"slug": slug, "name": name or slug, **settings}
        return self._call("POST", "projects/", Project, json=body)

    def traces(self, project: str, **filters: Any) -> Iterator[dict[str, Any]]:
        """Among the filters are `search`, one line as on the Traces page, and `order`."""
        return self._pages(_of(project, "traces/"), dict[str, Any], **filters)

    def wait_for_index(self, project: str) -> None:
        """Returns once a search for words covers every trace."""
        for _ in self._polls("Indexing"):
            index = self._call("GET", _of(project, "search-index/"), dict[str, int])
            self._progress("index", index["indexed"] / (index["total"] or 1))
            if index["indexed"] >= index["total"]:
                return

    def update_traces(self, project: str, changes: Iterable[Mapping[str, Any]]) -> Updated:
        """Each change has a trace's `id`, and its `reward`, `metadata` to merge, or both."""
        done, rest = Updated(0, []), iter(changes)
        while part := list(islice(rest, UPDATES_AT_ONCE)):
            new = self._call("POST", _of(project, "trace-updates/"), Updated, json={"traces": part})
            done = Updated(done.changed + new.changed, done.unknown + new.unknown)
        return done

    def push(
        self,
        project: str,
        traces: File | Iterable[Mapping[str, Any]],
        format: str | None = None,
        **options: Any,
    ) -> Imported:
        """Import a file, or records. Bad records do not raise: see `rejected` and `problems`."""
        path = _of(project, "imports/")
        if isinstance(traces, str | os.PathLike):
            fields = {"format": format or "", "options": json.dumps(options)}
            return self._upload(path, traces, fields)
        body = {"traces": list(traces), "format": format, "options": options}
        return self._run(path, Imported, json=body)

    def logger(
        self,
        project: str,
        *,
        interval: float = 1,
        max_bytes: int = 256_000_000,
        exit_timeout: float = 10,
    ) -> Logger:
        """Sends traces in the background every `interval` seconds. `max_bytes` may wait."""
        http, retries = self._transport.http, self._transport.retries

        def connect() -> Callable[[bytes], None]:
            """Its own connection, which outlasts this client and is not shared after a fork."""
            own = httpx.Client(base_url=http.base_url, headers=http.headers, timeout=60)
            return partial(Transport(own, retries).deliver, _of(project, "log/"))

        return Logger(connect, interval, max_bytes, exit_timeout)

    def push_labels(self, project: str, file: File, source: str = "", kind: str = "") -> Imported:
        """`kind` is human, model or reference. An `annotations` export names its own sources."""
        return self._upload(_of(project, "label-imports/"), file, {"source": source, "kind": kind})

    def score_inputs(self, project: str, search: str = "") -> Iterator[dict[str, Any]]:
        """Each trace's `id`, `prompt` and `completions`: the text that `trl_prm` trains on."""
        return self._pages(_of(project, "score-inputs/"), dict[str, Any], search=search)

    def push_scores(
        self,
        project: str,
        scores: File | Mapping[str, Iterable[float | None]],
        source: str,
        trained_on: int | None = None,
    ) -> Imported:
        """`scores` is a file, or has a number or None per step for each trace's id.

        `source` names the reward model, and `trained_on` is the id of its training export.
        """
        path = _of(project, "score-imports/")
        fields = {"source": source} | ({"trained_on": str(trained_on)} if trained_on else {})
        if not isinstance(scores, Mapping):
            return self._upload(path, scores, fields)
        lines = (
            {"id": id, "step_scores": [None if value is None else float(value) for value in values]}
            for id, values in scores.items()
        )
        content = msgspec.json.Encoder().encode_lines(lines)
        return self._run(path, Imported, data=fields, files={"file": ("scores.jsonl", content)})

    def label_next(self, project: str, source: str, **options: Any) -> dict[str, Any]:
        """Queue first what would teach the model most. It takes `count`, `reasons`, `search`."""
        path = _of(project, "reward-models/")
        for model in self._pages(path, dict[str, Any]):
            if model["name"] == source:
                return self._run(f"{path}{model['id']}/label-next/", dict[str, Any], json=options)
        raise SettingError(f"The project has no reward model named {source}.")

    def export_with(self, project: str, sha256: str) -> int | None:
        """The id of the latest export that has a file with this checksum."""
        exports = self._pages(_of(project, "exports/"), Export)
        return next((e.id for e in exports if any(f.sha256 == sha256 for f in e.files)), None)

    def pull(
        self,
        project: str,
        format: str,
        folder: File | None = None,
        *,
        dataset: str | None = None,
        **options: Any,
    ) -> Download:
        """Make an export and download its files, by default into PROJECT-FORMAT.

        With the name of a `dataset` it is that one's next version, and goes to PROJECT-DATASET.
        """
        body = {"format": format, "options": options} | ({"dataset": dataset} if dataset else {})
        export = self._run(_of(project, "exports/"), Export, json=body)
        # The changes alone must not take the place of the whole set.
        since = f"-since-{options['since']}" if options.get("since") else ""
        return self._save(project, export, Path(folder or f"{project}-{dataset or format}{since}"))

    def pull_dataset(
        self, project: str, name: str, folder: File | None = None, version: int | None = None
    ) -> Download:
        """Download a named dataset's latest version, by default into PROJECT-NAME."""
        path = _of(project, f"datasets/{quote(name, safe='')}/")
        query = {} if version is None else {"version": version}
        export = self._call("GET", path, Export, params=query)
        suffix = "" if version is None else f"-{version}"
        return self.download(project, export.id, folder or f"{project}-{name}{suffix}")

    def download(self, project: str, export_id: int, folder: File | None = None) -> Download:
        """Download an earlier export. One whose files have expired is rebuilt first."""
        path = _of(project, f"exports/{export_id}/")
        for _ in self._polls(f"Export {export_id}"):
            export = self._call("GET", path, Export)
            if export.state not in ("queued", "running"):
                break
        if not export.files:
            export = self._run(f"{path}rebuild/", Export)
        return self._save(project, export, Path(folder or f"{project}-{export_id}"))

    def report(self, project: str, kind: str, **options: Any) -> dict[str, Any]:
        body = {"kind": kind, "options": options}
        return self._run(_of(project, "reports/"), dict[str, Any], json=body)

    def job(self, id: int) -> Job:
        return self._call("GET", f"jobs/{id}/", Job)

    def cancel(self, id: int) -> Job:
        return self._call("POST", f"jobs/{id}/cancel/", Job)

    def wait(self, job: Job) -> Job:
        """Raises `JobFailed` unless it succeeds."""
        for _ in self._polls(f"Job {job.id}"):
            job = self.job(job.id)
            self._progress(job.kind, job.progress)
            if job.finished:
                break
        if job.state != "succeeded":
            raise JobFailed(job)
        return job

    def _polls(self, what: str) -> Iterator[None]:
        start = time.monotonic()
        while True:
            yield
            waited = time.monotonic() - start
            if self._wait is not None and waited >= self._wait:
                raise Unavailable(f"{what} goes on, but did not end within {self._wait:g} s.")
            time.sleep(min(0.1 + waited / 10, 2))

    def _run(self, path: str, result: type[T], **request: Any) -> T:
        job = self.wait(self._call("POST", path, Job, **request))
        try:
            return msgspec.convert(job.result, result)
        except msgspec.ValidationError as error:
            raise PrmError(
                f"Job {job.id} has a result that this client cannot read: {error}"
            ) from None

    def _upload(self, path: str, file: File, fields: dict[str, str]) -> Imported:
        with _Upload(file, self._progress) as content:
            return self._run(
                path, Imported, data=fields, files={"file": (Path(file).name, content)}
            )

    def _save(self, project: str, export: Export, folder: Path) -> Download:
        folder.mkdir(parents=True, exist_ok=True)
        # The manifest is last, so that a folder with a new one is complete.
        for file in export.files:
            path = _of(project, f"exports/{export.id}/files/{quote(file.name)}")
            download(self._transport, path, file, folder, self._progress)
        return Download(
            export.id,
            folder,
            export.files,
            export.stats or {},
            export.dataset,
            export.version,
            tuple(export.warnings),
        )

    def _pages(self, path: str, row: type[T], **query: Any) -> Iterator[T]:
        query = {"page_size": 1000, **query}
        while True:
            page = self._call("GET", path, Page[Any], params=query)
            yield from (msgspec.convert(result, row) for result in page.results)
            if not page.next:
                return
            # Only the cursor is taken, so that the token goes to no other address than ours.
            query["cursor"] = httpx.URL(page.next).params["cursor"]
