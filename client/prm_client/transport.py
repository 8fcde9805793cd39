"""Requests that survive a restart of the server, a dropped connection and a rate limit."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar
from uuid import uuid4

import httpx
import msgspec
import tenacity

from prm_client.errors import ApiError, PrmError, Unavailable

T = TypeVar("T")
_PASSING = (408, 429, 500, 502, 503, 504)
_BACK_OFF = tenacity.wait_exponential(multiplier=0.5, max=30) + tenacity.wait_random(0, 0.5)
MAX_RETRY_AFTER = 300


def _pause(attempt: tenacity.RetryCallState) -> float:
    asked = getattr(attempt.outcome and attempt.outcome.exception(), "retry_after", None)
    return _BACK_OFF(attempt) if asked is None else min(asked, MAX_RETRY_AFTER)


class Transport:
    def __init__(self, http: httpx.Client, retries: int) -> None:
        self.http, self.retries = http, retries

    def retrying(self, attempt: Callable[[], T]) -> T:
        return tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(Unavailable),
            stop=tenacity.stop_after_attempt(self.retries + 1),
            wait=_pause,
            reraise=True,
        )(attempt)

    @contextmanager
    def open(self, method: str, path: str, **options: Any) -> Iterator[httpx.Response]:
        """One attempt, whose body is still to be read."""
        try:
            with self.http.stream(method, path, **options) as response:
                if not response.is_success:
                    response.read()
                    raise _refusal(response)
                yield response
        except httpx.RequestError as error:
            host = self.http.base_url.netloc.decode()
            raise Unavailable(f"No answer from {host}: {error or type(error).__name__}") from error

    def call(self, method: str, path: str, answer: type[T], **options: Any) -> T:
        # Every attempt has the same key, so that an answer lost on the way starts no second job.
        headers = {"Idempotency-Key": str(uuid4())} if method == "POST" else {}

        def attempt() -> bytes:
            with self.open(method, path, headers=headers, **options) as response:
                return response.read()

        try:
            return msgspec.json.decode(self.retrying(attempt), type=answer)
        except msgspec.DecodeError as error:
            raise PrmError(f"That is not an answer of PRM Platform's API: {error}") from None

    def deliver(self, path: str, json: bytes) -> None:
        """To a route that stores once what it gets twice."""

        def attempt() -> None:
            headers = {"Content-Type": "application/json"}
            with self.open("POST", path, content=json, headers=headers) as response:
                response.read()

        self.retrying(attempt)


class _Problem(msgspec.Struct):
    detail: str
    errors: dict[str, list[str]] = {}


def _refusal(response: httpx.Response) -> PrmError:
    try:
        problem = msgspec.json.decode(response.content, type=_Problem)
    except msgspec.DecodeError:
        moved = f" to {response.headers['Location']}" if response.has_redirect_location else ""
        problem = _Problem(f"{response.reason_phrase}{moved}.")
    status, wait = response.status_code, response.headers.get("Retry-After", "")
    first_still_runs = status == 409 and "Idempotency-Key" in problem.detail
    if status in _PASSING or first_still_runs:
        return Unavailable(
            f"{problem.detail} (HTTP {status})", int(wait) if wait.isdecimal() else None
        )
    return ApiError(status, problem.detail, problem.errors)
