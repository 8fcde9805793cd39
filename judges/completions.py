"""What an endpoint's answer means. Providers report the same thing in different ways."""

import json
import re
from typing import Any

from pydantic import BaseModel, Field

from annotations.schemes import StepScheme
from judges.prompt import BYTES_PER_TOKEN, JudgeRequest
from judges.replies import Judgement, ReplyStatus, read_reply, storable

SMALLEST_CONTEXT = 1000
_TOO_LONG = re.compile(
    r"context[ _](length|size|window)|maximum (model )?length|max_model_len|(?<!took )too[ _]long"
    r"|input token count.{0,40}exceeds|request too large",
    re.I,
)
# A reply's schema has a property for each step. Azure takes 100, and Gemini names no number.
_LARGE_SCHEMA = re.compile(r"(parameters|properties) exceeds limit|too many states", re.I)
_DECLINED = re.compile(r"content_filter|content_policy|flagged|moderation|guardrail", re.I)
_NO_ACCOUNT = re.compile(
    r"insufficient_quota|API_KEY_INVALID|valid API key|API key not valid|credit balance", re.I
)
_SAME_FOR_EVERY_TRACE = (401, 402, 404, 405)


class _Chunk(BaseModel):
    type: str
    text: str = ""


class _Message(BaseModel):
    content: str | list[_Chunk] | None = None  # Mistral's reasoning models send chunks
    refusal: str | None = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "".join(chunk.text for chunk in self.content if chunk.type == "text")
        return self.content or ""


class _Choice(BaseModel):
    message: _Message | None = None
    finish_reason: str | None = None
    error: Any = None


class _Usage(BaseModel):
    prompt_tokens: int | None = Field(None, ge=0, lt=2**31)
    completion_tokens: int | None = Field(None, ge=0, lt=2**31)
    total_tokens: int | None = Field(None, ge=0, lt=2**31)


class _Completion(BaseModel):
    """The SDK checks nothing of what a server sends, and its own types ask for too much."""

    choices: list[_Choice] | None = None
    usage: _Usage | None = None
    error: Any = None


def read_error(code: int, body: str) -> Judgement:
    if code < 400:
        text = "The endpoint redirects, which is never followed. Give the final address."
        return Judgement(ReplyStatus.FAILED, text, fatal=True, code=code)
    text = f"The endpoint answered {code}: {storable(body, 500)}"
    if code in (400, 403) and _DECLINED.search(body):
        return Judgement(ReplyStatus.REFUSED, text, code=code)
    if code == 400 and _LARGE_SCHEMA.search(body):
        return Judgement(ReplyStatus.TOO_LONG, text, code=code, too_many_steps=True)
    if code == 413 or (code in (400, 422, 429, 500) and _TOO_LONG.search(body)):
        return Judgement(ReplyStatus.TOO_LONG, text, code=code)
    fatal = code in _SAME_FOR_EVERY_TRACE or bool(_NO_ACCOUNT.search(body))
    return Judgement(ReplyStatus.FAILED, text, fatal=fatal, code=code)


def read_completion(
    body: str, request: JudgeRequest, scheme: StepScheme, context: int | None, is_ollama: bool
) -> Judgement:
    try:
        # Pydantic's own parser would refuse a reply that ends in half an emoji.
        completion = _Completion.model_validate(json.loads(body))
    except (ValueError, RecursionError):
        completion = _Completion()
    if not (completion.choices or completion.error):
        why = "The endpoint's answer is not a chat completion."
        return Judgement(ReplyStatus.FAILED, why, code=200)
    choice, usage = (completion.choices or [_Choice()])[0], completion.usage or _Usage()
    message, finish = choice.message or _Message(), choice.finish_reason or ""
    text, read = message.text, usage.prompt_tokens or 0
    if error := completion.error or choice.error:
        code = error.get("code") if isinstance(error, dict) else None
        is_status = isinstance(code, int) and 400 <= code < 600
        found = read_error(code if is_status else 500, json.dumps(error, ensure_ascii=False))  # type: ignore[arg-type]
        if not (text or completion.usage):
            return found
    elif finish in ("error", "abort"):
        why = "The provider broke off the reply with an error."
        found = Judgement(ReplyStatus.FAILED, why, storable(text), code=502)
    elif _was_shortened(read, request, context, is_ollama):
        why = f"The server read only {read:,} tokens of a prompt of about {request.tokens:,}."
        found = Judgement(ReplyStatus.TOO_LONG, why)
    elif message.refusal or finish.startswith(("content_filter", "refusal")):
        said = storable(message.refusal or text)
        found = Judgement(ReplyStatus.REFUSED, "The model refused.", said)
    elif finish in ("length", "model_length"):
        why = "The reply was cut off. Allow more tokens per reply, or a larger context."
        found = Judgement(ReplyStatus.CUT_OFF, why, storable(text), too_many_steps=True)
    else:
        found = read_reply(text, scheme, request.steps, request.first)
    _count(found, usage, request, text)
    return found


def _was_shortened(read: int, request: JudgeRequest, context: int | None, is_ollama: bool) -> bool:
    if read < SMALLEST_CONTEXT:
        return False
    if read < request.words:  # a word is at least one token
        return True
    # Ollama keeps half of its context and two tokens, and its older versions the whole context.
    given = (context, context // 2) if context else ()
    is_telling = any(size.bit_count() == 1 or size in given for size in range(read - 2, read + 1))
    return is_telling and request.tokens > read * (1 if is_ollama else 1.5)


def _count(found: Judgement, usage: _Usage, request: JudgeRequest, text: str) -> None:
    read = usage.prompt_tokens or request.tokens
    written = usage.completion_tokens or len(text.encode(errors="replace")) // BYTES_PER_TOKEN
    if total := usage.total_tokens:  # Gemini counts its thinking only here
        found.tokens = max(total, (usage.prompt_tokens or 0) + (usage.completion_tokens or 0))
    else:
        found.tokens = read + written
        found.estimated_tokens = read * (not usage.prompt_tokens)
        found.estimated_tokens += written * (not usage.completion_tokens)
    found.input_tokens = min(read, found.tokens)
