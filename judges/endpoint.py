"""Sending one request to an OpenAI-compatible server. It touches no database."""

import os
import random
import re
from collections.abc import Mapping
from contextlib import suppress
from threading import Event
from typing import Any

import httpx
import openai
from django.conf import settings

from annotations.schemes import StepScheme
from judges.completions import SMALLEST_CONTEXT as SMALLEST_CONTEXT
from judges.completions import read_completion, read_error
from judges.models import JudgeRun
from judges.prompt import BYTES_PER_TOKEN as BYTES_PER_TOKEN
from judges.prompt import JudgeRequest as JudgeRequest
from judges.prompt import messages, reply_schema
from judges.providers import MAX_COMPLETION_TOKENS, MAX_TOKENS, PROVIDERS
from judges.replies import Judgement, ReplyStatus
from traceformats.trace import Trace

NO_KEY = "none"  # the SDK insists on one
FIRST_PAUSE, LONGEST_PAUSE = 1.0, 60.0  # seconds
_UNKNOWN_FIELD = re.compile(r"unsupported|not supported|unrecognized|unknown|extra_forbidden", re.I)


def _not_the_operators() -> dict[str, Any]:
    """The SDK would add these headers from the environment, which is no tenant's to read."""
    custom = os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()
    names = ["OpenAI-Organization", "OpenAI-Project", *(x.split(":")[0].strip() for x in custom)]
    return {name: openai.omit for name in names if name.lower() != "authorization"}


def _pause_asked_for(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            if (seconds := float(headers[name]) * unit) > 0:
                return seconds
    return None


class Endpoint:
    def __init__(self, run: JudgeRun, scheme: StepScheme, url: str, key: str) -> None:
        self.run, self.config, self.scheme, self._key = run, run.version.config, scheme, key
        self.provider = PROVIDERS[run.provider]
        self.limit_field = self.provider.limit_field
        self.stopped = Event()  # ends the pauses between attempts
        address, headers = httpx.URL(url), {"Authorization": f"Bearer {key or NO_KEY}"}
        if key and (run.provider == "azure" or "api-version" in address.params):
            headers["api-key"] = key
        base = str(address.copy_with(query=None, fragment=None))
        self.client = openai.OpenAI(
            base_url=base.rstrip("/").removesuffix("/chat/completions"),
            api_key=key or NO_KEY,
            default_headers=_not_the_operators() | headers,
            default_query=dict(address.params),
            max_retries=0,  # its retries would hide what they spend, and give up on a quota early
            timeout=settings.PRM_JUDGE_TIMEOUT_SECONDS,
            http_client=openai.DefaultHttpxClient(follow_redirects=False),
        )

    def question(self, trace: Trace) -> JudgeRequest:
        """The whole trace in one request. A run uses `Windows`, which also splits it."""
        sent = messages(self.run.prompt, self.config, self.scheme, trace)
        return JudgeRequest(sent, len(trace.steps))

    def too_long(self, question: JudgeRequest) -> Judgement | None:
        limit, needed = self.run.context_tokens, question.tokens + self.run.reply_tokens
        if limit is None or needed <= limit:
            return None
        text = f"With its reply it needs about {needed:,} tokens, and the context holds {limit:,}."
        return Judgement(ReplyStatus.TOO_LONG, text)

    def ask(self, question: JudgeRequest) -> Judgement:
        """The last attempt's reply, with the tokens of all attempts."""
        attempts: list[Judgement] = []
        retries, patience = settings.PRM_JUDGE_RETRIES, settings.PRM_JUDGE_RATE_LIMIT_SECONDS
        while True:
            found, pause = self._attempt(question)
            attempts.append(found)
            if not found.is_worth_retrying:
                break
            backoff = min(FIRST_PAUSE * 2 ** min(len(attempts) - 1, 10), LONGEST_PAUSE)
            pause = pause or backoff * random.uniform(0.75, 1)
            if found.code == 429:
                patience -= max(pause, FIRST_PAUSE)
            else:
                retries, pause = retries - 1, min(pause, LONGEST_PAUSE)
            if retries < 0 or patience < 0 or self.stopped.wait(pause):
                break
        for count in ("tokens", "input_tokens", "estimated_tokens"):
            setattr(found, count, sum(getattr(attempt, count) for attempt in attempts))
        return found

    def _attempt(self, question: JudgeRequest) -> tuple[Judgement, float | None]:
        """With the pause that the server asks for before the next."""
        run, limit_field = self.run, self.limit_field
        options = self._options(question)
        options[limit_field] = run.reply_tokens
        try:
            response = self.client.chat.completions.with_raw_response.create(**options)
        except openai.APIStatusError as error:
            body = self._without_key(error.response.text)
            refuses_field = limit_field in body and _UNKNOWN_FIELD.search(body)
            if refuses_field and limit_field == self.provider.limit_field:
                self.limit_field = ({MAX_TOKENS, MAX_COMPLETION_TOKENS} - {limit_field}).pop()
                return self._attempt(question)
            return read_error(error.status_code, body), _pause_asked_for(error.response.headers)
        except openai.APITimeoutError:
            found = Judgement(ReplyStatus.FAILED, "The endpoint did not answer in time.")
            # It has probably read the prompt, and charges for that.
            found.tokens = found.input_tokens = found.estimated_tokens = question.tokens
            return found, None
        except openai.APIConnectionError:
            return Judgement(ReplyStatus.FAILED, "The endpoint could not be reached."), None
        is_ollama = run.provider == "ollama"
        found = read_completion(response.text, question, self.scheme, run.context_tokens, is_ollama)
        found.detail = self._without_key(found.detail)
        return found, _pause_asked_for(response.headers)

    def _without_key(self, text: str) -> str:
        return text.replace(self._key, "[key]") if self._key else text

    def _options(self, question: JudgeRequest) -> dict[str, Any]:
        run = self.run
        options: dict[str, Any] = {"model": run.model, "messages": question.messages}
        if run.temperature is not None:
            options["temperature"] = run.temperature
        if run.structured:
            schema = reply_schema(
                self.config, self.scheme, question.steps, question.first, question.is_last
            )
            named = {"name": "step_labels", "strict": True, "schema": schema}
            options["response_format"] = {"type": "json_schema", "json_schema": named}
        return options | {"extra_body": self.provider.extra_body or None}
