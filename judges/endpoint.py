"""Asking an OpenAI-compatible server about one trace. It touches no database."""

import json
import os
import re
from dataclasses import dataclass
from typing import Any

import openai
from django.conf import settings
from pydantic import BaseModel, Field

from annotations.schemes import StepScheme
from judges.models import JudgeRun
from judges.prompt import messages, reply_schema
from judges.replies import Judgement, ReplyStatus, read_reply, storable
from traceformats.trace import Trace

BYTES_PER_TOKEN = 3  # on the careful side for English and code
SMALLEST_CONTEXT = 1000
NO_KEY = "none"  # the SDK insists on one
_TOO_LONG = re.compile(
    r"context[ _](length|size|window)|maximum (model )?length|max_model_len|too long", re.I
)
_SAME_FOR_EVERY_TRACE = (401, 402, 403, 404, 405)


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: int | None = Field(None, ge=0, lt=2**31)
    completion_tokens: int | None = Field(None, ge=0, lt=2**31)


class _Completion(BaseModel):
    """The SDK checks nothing of what a server sends, and its own types ask for too much."""

    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None


@dataclass
class JudgeRequest:
    messages: list[dict[str, str]]
    steps: int

    @property
    def tokens(self) -> int:
        """An estimate: every model counts in its own way."""
        return sum(len(m["content"].encode()) for m in self.messages) // BYTES_PER_TOKEN

    @property
    def words(self) -> int:
        return sum(len(message["content"].split()) for message in self.messages)


def _not_the_operators() -> dict[str, Any]:
    """The SDK would add these headers from the environment, which is no tenant's to read."""
    custom = os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()
    names = ["OpenAI-Organization", "OpenAI-Project", *(x.split(":")[0].strip() for x in custom)]
    return {name: openai.omit for name in names if name.lower() != "authorization"}


class Endpoint:
    def __init__(self, run: JudgeRun, scheme: StepScheme, url: str, key: str) -> None:
        self.run, self.config, self.scheme, self._key = run, run.version.config, scheme, key
        self.client = openai.OpenAI(
            base_url=url,
            api_key=key or NO_KEY,
            default_headers=_not_the_operators() | {"Authorization": f"Bearer {key or NO_KEY}"},
            max_retries=settings.PRM_JUDGE_RETRIES,
            timeout=settings.PRM_JUDGE_TIMEOUT_SECONDS,
            http_client=openai.DefaultHttpxClient(follow_redirects=False),
        )

    def question(self, trace: Trace) -> JudgeRequest:
        return JudgeRequest(
            messages(self.run.prompt, self.config, self.scheme, trace), len(trace.steps)
        )

    def too_long(self, question: JudgeRequest) -> Judgement | None:
        limit, needed = self.run.context_tokens, question.tokens + self.run.reply_tokens
        if limit is None or needed <= limit:
            return None
        text = f"With its reply it needs about {needed:,} tokens, and the context holds {limit:,}."
        return Judgement(ReplyStatus.TOO_LONG, text)

    def ask(self, question: JudgeRequest) -> Judgement:
        run = self.run
        options: dict[str, Any] = {"model": run.model, "messages": question.messages}
        options["max_completion_tokens"] = run.reply_tokens
        if run.temperature is not None:
            options["temperature"] = run.temperature
        if run.structured:
            schema = reply_schema(self.config, self.scheme, question.steps)
            named = {"name": "step_labels", "strict": True, "schema": schema}
            options["response_format"] = {"type": "json_schema", "json_schema": named}
        try:
            body = self.client.chat.completions.with_raw_response.create(**options).text
        except openai.APIStatusError as error:
            return self._rejected(error.status_code, error.response.text)
        except openai.APITimeoutError:
            return Judgement(ReplyStatus.FAILED, "The endpoint did not answer in time.")
        except openai.APIConnectionError:
            return Judgement(ReplyStatus.FAILED, "The endpoint could not be reached.")
        try:
            # Pydantic's own parser would refuse a reply that ends in half an emoji.
            completion = _Completion.model_validate(json.loads(body))
        except (ValueError, RecursionError):
            return Judgement(ReplyStatus.FAILED, "The endpoint's answer is not a chat completion.")
        return self._read(question, completion)

    def _rejected(self, code: int, body: str) -> Judgement:
        if code < 400:
            text = "The endpoint redirects, which is never followed. Give the final address."
            return Judgement(ReplyStatus.FAILED, text, fatal=True)
        said = storable(body.replace(self._key, "[key]") if self._key else body, 500)
        text = f"The endpoint answered {code}: {said}"
        if code == 413 or (code in (400, 422, 500) and _TOO_LONG.search(body)):
            return Judgement(ReplyStatus.TOO_LONG, text)
        if code == 400 and "content_filter" in body:
            return Judgement(ReplyStatus.REFUSED, text)
        return Judgement(ReplyStatus.FAILED, text, fatal=code in _SAME_FOR_EVERY_TRACE)

    def _read(self, question: JudgeRequest, completion: _Completion) -> Judgement:
        choice, usage = completion.choices[0], completion.usage or _Usage()
        text, read = choice.message.content or "", usage.prompt_tokens or 0
        # A word is at least one token, so a server that read fewer has shortened the prompt.
        if SMALLEST_CONTEXT <= read < question.words:
            why = f"The server read only {read:,} tokens of a prompt of {question.words:,} words."
            found = Judgement(ReplyStatus.TOO_LONG, why)
        elif choice.message.refusal or choice.finish_reason == "content_filter":
            said = storable(choice.message.refusal or text)
            found = Judgement(ReplyStatus.REFUSED, "The model refused.", said)
        elif choice.finish_reason in ("length", "abort", "error"):
            why = "The reply was cut off. Allow more tokens per reply, or a larger context."
            found = Judgement(ReplyStatus.CUT_OFF, why, storable(text))
        else:
            found = read_reply(text, self.scheme, question.steps)
        written = usage.completion_tokens or len(text.encode(errors="replace")) // BYTES_PER_TOKEN
        found.tokens = (read or question.tokens) + written
        return found
