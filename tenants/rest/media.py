"""JSON in and out, with limits that keep an odd body from breaking what comes after it."""

import json
import math
from typing import IO, Any

import msgspec
from django.conf import settings
from rest_framework import parsers, renderers
from rest_framework.exceptions import ParseError

from tenants.errors import TooLarge

MAX_DEPTH = 100


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text[:30]} is not a finite number")
    return number


def _too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        nested = [
            v.values() if isinstance(v, dict) else v for v in level if isinstance(v, dict | list)
        ]
        if not nested:
            return False
        level = [child for children in nested for child in children]
    return True


class JSONParser(parsers.BaseParser):
    """Not a subclass of DRF's own, which would be held to Django's 2.5 MB limit for forms."""

    media_type = "application/json"

    def limit(self) -> int:
        return int(settings.PRM_API_MAX_BODY_BYTES)

    def load(self, body: bytes) -> Any:
        value = json.loads(body, parse_float=_finite, parse_constant=_finite)
        if _too_deep(value):
            raise RecursionError
        return value

    def parse(self, stream: IO[Any], media_type: Any = None, parser_context: Any = None) -> Any:
        limit = self.limit()
        body = stream.read(limit + 1)
        if len(body) > limit:
            raise TooLarge(f"A JSON body may have up to {limit:,} bytes.")
        try:
            return self.load(body)
        except ValueError as error:
            raise ParseError(f"The body is not valid JSON: {error}.") from None
        except RecursionError:
            raise ParseError(f"The body is nested more than {MAX_DEPTH} levels deep.") from None


class _EscapingRenderer(renderers.JSONRenderer):
    ensure_ascii = True


class JSONRenderer(renderers.JSONRenderer):
    def render(self, data: Any, *args: Any, **kwargs: Any) -> bytes:
        try:
            return bytes(super().render(data, *args, **kwargs))
        except UnicodeEncodeError:
            # Half an emoji, such as a draft may hold, has no UTF-8 form but has an escape.
            return bytes(_EscapingRenderer().render(data, *args, **kwargs))


class LargeJSONRenderer(JSONRenderer):
    """For answers with a whole trace. The standard encoder holds ten times its size in memory."""

    def render(self, data: Any, *args: Any, **kwargs: Any) -> bytes:
        try:
            return b"" if data is None else msgspec.json.encode(data, enc_hook=str.__str__)
        except (UnicodeEncodeError, TypeError):  # half an emoji, or a type that only DRF knows
            return super().render(data, *args, **kwargs)
