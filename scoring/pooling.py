"""Asking vLLM's `/pooling` for the scores of one trace. It touches no database."""

from collections.abc import Iterator, Sequence

import httpx
import msgspec
import tenacity
from django.conf import settings

from annotations.models import RewardModel
from tenants.fields import printable

BYTES_PER_TOKEN = 3  # on the careful side for English and code
_BUSY = (408, 429, 500, 502, 503, 504)
_SAME_FOR_EVERY_TRACE = (401, 402, 403, 404, 405)


class NoScores(Exception):
    def __init__(self, why: str, *, stops: bool = False) -> None:
        super().__init__(why)
        self.stops = stops  # no other trace would do better


class _Item(msgspec.Struct):
    data: list[float | list[float]]


class _Reply(msgspec.Struct):
    data: list[_Item]


def _cut(text: str, size: int) -> str:
    """Its middle goes: a step ends with what the agent did."""
    if len(data := text.encode()) <= size:
        return text
    half = max(size // 2 - 4, 1)
    return (data[:half] + b"\n...\n" + data[-half:]).decode(errors="ignore")


def parts(
    prompt: str, steps: Sequence[str], token: str, size: int | None
) -> Iterator[tuple[str, int]]:
    """Inputs of at most `size` bytes, each with the number of steps that it asks about.

    A part has the task, then the latest history without step tokens, then its own steps.
    """
    prompt, *texts = (_without(token, text) for text in (prompt, *steps))
    if size is None:
        yield prompt + "".join(f"{text}{token}\n" for text in texts), len(texts)
        return
    prompt, history = _cut(prompt, size // 4), ""
    part, used, asked = prompt, len(prompt.encode()), 0
    for text in (_cut(text, size // 2 - len(token.encode()) - 1) for text in texts):
        marked = f"{text}{token}\n"
        if asked and used + len(marked.encode()) > size:
            yield part, asked
            part, asked = prompt + history, 0
            used = len(part.encode())
        part, used, asked = part + marked, used + len(marked.encode()), asked + 1
        history = f"{history}{text}\n".encode()[-(size // 4) :].decode(errors="ignore")
    yield part, asked


def _without(token: str, text: str) -> str:
    """The token inside a trace would add a row to the reply."""
    return text.replace(token, f"{token[0]} {token[1:]}" if token[1:] else " ")


class PoolingEndpoint:
    def __init__(self, model: RewardModel, url: str, key: str) -> None:
        address = httpx.URL(url)
        root = address.path.rstrip("/").removesuffix("/pooling").removesuffix("/v1")
        self.model, self.url, self._key = model, address.copy_with(path=f"{root}/pooling"), key
        self.client = httpx.Client(
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=settings.PRM_JUDGE_TIMEOUT_SECONDS,
        )

    def scores(self, prompt: str, steps: Sequence[str]) -> list[float]:
        size = self.model.context_tokens and self.model.context_tokens * BYTES_PER_TOKEN
        inputs = parts(prompt, steps, self.model.step_token, size)
        return [score for text, count in inputs for score in self._ask(text, count)]

    def _ask(self, text: str, steps: int) -> list[float]:
        response = self._post({"model": self.model.model, "input": text, "task": "token_classify"})
        try:
            rows = msgspec.json.decode(response.content, type=_Reply).data[0].data
            # Of two probabilities, the second is that of a good step.
            scores = [row[-1] if isinstance(row, list) else row for row in rows]
        except (msgspec.DecodeError, IndexError):
            raise NoScores("The endpoint's answer is not a reply of /pooling.") from None
        if len(scores) != steps:
            raise NoScores(
                f"The endpoint gave {len(scores)} scores for {steps} steps."
                f" Check that the model's step token is {self.model.step_token}."
            )
        return scores

    def _post(self, body: dict[str, str]) -> httpx.Response:
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(httpx.NetworkError)
            | tenacity.retry_if_result(lambda response: response.status_code in _BUSY),
            stop=tenacity.stop_after_attempt(settings.PRM_JUDGE_RETRIES + 1),
            wait=tenacity.wait_random_exponential(max=30),
            retry_error_callback=lambda state: state.outcome and state.outcome.result(),
        )
        try:
            response = retrying(self.client.post, self.url, json=body)
        except httpx.TimeoutException:
            raise NoScores("The endpoint did not answer in time.") from None
        except httpx.HTTPError:
            raise NoScores("The endpoint could not be reached.", stops=True) from None
        if response.is_redirect:
            why = "The endpoint redirects, which is never followed. Give the final address."
            raise NoScores(why, stops=True)
        if not response.is_success:
            said = response.text.replace(self._key, "[key]") if self._key else response.text
            why = f"The endpoint answered {response.status_code}: {printable(said[:500])}"
            raise NoScores(why, stops=response.status_code in _SAME_FOR_EVERY_TRACE)
        return response
